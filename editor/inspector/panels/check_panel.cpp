#include <algorithm>
#include <cmath>

#include "../probes/reference_check.hpp"
#include "workspace.hpp"

namespace tp::inspector {
namespace {

constexpr std::array kTolerances{1e-5, 1e-4, 1e-3, 1e-2, 1e-1};

class CheckPanel : public Panel {
public:
    explicit CheckPanel(Workspace& workspace) : Panel(workspace), check_(workspace.catalogue, workspace.probe) {}

    void update() override {
        if (!check_.update(workspace_.host.budget_ms)) return;
        if (const Check::Row* row = first_nan() != nullptr ? first_nan() : first_divergence()) go_to(*row);
    }

    bool busy() const override { return check_.busy(); }

    void draw() override {
        if (!workspace_.probe.can_run()) return ui::placeholder("This model cannot run, so there is nothing to check.");
        draw_controls();
        ImGui::Separator();
        if (check_.busy()) {
            if (ui::button("Cancel")) check_.cancel();
            ImGui::SameLine();
            ImGui::ProgressBar(check_.progress(), {-1, 0}, ui::legible(check_.activity()).c_str());
        } else if (!check_.failure.empty()) {
            ui::paragraph(check_.failure, ui::kBad);
            ui::mark("verdict", check_.failure);
        } else if (check_.rows.empty()) {
            ui::placeholder(
                "A check runs the model once, keeping every tensor, and selects the first operator that gives a NaN or "
                "differs from the reference.");
        } else {
            draw_verdict();
            draw_rows();
        }
    }

private:
    bool diverges(const Check::Row& row) const {
        return row.difference && row.difference->share > kTolerances[tolerance_];
    }

    template <typename Test>
    const Check::Row* first(Test test) const {
        const auto found = std::find_if(check_.rows.begin(), check_.rows.end(), test);
        return found == check_.rows.end() ? nullptr : &*found;
    }
    const Check::Row* first_nan() const {
        return first([](const Check::Row& row) { return row.nans > 0; });
    }
    const Check::Row* first_divergence() const {
        return first([&](const Check::Row& row) { return diverges(row); });
    }

    void go_to(const Check::Row& row) {
        const int op = catalogue_.facts[row.tensor].producer;
        op >= 0 ? workspace_.select_operator(op) : workspace_.select_tensor(row.tensor);
        workspace_.selection.tensor = row.tensor;
        workspace_.selection.element = row.nans > 0 ? row.nan_index : row.difference ? row.difference->index : -1;
    }

    std::string culprit(const Check::Row& row) const {
        const int op = catalogue_.facts[row.tensor].producer;
        return op >= 0 ? workspace_.describe_operator(op)
                       : std::string("Input  ") + catalogue_.tensors[row.tensor].name;
    }

    void draw_controls() {
        if (ui::primary_button("Check against the CPU", "Compare every tensor with the CPU evaluator's",
                               !check_.busy()))
            check_.start({});
        if (workspace_.host.open_values) {
            ui::flow(ui::button_width("Check against files"));
            if (ui::button("Check against files", "Compare with the reference files below",
                           !check_.busy() && !references_.empty())) {
                check_.start(references_);
            }
        }
        ui::flow(ui::em(10.5F));
        ui::text("Tolerance", ui::kDim);
        if (ImGui::IsItemHovered())
            ui::tooltip("The difference allowed, as a share of the tensor's largest expected magnitude");
        ImGui::SameLine();
        ui::combo("tolerance", tolerance_, {"0.001%", "0.01%", "0.1%", "1%", "10%"}, ui::em(5.5F));
        if (workspace_.host.open_values) draw_references();
    }

