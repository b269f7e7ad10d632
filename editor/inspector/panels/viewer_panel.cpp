#include <list>

#include "../views/tensor_viewer.hpp"

namespace tp::inspector {
namespace {

/// Shows tensor viewers as tabs. The first follows the selection, and each of the others stays on one tensor.
class ViewerPanel : public Panel {
public:
    explicit ViewerPanel(Workspace& workspace)
        : Panel(workspace), current_(viewers_.emplace(viewers_.end(), workspace)) {}

    void draw() override {
        Viewer& following = viewers_.front();
        following.tensor = selection_.tensor;
        if (workspace_.selection_is_new(seen_)) {
            following.go_to(selection_.element);
            if (selection_.element >= 0) current_ = viewers_.begin();
        }
        int id = 0;
        for (auto viewer = viewers_.begin(); viewer != viewers_.end(); ++viewer, ++id) {
            const std::string name = viewer->tensor < 0 ? "Values" : catalogue_.tensors[viewer->tensor].name;
            if (ui::tab(id, id == 0 ? name : "Pinned: " + name, viewer == current_)) current_ = viewer;
        }
        ImGui::SetCursorPosX(ImGui::GetCursorPosX() + ui::em(0.5F));
        if (ImGui::GetContentRegionAvail().x < ui::button_width("Unpin")) ImGui::NewLine();
        if (current_ != viewers_.begin()) {
            if (ui::button("Unpin", "Close this tab (P)") || ui::typed('p'))
                current_ = std::prev(viewers_.erase(current_));
        } else if (ui::button("Pin", "Keep this tensor in a tab of its own (P)", following.tensor >= 0) ||
                   (following.tensor >= 0 && ui::typed('p'))) {
            viewers_.emplace_back(workspace_).copy_view(following);
            viewers_.back().tensor = following.tensor;
        }
        ImGui::SameLine();
        ui::end_tabs();
        ImGui::PushID(&*current_);
        current_->draw();
        ImGui::PopID();
    }

private:
    std::list<Viewer> viewers_;
    std::list<Viewer>::iterator current_;
    int seen_ = 0;
};

}  // namespace

std::unique_ptr<Panel> make_viewer_panel(Workspace& workspace) {
    return std::make_unique<ViewerPanel>(workspace);
}

}  // namespace tp::inspector
