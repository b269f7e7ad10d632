#pragma once

#include "../panels/workspace.hpp"

namespace tp::inspector {

/// Shows one tensor's values as an image, a grid of channels or a table.
class Viewer {
public:
    explicit Viewer(Workspace& workspace) : workspace_(workspace), picture_(workspace.host.gl_loader) {}

    void draw();

    /// Picks an element and scrolls to it, as soon as the values are available.
    void go_to(int64_t element) { wanted_ = element; }
    void copy_view(const Viewer& other);

    int tensor = -1;

private:
    enum class Mode { Image, Channels, Table };

    void take(const std::shared_ptr<const Reading>& stored);
    void adapt();
    void draw_controls();
    void draw_axes_popup();
    void draw_export_popup();
    void draw_sliders();
    void draw_image(ImVec2 size);
    void draw_numbers(const ui::Canvas& canvas, ImVec2 cell) const;
    void draw_gaps(const ui::Canvas& canvas, ImVec2 cell) const;
    void draw_table(ImVec2 size);
    void draw_summary();
    void draw_histogram();
    void draw_pick() const;
    std::string element_text(int64_t element) const;

    Workspace& workspace_;
    Picture picture_;
    /// The values as they were read, and as they are shown. The two differ when quantised values are shown as real
    /// ones.
    std::shared_ptr<const Reading> stored_;
    std::shared_ptr<const Reading> reading_;
    bool shows_quantised_ = false;
    int shown_ = -1;
    Mode mode_ = Mode::Image;
    Slice slice_;
    bool automatic_range_ = true;
    bool dragging_high_ = false;
    /// The number of pixels for each cell, or 0 to fit the picture to the pane.
    float zoom_ = 0;
    ImVec2 pan_;
    int64_t picked_ = -1;
    int64_t wanted_ = -1;
    bool reveal_ = false;
};

}  // namespace tp::inspector