    void draw_references() {
        const int tensor = selection_.tensor;
        const bool usable =
            tensor >= 0 && catalogue_.facts[tensor].planned && catalogue_.tensors[tensor].kind != TP_KIND_INITIALIZER;
        if (ui::button("Add a reference file…", "Load expected values, from .npy or .pb, for the selected tensor",
                       usable)) {
            workspace_.host.open_values([this, tensor](Values values) { references_[tensor] = std::move(values); });
        }
        ImGui::SameLine();
        ui::text(
            usable ? std::string("for ") + catalogue_.tensors[tensor].name : "Select an output or intermediate first.",
            ui::kDim);
        for (auto entry = references_.begin(); entry != references_.end();) {
            ImGui::PushID(entry->first);
            const bool removed = ImGui::SmallButton("Remove");
            ImGui::PopID();
            ImGui::SameLine();
            workspace_.tensor_link(entry->first);
            entry = removed ? references_.erase(entry) : std::next(entry);
        }
    }

    void draw_finding(const char* what, const Check::Row& row, const std::string& detail) {
        ImGui::PushID(what);
        if (ui::button("Show in the graph")) {
            go_to(row);
            workspace_.wanted_panel = "Graph";
        }
        ImGui::PopID();
        ImGui::SameLine();
        ImGui::BeginGroup();
        ui::text(what + culprit(row), ui::kBad, workspace_.host.bold);
        ui::mark("verdict", what + culprit(row));
        ui::paragraph(detail, ui::kDim);
        ImGui::EndGroup();
    }

    void draw_verdict() {
        const Check::Row* nan = first_nan();
        const Check::Row* divergence = first_divergence();
        if (nan != nullptr) {
            const bool agreed = nan->difference && !diverges(*nan);
            draw_finding("First NaN: ", *nan,
                         plural(nan->nans, "element is", "elements are") + " NaN." +
                             (agreed ? " The reference agrees, so the cause is in the model or its inputs." : ""));
        }
        if (divergence != nullptr) {
            draw_finding(
                "First difference: ", *divergence,
                divergence->detail + (divergence->optimised ? ". It appears only when passes are fused." : ""));
        }
        if (nan != nullptr || divergence != nullptr) return;
        const auto compared = [](const Check::Row& row) { return row.difference && !row.optimised; };
        const std::string verdict =
            "No NaN, and " +
            plural(std::count_if(check_.rows.begin(), check_.rows.end(), compared), "tensor agrees", "tensors agree") +
            " with the reference.";
        ui::text(verdict, ui::kGood, workspace_.host.bold);
        ui::mark("verdict", verdict);
    }

    void draw_rows() {
        if (!ui::begin_table("check", {{"Operator"}, {"Tensor"}, {"Difference", 5}, {"NaN", 4}})) return;
        const Check::Row* selected = workspace_.selection_is_new(seen_)
                                         ? first([&](const Check::Row& row) { return row.tensor == selection_.tensor; })
                                         : nullptr;
        ui::table_rows(check_.rows.size(), selected != nullptr ? static_cast<int>(selected - check_.rows.data()) : -1,
                       [&](int index) {
                           const Check::Row& row = check_.rows[index];
                           if (ui::selectable(index, row.tensor == selection_.tensor)) go_to(row);
                           ui::text(row.optimised ? "Output, with passes fused" : culprit(row));
                           ImGui::TableNextColumn();
                           ui::text(catalogue_.tensors[row.tensor].name, ui::kDim);
                           ImGui::TableNextColumn();
                           if (row.difference) {
                               const double share = row.difference->share;
                               ui::text_right(std::isinf(share) ? "mismatch"
                                              : share == 0      ? "equal"
                                                                : sprint("%.2g%%", share * 100),
                                              diverges(row) ? ui::kBad : ui::kGood);
                               if (ImGui::IsItemHovered() && !row.detail.empty()) ui::tooltip(row.detail);
                           }
                           ImGui::TableNextColumn();
                           if (row.nans > 0) ui::text_right(std::to_string(row.nans), ui::kBad);
                       });
        ImGui::EndTable();
    }

    Check check_;
    std::map<int, Values> references_;
    int tolerance_ = 2;
    int seen_ = 0;
};

}  // namespace

std::unique_ptr<Panel> make_check_panel(Workspace& workspace) {
    return std::make_unique<CheckPanel>(workspace);
}

}  // namespace tp::inspector
