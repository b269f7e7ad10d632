#pragma once

#include "result_view.hpp"
#include "view_editor.hpp"

namespace tp::inspector {

/// Shows one tensor's values as what they mean, or as an image, a grid of channels or a table.
class Viewer {
public:
    explicit Viewer(Workspace& workspace)
        : workspace_(workspace), picture_(workspace.host.gl_loader), result_view_(workspace), editor_(workspace) {}

    void draw();

    /// Picks an element and scrolls to it, as soon as the values are available.
    void go_to(int64_t element) { wanted_ = element; }
    void copy_view(const Viewer& other);

    int tensor = -1;

private:
    enum class Mode { Image, Channels, Table };
    /// What is on show: the tensor as its view has it, its plain values in the present mode, or its last runs.
    enum class Page { Result, Values, History };

    void take(const Meanings::Answer& answer);
    void adapt();
    void draw_controls(const Meanings::Answer& answer);
    void draw_value_controls();
    void draw_values();
    void draw_history();
    void draw_axes_popup();
    void draw_export_popup(const Meanings::Answer& answer);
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
    ResultView result_view_;
    ViewEditor editor_;
    /// The values as they were read, and in the view's shape.
    std::shared_ptr<const Reading> source_;
    std::shared_ptr<const Reading> reading_;
    /// The page that the user wants. A tensor whose view is plain shows its values in place of a result.
    Page page_ = Page::Result;
    /// The results since the tensor came on show, the view that they are in, and the values of the last.
    Track history_;
    View history_view_;
    std::shared_ptr<const Reading> recorded_;
    Stretch history_stretch_;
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
