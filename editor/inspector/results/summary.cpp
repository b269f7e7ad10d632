#include <algorithm>

#include "../support/text.hpp"
#include "result.hpp"

namespace tp::inspector {
namespace {

using Lines = std::vector<std::string>;

constexpr size_t kMostLines = 10;
constexpr int64_t kMostNumbers = 32;

std::string range_text(const Values& values) {
    const Statistics statistics(values);
    std::string text = sprint("from %.4g to %.4g, mean %.4g", statistics.minimum, statistics.maximum, statistics.mean);
    if (statistics.nans + statistics.infinities == values.count()) text = "no finite value";
    if (statistics.nans > 0) text += ", " + plural(statistics.nans, "NaN", "NaNs");
    if (statistics.infinities > 0) text += ", " + plural(statistics.infinities, "infinity", "infinities");
    return text;
}

Lines number_lines(const Result& result) {
    const int64_t count = result.values.count();
    std::string text;
    for (int64_t i = 0; i < std::min(count, kMostNumbers); ++i) text += (i > 0 ? ", " : "") + number_text(result, i);
    return count > kMostNumbers ? Lines{text + ", ...", range_text(result.values)} : Lines{text};
}

Lines class_lines(const Result& result) {
    const View::Activation activation = result.view.activation;
    Lines lines{sprint("top %zu", result.matches.size())};
    if (activation != View::Activation::None)
        lines[0] += std::string(", after a ") + kActivationNames[static_cast<size_t>(activation)];
    for (const Match& match : result.matches) {
        lines.push_back(sprint("  %.3f  ", match.score) + match.name() +
                        (match.label.empty() ? "" : " (" + std::to_string(match.id) + ")"));
    }
    return lines;
}

std::string frame_text(const Result& result) {
    return sprint(", in the input's %.0fx%.0f pixels", result.width, result.height);
}

Lines box_lines(const Result& result) {
    if (result.boxes.empty()) return {sprint("no box scores %g or more", result.view.threshold)};
    Lines lines{plural(std::ssize(result.boxes), "box", "boxes") + frame_text(result)};
    for (const Box& box : result.boxes) {
        const std::string name = box.match.name();
        lines.push_back("  " + (std::isnan(box.match.score) ? "" : sprint("%.3f  ", box.match.score)) + name +
                        (name.empty() ? "" : "  ") +
                        sprint("(%.0f, %.0f) to (%.0f, %.0f)", box.left, box.top, box.right, box.bottom));
    }
    return lines;
}

Lines point_lines(const Result& result) {
    Lines lines(1);
    int64_t all = 0;
    for (const std::vector<Point>& figure : result.figures) {
        Box bounds{INFINITY, INFINITY, -INFINITY, -INFINITY};
        int64_t shown = 0;
        for (const Point& point : figure) {
            if (!point.shown) continue;
            bounds = {std::min(bounds.left, point.x), std::min(bounds.top, point.y), std::max(bounds.right, point.x),
                      std::max(bounds.bottom, point.y)};
            ++shown;
        }
        all += shown;
        if (shown == 0) continue;
        lines.push_back(sprint("  %lld of %zu within (%.0f, %.0f) to (%.0f, %.0f)", static_cast<long long>(shown),
                               figure.size(), bounds.left, bounds.top, bounds.right, bounds.bottom));
    }
    lines[0] = plural(all, "point", "points") + frame_text(result);
    return lines;
}

Lines mask_lines(const Result& result) {
    Lines lines{"a mask of " + std::to_string(result.mask.width) + "x" + std::to_string(result.mask.height) +
                (result.matches.empty() ? ", which covers nothing" : "")};
    for (const Match& match : result.matches) lines.push_back(sprint("  %.1f%%  ", match.score * 100) + match.name());
    return lines;
}

Lines sound_lines(const Result& result) {
    const Extents shape = squeezed(result.values.shape);
    const int64_t length = shape.empty() ? 1 : *std::max_element(shape.begin(), shape.end());
    const int rate = result.view.rate;
    return {plural(length, "sample", "samples") +
            (rate > 0 ? sprint(", %.2f s at %d Hz, ", static_cast<double>(length) / rate, rate) : ", ") +
            range_text(result.values)};
}

Lines all_lines(const Result& result) {
    using enum View::Kind;
    if (result.view.kind == Boxes) return box_lines(result);
    if (result.values.count() == 0) return {"no elements"};
    switch (result.view.kind) {
        case Numbers: return number_lines(result);
        case Classes: return class_lines(result);
        case Points: return point_lines(result);
        case Mask: return mask_lines(result);
        case Waveform: return sound_lines(result);
        default: return {range_text(result.values)};
    }
}

}  // namespace

std::vector<std::string> summarise(const Result& result) {
    Lines lines = all_lines(result);
    if (result.view.kind == View::Kind::Classes || lines.size() <= kMostLines + 2) return lines;
    const size_t more = lines.size() - kMostLines - 1;
    lines.resize(kMostLines + 1);
    lines.push_back(sprint("  and %zu more", more));
    return lines;
}

}  // namespace tp::inspector
