#include <imgui_internal.h>

#include <algorithm>

#include "workspace.hpp"

namespace tp::inspector {
namespace {

constexpr size_t kMostResults = 500;

class SearchBox : public Panel {
public:
    using Panel::Panel;

    void draw() override {
        const char* hint = "Search operators, tensors, attributes";
        if (ui::button_width(hint) > ImGui::GetContentRegionAvail().x) hint = "Search";
        const bool entered = ui::input("search", query_, hint, -1,
                                       ImGuiInputTextFlags_EnterReturnsTrue | ImGuiInputTextFlags_AutoSelectAll);
        const bool typing = ImGui::IsItemActive();
        const ImVec2 corner = ImGui::GetItemRectMax();
        if (ImGui::IsItemHovered() && !typing)
            ui::tooltip("Press / to search, the arrows to choose, and Enter to go there");
        if (query_ != searched_) search();
        const int before = current_;
        const auto pressed = [&](ImGuiKey key) { return typing && ui::key_pressed(key) ? 1 : 0; };
        current_ = std::clamp(current_ + pressed(ImGuiKey_DownArrow) - pressed(ImGuiKey_UpArrow), 0,
                              std::max(static_cast<int>(results_.size()) - 1, 0));
        if (entered && !results_.empty()) choose(results_[current_]);
        // A click on the list takes the focus from the text field before it selects anything, so the list stays open
        // while it is hovered.
        open_ = !query_.empty() && !entered && (typing || (open_ && hovered_));
        if (open_) draw_results(corner, current_ != before);
    }

private:
    struct Result {
        const char* kind;
        std::string text;
        int op = -1;
        int tensor = -1;
    };

    void search() {
        searched_ = query_;
        current_ = 0;
        results_.clear();
        const auto offer = [&](const char* kind, const std::string& text, std::string_view name, int op, int tensor) {
            if (name == query_) {
                results_.insert(results_.begin(), {kind, text, op, tensor});
            } else if (results_.size() < kMostResults && contains(text, query_)) {
                results_.push_back({kind, text, op, tensor});
            }
        };
        if (query_.empty()) return;
        const int operators = static_cast<int>(catalogue_.operators.size());
        for (int op = 0; op < operators; ++op)
            offer("operator", workspace_.describe_operator(op), catalogue_.operators[op].name, op, -1);
        for (int tensor = 0; tensor < std::ssize(catalogue_.tensors); ++tensor) {
            offer("tensor", catalogue_.tensors[tensor].name, catalogue_.tensors[tensor].name, -1, tensor);
        }
        for (int op = 0; op < operators; ++op) {
            for (const tp_attribute_view& attribute : attributes(catalogue_.operators[op])) {
                const std::string text = sprint("%s = %s", attribute.name, attribute.value);
                if (contains(text, query_))
                    offer("attribute", text + "  in " + workspace_.describe_operator(op), "", op, -1);
            }
        }
    }

    void choose(const Result& result) {
        result.op >= 0 ? workspace_.select_operator(result.op) : workspace_.select_tensor(result.tensor);
        open_ = false;
    }

    void draw_results(ImVec2 corner, bool moved) {
        const float rows = std::clamp(static_cast<float>(results_.size()), 1.0F, 14.0F);
        ImGui::SetNextWindowPos(corner + ImVec2(0, ui::em(0.2F)), ImGuiCond_Always, {1, 0});
        ImGui::SetNextWindowSize(
            {ui::em(32), rows * ImGui::GetTextLineHeightWithSpacing() + 2 * ImGui::GetStyle().WindowPadding.y});
        ImGui::PushStyleColor(ImGuiCol_WindowBg, ImGui::GetStyleColorVec4(ImGuiCol_PopupBg));
        ImGui::Begin("##results", nullptr,
                     ImGuiWindowFlags_NoTitleBar | ImGuiWindowFlags_NoMove | ImGuiWindowFlags_NoResize |
                         ImGuiWindowFlags_NoFocusOnAppearing | ImGuiWindowFlags_NoSavedSettings);
        ImGui::BringWindowToDisplayFront(ImGui::GetCurrentWindow());
        hovered_ = ImGui::IsWindowHovered(ImGuiHoveredFlags_AllowWhenBlockedByActiveItem);
        if (results_.empty()) ui::text("Nothing matches.", ui::kDim);
        for (int index = 0; index < std::ssize(results_); ++index) {
            if (ui::selectable(index, index == current_)) choose(results_[index]);
            if (moved && index == current_) ImGui::SetScrollHereY();
            ui::text(results_[index].kind, ui::kDim);
            ImGui::SameLine(ui::em(5));
            ui::text(results_[index].text);
            ui::mark("result", results_[index].text);
        }
        ImGui::End();
        ImGui::PopStyleColor();
    }

    std::string query_;
    std::string searched_;
    std::vector<Result> results_;
    int current_ = 0;
    bool open_ = false;
    bool hovered_ = false;
};

}  // namespace

std::unique_ptr<Panel> make_search_box(Workspace& workspace) {
    return std::make_unique<SearchBox>(workspace);
}

}  // namespace tp::inspector
