#pragma once

#include "../panels/workspace.hpp"
#include "overlay_view.hpp"
#include "plot.hpp"

namespace tp::inspector {

/// Shows a tensor as what its view says that it means.
class ResultView {
public:
    explicit ResultView(Workspace& workspace)
        : workspace_(workspace), overlay_(workspace.host.gl_loader), picture_(workspace.host.gl_loader) {}

    /// Fills the rest of the window. Without `with_picture`, classes are shown without the picture that they describe.
    void draw(const std::shared_ptr<const Result>& result, bool with_picture = true);

    /// The picture that the last result was drawn on, if it had one.
    std::shared_ptr<const Backdrop> backdrop;

private:
    void prepare();
    void draw_item_slider();
    void draw_on_picture();
    void draw_list() const;
    void draw_classes(bool with_picture);
    void draw_numbers() const;
    void draw_signal();

    Workspace& workspace_;
    std::shared_ptr<const Result> result_;
    OverlayView overlay_;
    Picture picture_;
    /// These are worked out once for each result.
    std::vector<std::string> summary_;
    std::vector<Curve> curves_;
    Curve sound_;
    std::shared_ptr<const Reading> levels_;
    std::string problem_;
    Stretch stretch_;
    /// Where playing starts, as a share of the sound.
    double start_ = 0;
};

}  // namespace tp::inspector
