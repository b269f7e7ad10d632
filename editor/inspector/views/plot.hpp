#pragma once

#include "../results/hooks.hpp"
#include "../results/track.hpp"
#include "../support/widgets.hpp"
#include "picture.hpp"

namespace tp::inspector {

/// The part of a horizontal axis that is in view, as shares of the whole. Plots that use the same one move together.
struct Stretch {
    double first = 0;
    double last = 1;
};

/// A canvas for curves along one axis. The wheel zooms, and a double click shows all. Places on the axis are shares of
/// its whole length.
class Plot {
public:
    Plot(const char* id, ImVec2 size, Stretch& stretch);

    /// Lets dragging move the stretch.
    void pan();
    /// Sets the range of values, and draws lines at round ones.
    void set_range(double low, double high);
    /// Sets a range that holds these curves. A sound's is the same on both sides of zero.
    void fit(const std::vector<const Curve*>& curves, bool is_sound);
    /// Draws values that are evenly spread over the first `extent` of the axis, with gaps for NaN.
    void curve(const Curve& values, ImU32 colour, double extent = 1) const;
    /// Draws the strongest series with their names, and their values in the run `at`. The axis holds `runs` runs.
    void track(const Track& track, size_t runs, size_t at, std::string_view title);
    void spectrogram(Picture& picture, const std::shared_ptr<const Reading>& levels, double extent = 1) const;
    /// Numbers the axis along the bottom, from 0 to `length`. An axis with no unit counts things from `first`.
    void ticks(double length, const char* unit, int first = 0) const;
    void cursor(double place, ImU32 colour = ui::kText) const;
    /// Adds a text to the row at the top.
    void label(std::string_view text, ImU32 colour = ui::kText);

    /// Returns the place under the mouse, which is at least 0 and less than 1.
    double pointed() const;

    const ui::Canvas canvas;

private:
    float x_of(double place) const;
    float y_of(double value) const;
    void text(ImVec2 at, ImU32 colour, const std::string& text) const;

    Stretch& stretch_;
    double low_ = 0;
    double high_ = 1;
    float labelled_ = 0;
};

/// Draws a button that plays a sound from `start`, in seconds, or stops it. It is left out if there is no player.
void play_button(const char* label, Player* player, const void* owner, const Curve& samples, int rate, double start);

}  // namespace tp::inspector
