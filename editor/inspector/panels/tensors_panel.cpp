#include <algorithm>

#include "workspace.hpp"

namespace tp::inspector {
namespace {

enum Column { kName, kKind, kType, kShape, kLayout, kQuantisation, kBytes, kPlace, kColumns };

class TensorsPanel : public Panel {
public:
    explicit TensorsPanel(Workspace& workspace) : Panel(workspace) {
        for (const tp_tensor_view& tensor : catalogue_.tensors) {
            has_layouts_ = has_layouts_ || tensor.layout != TP_LAYOUT_DEFAULT;
            has_quantisation_ = has_quantisation_ || *tensor.quantisation != '\0';
        }
    }

    void draw() override {
        bool changed = ui::input("filter", filter_, "Filter by any column", ui::em(12));
        constexpr std::array kLabels{"Inputs", "Outputs", "Intermediates", "Weights"};
        for (size_t kind = 0; kind < kLabels.size(); ++kind) {
            ui::flow(ui::button_width(kLabels[kind]));
            if (!ui::toggle(kLabels[kind], kinds_[kind], "Show or hide this kind")) continue;
            kinds_[kind] = !kinds_[kind];
            changed = true;
        }
        ui::flow(ui::em(6));
        ui::text(sprint("%zu of %zu", rows_.size(), catalogue_.tensors.size()), ui::kDim);

        const float spare = std::max(ImGui::GetContentRegionAvail().x / ui::em() - 46, 0.0F);
        if (!ui::begin_table("tensors",
                             {{"Name"},
                              {"Kind", 5.4F},
                              {"Type", 3.2F},
                              {"Shape", 7.2F + spare / 8},
                              {"Layout", 3.8F, !has_layouts_},
                              {"Quantisation", 6.2F + spare / 3, !has_quantisation_},
                              {"Bytes", 3.8F},
                              {"Offset", 6.8F}},
                             {}, ImGuiTableFlags_Sortable | ImGuiTableFlags_SortTristate | ImGuiTableFlags_Hideable)) {
            return;
        }
        ImGuiTableSortSpecs* order = ImGui::TableGetSortSpecs();
        const auto state = std::pair(catalogue_.revision, workspace_.probe.plan().view.get());
        if (std::exchange(state_, state) != state || changed || order->SpecsDirty) arrange(*order);
        const auto selected =
            workspace_.selection_is_new(seen_) ? std::find(rows_.begin(), rows_.end(), selection_.tensor) : rows_.end();
        ui::table_rows(rows_.size(), selected == rows_.end() ? -1 : static_cast<int>(selected - rows_.begin()),
                       [&](int row) { draw_row(rows_[row]); });
        ImGui::EndTable();
    }

private:
    const tp_resource_view* resource(int tensor) const {
        const PlanFacts& plan = workspace_.probe.plan();
        return plan.view && plan.resource_of_tensor[tensor] >= 0 ? &plan.resources[plan.resource_of_tensor[tensor]]
                                                                 : nullptr;
    }

    /// Returns a key for sorting tensors by where they are stored. Those in the blob come before those in arenas.
    int64_t place(int tensor) const {
        if (catalogue_.tensors[tensor].kind == TP_KIND_INITIALIZER)
            return static_cast<int64_t>(catalogue_.tensors[tensor].offset);
        const tp_resource_view* storage = resource(tensor);
        return storage != nullptr && storage->arena >= 0 ? (int64_t{storage->arena + 1} << 40) + storage->offset
                                                         : INT64_MAX;
    }

    std::string place_text(int tensor) const {
        const tp_tensor_view& view = catalogue_.tensors[tensor];
        if (view.kind == TP_KIND_INITIALIZER) return "blob " + std::to_string(view.offset);
        const tp_resource_view* storage = resource(tensor);
        if (storage != nullptr && storage->arena >= 0) return "arena " + std::to_string(storage->offset);
        return view.kind == TP_KIND_INTERMEDIATE && catalogue_.facts[tensor].planned && storage == nullptr ? "fused"
                                                                                                           : "";
    }

    std::string cell(int tensor, int column) const {
        const tp_tensor_view& view = catalogue_.tensors[tensor];
        switch (column) {
            case kName: return view.name;
            case kKind: return catalogue_.kind(tensor);
            case kType: return catalogue_.type(tensor);
            case kShape: return catalogue_.shape(tensor);
            case kLayout: return view.layout == TP_LAYOUT_NCHW ? "NCHW" : view.layout == TP_LAYOUT_NHWC ? "NHWC" : "";
            case kQuantisation: return view.quantisation;
            case kBytes: return catalogue_.bytes(tensor) < 0 ? "" : size_text(catalogue_.bytes(tensor));
            default: return place_text(tensor);
        }
    }

    bool passes_filter(int tensor) const {
        const tp_tensor_kind kind = catalogue_.tensors[tensor].kind;
        if (kind == TP_KIND_EMPTY || !kinds_[kind]) return false;
        for (int column = 0; column < kColumns; ++column) {
            if (contains(cell(tensor, column), filter_)) return true;
        }
        return false;
    }

    void arrange(ImGuiTableSortSpecs& order) {
        order.SpecsDirty = false;
        const int column = order.SpecsCount > 0 ? order.Specs->ColumnIndex : -1;
        std::vector<std::tuple<int64_t, std::string, int>> keys;
        for (int tensor = 0; tensor < std::ssize(catalogue_.tensors); ++tensor) {
            if (!passes_filter(tensor)) continue;
            const int64_t number = column == kPlace                       ? place(tensor)
                                   : column == kBytes || column == kShape ? catalogue_.bytes(tensor)
                                                                          : 0;
            keys.emplace_back(number, column >= 0 ? cell(tensor, column) : "", tensor);
        }
        std::sort(keys.begin(), keys.end());
        if (column >= 0 && order.Specs->SortDirection == ImGuiSortDirection_Descending)
            std::reverse(keys.begin(), keys.end());
        rows_.clear();
        for (const auto& key : keys) rows_.push_back(std::get<int>(key));
    }

    void draw_row(int tensor) {
        if (ui::selectable(tensor, tensor == selection_.tensor)) workspace_.select_tensor(tensor);
        ui::text(cell(tensor, kName));
        if (ui::landmarks) ui::mark("row " + cell(tensor, kName));
        for (int column = kKind; column < kColumns; ++column) {
            if (!ImGui::TableNextColumn()) continue;
            column == kBytes ? ui::text_right(cell(tensor, column))
                             : ui::text(cell(tensor, column), column == kShape ? ui::kText : ui::kDim);
        }
    }

    bool has_layouts_ = false;
    bool has_quantisation_ = false;
    std::string filter_;
    std::array<bool, 4> kinds_{true, true, true, true};
    std::vector<int> rows_;
    std::pair<int, const tp_plan_view*> state_{-1, nullptr};
    int seen_ = 0;
};

}  // namespace

std::unique_ptr<Panel> make_tensors_panel(Workspace& workspace) {
    return std::make_unique<TensorsPanel>(workspace);
}

}  // namespace tp::inspector
