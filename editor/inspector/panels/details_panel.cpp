#include <algorithm>

#include "../probes/operands.hpp"
#include "workspace.hpp"

namespace tp::inspector {
namespace {

/// A list shows at most this many items. The rest can be reached through the graph or the search box.
constexpr size_t kMostListed = 200;
/// Metadata may hold a whole vocabulary. Only this many bytes of an entry are shown.
constexpr size_t kLongestFact = 600;
constexpr int64_t kMostValues = 16;

/// Shows the details of the selected operator or tensor, or of the model if nothing is selected.
class DetailsPanel : public Panel {
public:
    using Panel::Panel;

    void draw() override {
        if (workspace_.selection_is_new(seen_)) ImGui::SetScrollY(0);
        // Copy the selection, since a click on a link changes it while the panel is being drawn.
        const Selection shown = selection_;
        switch (shown.kind) {
            case Selection::Kind::Model: return draw_model();
            case Selection::Kind::Operator: return draw_operator(shown.op);
            case Selection::Kind::Tensor: return draw_tensor(shown.tensor);
        }
    }

private:
    void title(std::string_view name, std::string_view remark, ImU32 colour) const {
        const ImVec2 at = ImGui::GetCursorScreenPos() + ImVec2(0, ui::em(0.35F));
        ImGui::GetWindowDrawList()->AddRectFilled(at + ImVec2(0, ui::em(0.1F)), at + ImVec2(ui::em(0.8F), ui::em(0.9F)),
                                                  colour, ui::em(0.2F));
        ImGui::SetCursorScreenPos(at + ImVec2(ui::em(1.2F), 0));
        ui::text(name, ui::kText, workspace_.host.bold);
        ui::mark("title", name);
        ui::flow(ui::em(4));
        ui::text(remark, ui::kDim);
        ui::mark("subtitle", remark);
        ImGui::Separator();
    }

    template <typename Items, typename Draw>
    static void list(const char* name, const Items& items, Draw draw) {
        for (size_t i = 0; i < std::min(items.size(), kMostListed); ++i) {
            ui::property(i == 0 ? name : "");
            draw(static_cast<int>(items[i]));
        }
        if (items.size() > kMostListed) ui::property("", sprint("and %zu more", items.size() - kMostListed));
    }

    void tensors(const char* name, const tp_indices& indices) {
        list(name, items(indices), [&](int tensor) { workspace_.tensor_link(tensor); });
    }

    /// Lists an operator's inputs by their roles. A small constant is shown as its values.
    void draw_inputs(const tp_operator_view& op) {
        for (uint32_t i = 0; i < std::min<size_t>(op.inputs.count, kMostListed); ++i) {
            const int tensor = static_cast<int>(op.inputs.data[i]);
            const std::string role(role_of(op, i));
            const std::string name = !role.empty() ? role : op.inputs.count == 1 ? "Input" : sprint("Input %u", i);
            ui::property(name);
            std::string values = small_values(catalogue_, tensor, kMostValues);
            if (ui::width_of(values) > ImGui::GetContentRegionAvail().x) values.clear();
            if (values.empty()) {
                workspace_.tensor_link(tensor);
            } else if (ui::link(values)) {
                workspace_.select_tensor(tensor);
            }
            ui::mark("input " + name, values.empty() ? workspace_.describe_tensor(tensor) : values);
        }
        if (op.inputs.count > kMostListed) ui::property("", sprint("and %zu more", op.inputs.count - kMostListed));
    }

    void draw_model() {
        int64_t weight_bytes = 0;
        for (const tp_tensor_view& tensor : catalogue_.tensors) weight_bytes += static_cast<int64_t>(tensor.bytes);
        title("Model",
              plural(std::ssize(catalogue_.operators), "operator", "operators") + ", " + size_text(weight_bytes) +
                  " of weights",
              ui::kLine);
        if (catalogue_.unsupported.empty() && *catalogue_.view->unsupported != '\0')
            ui::paragraph(catalogue_.view->unsupported, ui::kBad);
        if (!workspace_.probe.can_run() && *catalogue_.view->unsupported == '\0') {
            ui::paragraph("This model has operators that a host must register, so it runs only there.", ui::kWarning);
        }
        if (!workspace_.probe.failure().empty()) {
            workspace_.draw_failure();
            if (workspace_.host.run_panel && ui::link("Choose other input shapes or values"))
                workspace_.wanted_panel = "Run";
        }
        if (!ui::begin_properties("model")) return;
        list("Unsupported", catalogue_.unsupported, [&](int op) {
            workspace_.operator_link(op);
            ui::mark("unsupported", catalogue_.operators[op].type);
            ui::paragraph(catalogue_.operators[op].unsupported, ui::kBad);
        });
        tensors("Inputs", catalogue_.main().inputs);
        tensors("Outputs", catalogue_.main().outputs);
        if (const PlanFacts& plan = workspace_.probe.plan(); plan.view) {
            double multiply_adds = 0;
            for (const tp_pass_view& pass : plan.passes) multiply_adds += static_cast<double>(pass.multiply_adds);
            ui::property("Plan", plural(std::ssize(plan.passes), "pass", "passes") + ", " + count_text(multiply_adds) +
                                     " multiply-adds");
        }
        for (uint32_t i = 0; i < kMostListed; ++i) {
            const char* name = nullptr;
            const char* fact = nullptr;
            if (tp_inspect_fact(catalogue_.view.get(), i, &name, &fact, nullptr) != TP_OK || name == nullptr) break;
            const std::string_view text = fact;
            ui::property(name);
            ui::paragraph(std::string(text.substr(0, kLongestFact)) + (text.size() > kLongestFact ? "…" : ""));
            ui::mark(std::string("fact ") + name, text);
        }
        ImGui::EndTable();
    }

