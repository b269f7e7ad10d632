#pragma once

#include "../support/widgets.hpp"
#include "picture.hpp"

namespace tp::inspector {

/// Shows boxes, points or a mask on a picture that can be zoomed and moved.
class OverlayView {
public:
    explicit OverlayView(GlLoader loader) : picture_(loader), tint_(loader) {}

    void draw(const std::shared_ptr<const Result>& result, const std::shared_ptr<const Backdrop>& backdrop,
              ImVec2 size);

private:
    void draw_shapes(const ui::Canvas& canvas, float zoom) const;
    void describe_point(const ui::Canvas& canvas, float zoom) const;

    std::shared_ptr<const Result> result_;
    std::shared_ptr<const Backdrop> backdrop_;
    std::optional<Overlay> overlay_;
    Texture picture_;
    Texture tint_;
    /// The screen's pixels for each of the picture's, or 0 to fit it to the pane.
    float zoom_ = 0;
    ImVec2 pan_;
};

}  // namespace tp::inspector
