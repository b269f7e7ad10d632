#include <algorithm>
#include <cmath>

#include "workspace.hpp"

namespace tp::inspector {
namespace {

/// Draws each intermediate buffer as a rectangle, with passes across and offsets down. The arenas are stacked one below
/// another.
class MemoryPanel : public Panel {
public:
    using Panel::Panel;

    void draw() override {
        if (!workspace_.require_plan()) return;
        const PlanFacts& plan = workspace_.probe.plan();
        std::vector<int64_t> starts{0};
        int64_t separate = 0;
        for (const tp_resource_view& resource : plan.resources) {
            if (resource.arena < 0) continue;
            starts.resize(std::max<size_t>(starts.size(), resource.arena + 2));
            starts[resource.arena + 1] = std::max(starts[resource.arena + 1], resource.offset + resource.bytes);
            separate += resource.bytes;
        }
        for (size_t arena = 1; arena < starts.size(); ++arena) starts[arena] += starts[arena - 1];
        if (starts.back() == 0) return ui::placeholder("This plan keeps nothing in memory between its passes.");

        if (ui::button("Fit", "Show all passes (F). The wheel zooms, and dragging pans.") || ui::typed('f')) zoom_ = 1;
        ImGui::SameLine();
        const std::string summary = "Intermediates of " + size_text(separate) + " share " + size_text(starts.back());
        ui::text(summary, ui::kDim);
        ui::mark("arena", summary);

        const ui::Canvas canvas("memory", ImGui::GetContentRegionAvail());
        const ImVec2 margin(ui::em(4.8F), ui::em(2));
        min_ = canvas.origin + margin;
        size_ = canvas.size - margin - ImVec2(ui::em(0.8F), ui::em(1));
        if (size_.x < 1 || size_.y < 1) return;
        ImVec2 pan(margin.x + scroll_, 0);
        canvas.navigate(pan, zoom_, 1, static_cast<float>(plan.passes.size()) / 4);
        scroll_ = std::clamp(pan.x - margin.x, size_.x * (1 - zoom_), 0.0F);
        pass_width_ = size_.x * zoom_ / static_cast<float>(plan.passes.size());
        bytes_ = starts.back();

        draw_axes(canvas, static_cast<int>(plan.passes.size()));
        canvas.draw->PushClipRect(min_, min_ + size_, true);
        if (selection_.pass >= 0) {
            canvas.draw->AddRectFilled(point(selection_.pass, 0), point(selection_.pass + 1, bytes_),
                                       ui::with_alpha(ui::kAccent, 0.15F));
        }
        for (int index = 0; index < std::ssize(plan.resources); ++index) {
            if (plan.resources[index].arena >= 0) draw_block(canvas, plan, index, starts[plan.resources[index].arena]);
        }
        canvas.draw->PopClipRect();
    }

private:
    ImVec2 point(int pass, int64_t offset) const {
        return min_ + ImVec2(scroll_ + static_cast<float>(pass) * pass_width_,
                             size_.y * static_cast<float>(offset) / static_cast<float>(bytes_));
    }

    void draw_axes(const ui::Canvas& canvas, int passes) const {
        for (int quarter = 0; quarter <= 4; ++quarter) {
            const std::string label = size_text(bytes_ * quarter / 4);
            const ImVec2 at(min_.x, point(0, bytes_ * quarter / 4).y);
            canvas.draw->AddLine(at, at + ImVec2(size_.x, 0), ui::kLine);
            canvas.draw->AddText(at - ImVec2(ui::width_of(label) + ui::em(0.4F), ui::em(0.5F)), ui::kDim,
                                 label.c_str());
        }
        canvas.draw->AddText(canvas.origin + ImVec2(ui::em(2.4F), ui::em(0.4F)), ui::kDim, "Pass");
        const int every = static_cast<int>(std::ceil(ui::em(3) / pass_width_));
        for (int pass = 0; pass < passes; pass += every) {
            const std::string label = std::to_string(pass);
            const float x = point(pass, 0).x + (pass_width_ - ui::width_of(label)) / 2;
            if (x < min_.x - ui::em(0.3F) || x + ui::width_of(label) > min_.x + size_.x) continue;
            canvas.draw->AddText({x, canvas.origin.y + ui::em(0.4F)}, ui::kDim, label.c_str());
        }
    }

    void draw_block(const ui::Canvas& canvas, const PlanFacts& plan, int index, int64_t start) {
        const tp_resource_view& resource = plan.resources[index];
        const ImVec2 min = point(resource.first_pass, start + resource.offset);
        ImVec2 max = point(resource.last_pass + 1, start + resource.offset + resource.bytes) - ImVec2(1, 1);
        max = {std::max(max.x, min.x + 1), std::max(max.y, min.y + 1)};
        const int tensor = plan.tensor_of_resource[index];
        const int writer = plan.operator_of_pass[resource.first_pass];
        const ImU32 colour = family_colour(writer >= 0 ? catalogue_.operators[writer].type : "");
        const bool hot = canvas.hovered && ImGui::IsMouseHoveringRect(min, max);
        canvas.draw->AddRectFilled(min, max,
                                   ui::mix(colour, ui::kText, hot ? 0.25F : static_cast<float>(index % 3) * 0.06F));
        if (tensor >= 0 && tensor == selection_.tensor) ui::outline(*canvas.draw, min, max, ui::kText, 0, 2);
        const ImVec2 inset(std::max(min.x, min_.x) + ui::em(0.3F), min.y + ui::em(0.2F));
        if (const float room = max.x - inset.x - ui::em(0.3F); room > ui::em(3.8F) && max.y - min.y > ui::em(1.4F)) {
            canvas.draw->AddText(inset, IM_COL32_WHITE,
                                 ui::fitted(resource.tensor != nullptr ? resource.tensor : "unnamed", room).c_str());
            if (max.y - min.y > ui::em(2.6F))
                canvas.draw->AddText(inset + ImVec2(0, ui::em(1.1F)), ui::kText, size_text(resource.bytes).c_str());
        }
        if (!hot) return;
        ui::tooltip(ui::legible(resource.label) + "\n" + size_text(resource.bytes) + " at offset " +
                    std::to_string(resource.offset) +
                    sprint(" in arena %d\nPasses %d to %d", resource.arena, resource.first_pass, resource.last_pass));
        if (canvas.clicked)
            tensor >= 0 ? workspace_.select_tensor(tensor) : workspace_.select_pass(resource.first_pass);
    }

    float zoom_ = 1;
    float scroll_ = 0;
    ImVec2 min_;
    ImVec2 size_;
    float pass_width_ = 1;
    int64_t bytes_ = 1;
};

}  // namespace

std::unique_ptr<Panel> make_memory_panel(Workspace& workspace) {
    return std::make_unique<MemoryPanel>(workspace);
}

}  // namespace tp::inspector