    void draw_attribute(const tp_attribute_view& attribute) {
        ui::property(attribute.name);
        const float start = ImGui::GetCursorPosX();
        ui::text(attribute.type, ui::kDim);
        ImGui::SameLine();
        ImGui::SetCursorPosX(std::max(ImGui::GetCursorPosX(), start + ui::em(3)));
        ImGui::BeginGroup();
        if (attribute.tensors.count + attribute.graphs.count == 0) ui::paragraph(attribute.value);
        for (const uint32_t tensor : items(attribute.tensors)) workspace_.tensor_link(static_cast<int>(tensor));
        for (const uint32_t graph : items(attribute.graphs)) {
            if (!ui::link("Open its " + plural(catalogue_.graphs[graph].operator_count, "operator", "operators")))
                continue;
            workspace_.wanted_graph = static_cast<int>(graph);
            workspace_.wanted_panel = "Graph";
        }
        ImGui::EndGroup();
        ui::mark(std::string("attribute ") + attribute.name, attribute.value);
    }

    void pass_link(int index) {
        const tp_pass_view& pass = workspace_.probe.plan().passes[index];
        if (ui::link(sprint("Pass %d, %s", index, pass.kernel))) {
            workspace_.selection.pass = index;
            ++workspace_.selection.serial;
            workspace_.wanted_panel = "Passes";
        }
        ui::mark("pass link");
        std::string cost = pass.milliseconds >= 0 ? time_text(pass.milliseconds) + "  " : "";
        if (pass.multiply_adds > 0) cost += count_text(static_cast<double>(pass.multiply_adds)) + " multiply-adds";
        ImGui::SameLine();
        ui::text(cost, ui::kDim);
    }

    void draw_operator(int index) {
        const tp_operator_view& op = catalogue_.operators[index];
        title(op.type, op.name, family_colour(op.type));
        if (*op.unsupported != '\0') ui::paragraph(op.unsupported, ui::kBad);
        if (index == catalogue_.refusal.op) workspace_.draw_failure();
        float widest = 7;
        for (uint32_t i = 0; i < std::min<size_t>(op.inputs.count, kMostListed); ++i)
            widest = std::max(widest, ui::width_of(role_of(op, i)) / ui::em());
        ImGui::PushID(static_cast<int>(widest * 8));  // A table keeps the widths that it began with.
        if (ui::begin_properties("operator", widest)) draw_operator_properties(index);
        ImGui::PopID();
    }

    void draw_operator_properties(int index) {
        const tp_operator_view& op = catalogue_.operators[index];
        draw_inputs(op);
        tensors(op.outputs.count == 1 ? "Output" : "Outputs", op.outputs);
        for (const tp_attribute_view& attribute : attributes(op)) draw_attribute(attribute);
        ui::property("Domain",
                     (*op.domain != '\0' ? op.domain : "ai.onnx") + (", version " + std::to_string(op.version)));
        if (const PlanFacts& plan = workspace_.probe.plan();
            plan.view && catalogue_.graph_of_operator[index] == 0 && workspace_.probe.failure().empty()) {
            list("Runs in", plan.passes_of_operator[index], [&](int pass) { pass_link(pass); });
            if (plan.passes_of_operator[index].empty()) ui::property("Runs in", "no pass: it is folded away or unused");
        }
        ImGui::EndTable();
    }

    void draw_tensor(int index) {
        const tp_tensor_view& tensor = catalogue_.tensors[index];
        const Catalogue::TensorFacts& facts = catalogue_.facts[index];
        title(tensor.name, catalogue_.kind(index), ui::kLine);
        if (!ui::begin_properties("tensor")) return;
        ui::property("Type", workspace_.describe_tensor(index));
        if (catalogue_.bytes(index) >= 0) ui::property("Size", size_text(catalogue_.bytes(index)));
        ui::property("Quantisation", tensor.quantisation);
        if (facts.producer >= 0)
            list("Written by", std::array{facts.producer}, [&](int op) { workspace_.operator_link(op); });
        list("Read by", facts.consumers, [&](int op) { workspace_.operator_link(op); });
        const PlanFacts& plan = workspace_.probe.plan();
        if (tensor.kind == TP_KIND_INITIALIZER) {
            ui::property("Memory", "offset " + std::to_string(tensor.offset) + " in the blob");
        } else if (tensor.kind == TP_KIND_INTERMEDIATE && facts.planned && catalogue_.find(tensor.name) == index) {
            const int resource = plan.resource_of_tensor[index];
            if (resource < 0) {
                ui::property("Memory", "none: it is fused or folded");
            } else if (const tp_resource_view& storage = plan.resources[resource]; storage.arena >= 0) {
                ui::property("Memory", "offset " + std::to_string(storage.offset) +
                                           sprint(" in arena %d, passes %d to %d", storage.arena, storage.first_pass,
                                                  storage.last_pass));
            }
        }
        ImGui::EndTable();
    }

    int seen_ = 0;
};

}  // namespace

std::unique_ptr<Panel> make_details_panel(Workspace& workspace) {
    return std::make_unique<DetailsPanel>(workspace);
}

}  // namespace tp::inspector
