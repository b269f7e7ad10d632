#include "overlay_view.hpp"

#include <algorithm>

#include "../support/text.hpp"

namespace tp::inspector {
namespace {

/// More lines or dots than this would slow the game's frame, and could not be told apart.
constexpr size_t kMostShapes = 4000;

}  // namespace

void OverlayView::draw_shapes(const ui::Canvas& canvas, float zoom) const {
    const auto at = [&](Overlay::Place place) { return canvas.origin + pan_ + ImVec2(place.x, place.y) * zoom; };
    const float thickness = std::max(ui::em(0.13F), 1.5F);
    for (const Overlay::Line& line : std::span(overlay_->lines).first(std::min(overlay_->lines.size(), kMostShapes)))
        canvas.draw->AddLine(at(line.from), at(line.to), line.colour, thickness);
    const float radius = ui::em(overlay_->crowded ? 0.1F : 0.22F);
    for (const Overlay::Dot& dot : std::span(overlay_->dots).first(std::min(overlay_->dots.size(), kMostShapes))) {
        canvas.draw->AddCircleFilled(at(dot.at), radius + 1, IM_COL32(0, 0, 0, 170), overlay_->crowded ? 5 : 10);
        canvas.draw->AddCircleFilled(at(dot.at), radius, dot.colour, overlay_->crowded ? 5 : 10);
    }
    for (const Overlay::Caption& caption : overlay_->captions) {
        const std::string text = ui::fitted(caption.text, ui::em(16));
        const ImVec2 size(ui::width_of(text) + ui::em(0.5F), ui::em(1.2F));
        const ImVec2 foot = at(caption.at);
        const ImVec2 end = canvas.origin + canvas.size;
        if (foot.x > end.x || foot.y > end.y) continue;
        const ImVec2 min(std::max(std::min(foot.x - thickness / 2, end.x - size.x), canvas.origin.x),
                         std::max(foot.y - size.y, canvas.origin.y));
        canvas.draw->AddRectFilled(min, min + size, caption.colour);
        canvas.draw->AddText(min + ImVec2(ui::em(0.25F), ui::em(0.1F)), IM_COL32_BLACK, text.c_str());
    }
    // Tests find where the first box, or else the first point, was drawn.
    if (!result_->boxes.empty()) {
        ui::mark("first box", "", at(overlay_->lines[0].from), at(overlay_->lines[1].to));
    } else if (!overlay_->dots.empty()) {
        ui::mark("first point", "", at(overlay_->dots[0].at), at(overlay_->dots[0].at));
    }
}

/// Gives the number and place of the point under the mouse.
void OverlayView::describe_point(const ui::Canvas& canvas, float zoom) const {
    float nearest = ui::em(0.6F);
    std::string text;
    auto dot = overlay_->dots.begin();
    for (const std::vector<Point>& figure : result_->figures) {
        for (size_t i = 0; i < figure.size(); ++i) {
            if (!figure[i].shown) continue;
            const ImVec2 away = pan_ + ImVec2(dot->at.x, dot->at.y) * zoom - canvas.mouse;
            ++dot;
            if (std::hypot(away.x, away.y) >= nearest) continue;
            nearest = std::hypot(away.x, away.y);
            text = sprint("Point %zu at (%.1f, %.1f)", i, figure[i].x, figure[i].y);
        }
    }
    if (text.empty()) return;
    ui::tooltip(text);
    ui::mark("pointed", text, {}, {});
}

void OverlayView::draw(const std::shared_ptr<const Result>& result, const std::shared_ptr<const Backdrop>& backdrop,
                       ImVec2 size) {
    const Pixels& pixels = backdrop->pixels;
    if (backdrop != backdrop_) {
        picture_.upload(pixels, true);
        if (!backdrop_ || backdrop_->pixels.width != pixels.width || backdrop_->pixels.height != pixels.height)
            zoom_ = 0;
    }
    if (backdrop != backdrop_ || result != result_) {
        overlay_.emplace(*result, *backdrop);
        if (!overlay_->tint.colours.empty()) tint_.upload(overlay_->tint);
    }
    backdrop_ = backdrop;
    result_ = result;

    const ui::Canvas canvas("overlay", size);
    const ImVec2 extent(static_cast<float>(pixels.width), static_cast<float>(pixels.height));
    const float whole = std::min(canvas.size.x / extent.x, canvas.size.y / extent.y);
    if (canvas.hovered && ImGui::IsMouseDoubleClicked(ImGuiMouseButton_Left)) zoom_ = 0;
    float zoom = zoom_ > 0 ? zoom_ : whole;
    if (zoom_ == 0) pan_ = (canvas.size - extent * whole) * 0.5F;
    if (canvas.navigate(pan_, zoom, whole / 2, whole * 32)) zoom_ = zoom;
    const ImVec2 origin = canvas.origin + pan_;
    picture_.draw(*canvas.draw, origin, origin + extent * zoom);
    ui::mark("backdrop", sprint("%dx%d", pixels.width, pixels.height), origin, origin + extent * zoom);
    if (!overlay_->tint.colours.empty()) tint_.draw(*canvas.draw, origin, origin + extent * zoom);
    draw_shapes(canvas, zoom);
    if (canvas.hovered && !canvas.active) describe_point(canvas, zoom);
}

}  // namespace tp::inspector
