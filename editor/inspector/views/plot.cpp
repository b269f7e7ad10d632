#include "plot.hpp"

#include <algorithm>

#include "../support/text.hpp"

namespace tp::inspector {
namespace {

constexpr double kShortestStretch = 1e-6;
/// A column of pixels shows the range of at most about this many of its values.
constexpr int64_t kMostInColumn = 512;

/// Returns the least of 1, 2, 5, 10, 20 and so on that is no less than `least`.
double round_step(double least) {
    const double power = std::pow(10, std::floor(std::log10(least)));
    return power * (least <= power ? 1 : least <= 2 * power ? 2 : least <= 5 * power ? 5 : 10);
}

/// Calls `use` with round numbers between two, of which there are no more than about `count`.
template <typename Use>
void each_tick(double low, double high, double count, double finest, Use use) {
    const double step = std::max(round_step((high - low) / std::max(count, 1.0)), finest);
    const double first = std::ceil(low / step);
    for (int i = 0; i <= count + 1 && (first + i) * step <= high; ++i) use((first + i) * step + 0.0);
}

}  // namespace

Plot::Plot(const char* id, ImVec2 size, Stretch& stretch) : canvas(id, size), stretch_(stretch) {
    if (!canvas.hovered) return;
    if (ImGui::IsMouseDoubleClicked(ImGuiMouseButton_Left)) stretch = {};
    const double length = stretch.last - stretch.first;
    const double next = std::clamp(length * std::pow(0.8, ImGui::GetIO().MouseWheel), kShortestStretch, 1.0);
    const double first = std::clamp(pointed() - (pointed() - stretch.first) * next / length, 0.0, 1 - next);
    if (ImGui::GetIO().MouseWheel != 0) stretch = {first, first + next};
}

void Plot::pan() {
    if (!canvas.active || !ImGui::IsMouseDragging(ImGuiMouseButton_Left, 2)) return;
    const double length = stretch_.last - stretch_.first;
    const double moved = stretch_.first - ImGui::GetIO().MouseDelta.x / canvas.size.x * length;
    const double first = std::max(std::min(moved, 1 - length), 0.0);
    stretch_ = {first, first + length};
}

double Plot::pointed() const {
    const double share = canvas.mouse.x / canvas.size.x;
    return std::clamp(stretch_.first + share * (stretch_.last - stretch_.first), 0.0, 1 - 1e-12);
}

float Plot::x_of(double place) const {
    const double share = (place - stretch_.first) / (stretch_.last - stretch_.first);
    return canvas.origin.x + static_cast<float>(share) * canvas.size.x;
}

float Plot::y_of(double value) const {
    // The margins leave room for the labels and the ticks.
    const float top = std::min(ui::em(1.6F), canvas.size.y / 4);
    const float bottom = canvas.size.y - std::min(ui::em(1.3F), canvas.size.y / 5);
    return canvas.origin.y + bottom - static_cast<float>((value - low_) / (high_ - low_)) * (bottom - top);
}

void Plot::text(ImVec2 at, ImU32 colour, const std::string& text) const {
    canvas.draw->AddRectFilled(at - ImVec2(2, 0), at + ImVec2(ui::width_of(text) + 2, ui::em()),
                               ui::with_alpha(ui::kCanvas, 0.7F), ui::em(0.15F));
    canvas.draw->AddText(at, colour, text.c_str());
}

void Plot::set_range(double low, double high) {
    const double margin = high > low ? 0 : std::max(std::abs(low) / 2, 0.5);
    low_ = low - margin;
    high_ = high + margin;
    each_tick(low_, high_, std::max(canvas.size.y / ui::em(3), 2.0F), 0, [&](double value) {
        const float y = std::round(y_of(value));
        const float right = canvas.origin.x + canvas.size.x;
        const std::string number = sprint("%g", value);
        canvas.draw->AddLine({canvas.origin.x, y}, {right, y}, ui::with_alpha(ui::kLine, 0.7F));
        canvas.draw->AddText({right - ui::width_of(number) - ui::em(0.3F), y - ui::em()}, ui::kDim, number.c_str());
    });
}

void Plot::fit(const std::vector<const Curve*>& curves, bool is_sound) {
    float low = INFINITY;
    float high = -INFINITY;
    for (const Curve* values : curves) {
        const size_t step = values->size() >> 20 | 1;
        for (size_t i = 0; i < values->size(); i += step) {
            if (!std::isfinite((*values)[i])) continue;
            low = std::min(low, (*values)[i]);
            high = std::max(high, (*values)[i]);
        }
    }
    if (is_sound && low <= high) return set_range(-std::max(high, -low), std::max(high, -low));
    // Probabilities are seen against their whole range, unless they are all small.
    const bool are_probabilities = low > high || (low >= 0 && high <= 1 && high > 0.2F);
    are_probabilities ? set_range(0, 1) : set_range(low, high);
}

void Plot::curve(const Curve& values, ImU32 colour, double extent) const {
    const int64_t count = std::ssize(values);
    const double per_share = static_cast<double>(count) / extent;
    const auto index_at = [&](double share) {
        const double place = stretch_.first + share * (stretch_.last - stretch_.first);
        return static_cast<int64_t>(std::min(place * per_share, static_cast<double>(count)));
    };
    if (count == 0) return;
    const int64_t first = std::max<int64_t>(index_at(0) - 1, 0);
    const int64_t end = std::min(index_at(1) + 2, count);
    const double per_pixel = per_share * (stretch_.last - stretch_.first) / canvas.size.x;
    if (per_pixel > 2) {
        for (int x = 0; x < static_cast<int>(canvas.size.x); ++x) {
            // Each column includes the next one's first value, so that the columns join.
            const int64_t from = index_at(x / double{canvas.size.x});
            const int64_t to = std::min(index_at((x + 1) / double{canvas.size.x}) + 1, count);
            float low = INFINITY;
            float high = -INFINITY;
            for (int64_t i = from; i < to; i += (to - from) / kMostInColumn + 1) {
                if (!std::isfinite(values[i])) continue;
                low = std::min(low, values[i]);
                high = std::max(high, values[i]);
            }
            const float left = canvas.origin.x + static_cast<float>(x);
            if (low <= high)
                canvas.draw->AddRectFilled({left, y_of(high) - 0.5F}, {left + 1, y_of(low) + 0.5F}, colour);
        }
        return;
    }
    const auto is_known = [&](int64_t i) { return i >= 0 && i < count && std::isfinite(values[i]); };
    const auto point = [&](int64_t i) {
        return ImVec2(x_of((static_cast<double>(i) + 0.5) / per_share), y_of(values[i]));
    };
    for (int64_t i = first; i < end; ++i) {
        if (is_known(i)) canvas.draw->PathLineTo(point(i));
        if (!is_known(i) || i + 1 == end) ui::stroke(*canvas.draw, colour, ui::em(0.1F));
    }
    // Values that are far apart get dots, and so does one between two gaps, which no line shows.
    for (int64_t i = first; i < end; ++i) {
        if (is_known(i) && (per_pixel * ui::em() < 1 || (!is_known(i - 1) && !is_known(i + 1))))
            canvas.draw->AddCircleFilled(point(i), ui::em(0.17F), colour, 8);
    }
}

void Plot::track(const Track& track, size_t runs, size_t at, std::string_view title) {
    const std::vector<const Track::Series*> series = track.strongest();
    std::vector<const Curve*> curves;
    curves.reserve(series.size());
    for (const Track::Series* each : series) curves.push_back(&each->values);
    fit(curves, false);
    for (int i = 0; i < std::ssize(series); ++i)
        curve(*curves[i], class_colour(i), static_cast<double>(track.runs()) / static_cast<double>(runs));
    label(title);
    std::string all;
    for (int i = 0; i < std::ssize(series); ++i) {
        std::string entry = series[i]->name;
        if (at < track.runs() && !std::isnan((*curves[i])[at]))
            entry += sprint(entry.empty() ? "%.3g" : " %.3g", (*curves[i])[at]);
        label(entry, class_colour(i));
        all += (i > 0 ? ", " : "") + entry;
    }
    ui::mark("track " + std::string(title), all);
}

void Plot::spectrogram(Picture& picture, const std::shared_ptr<const Reading>& levels, double extent) const {
    const Slice slice{.shape = levels->values.shape,
                      .rows = 0,
                      .columns = 1,
                      .index = {0, 0},
                      .low = levels->statistics.minimum,
                      .high = levels->statistics.maximum};
    picture.draw(*canvas.draw, levels, slice, {x_of(0), canvas.origin.y},
                 {x_of(extent), canvas.origin.y + canvas.size.y});
}

void Plot::ticks(double length, const char* unit, int first) const {
    const float bottom = canvas.origin.y + canvas.size.y;
    // The number of a thing stands under its middle.
    const bool counts = *unit == '\0';
    each_tick(stretch_.first * length, stretch_.last * length, canvas.size.x / ui::em(6), counts ? 1 : 0,
              [&](double at) {
                  const float x = std::round(x_of((at + (counts ? 0.5 - first : 0)) / length));
                  const std::string number = sprint("%.8g%s", at, unit);
                  if (x < canvas.origin.x || x + ui::width_of(number) + ui::em(2.5F) > canvas.origin.x + canvas.size.x)
                      return;
                  canvas.draw->AddLine({x, bottom - ui::em(0.5F)}, {x, bottom}, ui::kDim);
                  text({x + ui::em(0.25F), bottom - ui::em(1.1F)}, ui::kDim, number);
              });
}

void Plot::cursor(double place, ImU32 colour) const {
    const float x = std::round(x_of(place));
    canvas.draw->AddLine({x, canvas.origin.y}, {x, canvas.origin.y + canvas.size.y}, colour);
}

void Plot::label(std::string_view label, ImU32 colour) {
    const std::string shown = ui::fitted(label, ui::em(20));
    if (shown.empty() || labelled_ + ui::width_of(shown) + ui::em(2) > canvas.size.x) return;
    text(canvas.origin + ImVec2(labelled_ + ui::em(0.4F), ui::em(0.25F)), colour, shown);
    labelled_ += ui::width_of(shown) + ui::em();
}

void play_button(const char* label, Player* player, const void* owner, const Curve& samples, int rate, double start) {
    if (player == nullptr) return;
    if (player->position(owner)) {
        if (ui::toggle("Pause", true)) player->stop();
    } else if (ui::button(label, rate > 0 ? nullptr : "Give the sample rate under View", rate > 0)) {
        player->play(owner, samples, rate, start);
    }
}

}  // namespace tp::inspector
