#include "overlay.hpp"

#include <algorithm>

#include "../support/text.hpp"

namespace tp::inspector {
namespace {

using Bone = std::pair<int, int>;

/// The 17 points of COCO's people, and the 21 of MediaPipe's and OpenPose's hands.
constexpr std::array<Bone, 16> kBody{{{0, 1},
                                      {0, 2},
                                      {1, 3},
                                      {2, 4},
                                      {5, 6},
                                      {5, 7},
                                      {7, 9},
                                      {6, 8},
                                      {8, 10},
                                      {5, 11},
                                      {6, 12},
                                      {11, 12},
                                      {11, 13},
                                      {13, 15},
                                      {12, 14},
                                      {14, 16}}};
constexpr std::array<Bone, 20> kHand{{{0, 1},   {1, 2},   {2, 3},  {3, 4},   {0, 5},   {5, 6},  {6, 7},
                                      {7, 8},   {0, 9},   {9, 10}, {10, 11}, {11, 12}, {0, 13}, {13, 14},
                                      {14, 15}, {15, 16}, {0, 17}, {17, 18}, {18, 19}, {19, 20}}};
constexpr size_t kLongestLegend = 10;
constexpr size_t kMostCaptions = 100;
constexpr float kTintAlpha = 140;

Pixels tint_of(const Mask& mask, const Backdrop& backdrop) {
    const std::array<float, 6>& m = backdrop.mapping;
    const float determinant = m[0] * m[4] - m[1] * m[3];
    Pixels tint{backdrop.pixels.width, backdrop.pixels.height};
    tint.colours.reserve(backdrop.pixels.colours.size());
    for (int row = 0; row < tint.height; ++row) {
        for (int column = 0; column < tint.width; ++column) {
            const float x = static_cast<float>(column) + 0.5F - m[2];
            const float y = static_cast<float>(row) + 0.5F - m[5];
            const double u = (m[4] * x - m[1] * y) / determinant;
            const double v = (m[0] * y - m[3] * x) / determinant;
            Colour& colour = tint.colours.emplace_back();
            if (!(u >= 0 && u < 1 && v >= 0 && v < 1)) continue;
            const int64_t cell =
                static_cast<int64_t>(v * mask.height) * mask.width + static_cast<int64_t>(u * mask.width);
            colour = (class_colour(mask.classes[cell]) & colour_of(255, 255, 255, 0)) |
                     colour_of(0, 0, 0, static_cast<int>(mask.cover[cell] * kTintAlpha));
        }
    }
    return tint;
}

}  // namespace

Colour class_colour(int64_t id) {
    constexpr std::array kColours{colour_of(80, 230, 130),  colour_of(90, 190, 255), colour_of(255, 200, 60),
                                  colour_of(255, 125, 190), colour_of(70, 225, 220), colour_of(255, 145, 80),
                                  colour_of(190, 160, 255), colour_of(200, 230, 80), colour_of(255, 120, 115),
                                  colour_of(225, 195, 165)};
    return kColours[std::max<int64_t>(id, 0) % kColours.size()];
}

Backdrop backdrop_of(const Port& input, const tp_convention& convention, int64_t item) {
    const Planes planes = Planes::of(input.values.shape, input.layout).value();
    const auto or_one = [](float factor) { return factor != 0 ? factor : 1; };
    std::vector<float> shades;
    shades.reserve(planes.width * planes.height * 3);
    float least = 0;
    float most = 1;
    for (int64_t y = 0; y < planes.height; ++y) {
        for (int64_t x = 0; x < planes.width; ++x) {
            for (int64_t part = 0; part < 3; ++part) {
                const int64_t channel = planes.channels < 3                      ? 0
                                        : (convention.flags & TP_IMAGE_BGR) != 0 ? 2 - part
                                                                                 : part;
                const auto value =
                    static_cast<float>(input.values.at(planes.index(std::min(item, planes.batch - 1), channel, x, y)));
                const float shade = (value * or_one(convention.deviation[channel]) + convention.mean[channel]) /
                                    or_one(convention.scale);
                shades.push_back(std::isfinite(shade) ? shade : 0);
                least = std::min(least, shades.back());
                most = std::max(most, shades.back());
            }
        }
    }
    const auto width = static_cast<int>(planes.width);
    const auto height = static_cast<int>(planes.height);
    Backdrop backdrop{{width, height}, {static_cast<float>(width), 0, 0, 0, static_cast<float>(height), 0}};
    const auto level = [&](size_t i) {
        return static_cast<int>(std::lround((double{shades[i]} - least) / (double{most} - least) * 255));
    };
    for (size_t i = 0; i < shades.size(); i += 3)
        backdrop.pixels.colours.push_back(colour_of(level(i), level(i + 1), level(i + 2)));
    return backdrop;
}

Overlay::Overlay(const Result& result, const Backdrop& backdrop) {
    const auto place = [&](double x, double y) {
        // What lies far outside the picture is brought nearer, so that drawing it takes little time.
        const auto u = static_cast<float>(std::clamp(x / result.width, -4.0, 5.0));
        const auto v = static_cast<float>(std::clamp(y / result.height, -4.0, 5.0));
        const std::array<float, 6>& m = backdrop.mapping;
        return Place{m[0] * u + m[1] * v + m[2], m[3] * u + m[4] * v + m[5]};
    };
    for (const Box& box : result.boxes) {
        const Colour colour = class_colour(box.match.id);
        const std::array corners{place(box.left, box.top), place(box.right, box.top), place(box.right, box.bottom),
                                 place(box.left, box.bottom)};
        for (size_t i = 0; i < 4; ++i) lines.push_back({corners[i], corners[(i + 1) % 4], colour});
        std::string text = box.match.name();
        if (!std::isnan(box.match.score)) text += sprint(text.empty() ? "%.2f" : ": %.2f", box.match.score);
        if (!text.empty() && captions.size() < kMostCaptions) captions.push_back({corners[0], colour, text});
    }
    // The best box's caption is drawn last, and so lies on top.
    std::reverse(captions.begin(), captions.end());
    std::span<const Bone> bones;
    if (result.view.skeleton == View::Skeleton::Body) bones = kBody;
    if (result.view.skeleton == View::Skeleton::Hand) bones = kHand;
    for (int64_t index = 0; index < std::ssize(result.figures); ++index) {
        const std::vector<Point>& figure = result.figures[index];
        const Colour colour = class_colour(result.boxes.empty() ? index : result.boxes[index].match.id);
        crowded = crowded || figure.size() > 100;
        for (const Point& point : figure) {
            if (point.shown) dots.push_back({place(point.x, point.y), colour});
        }
        for (const auto& [from, to] : bones) {
            if (to >= std::ssize(figure) || !figure[from].shown || !figure[to].shown) continue;
            lines.push_back({place(figure[from].x, figure[from].y), place(figure[to].x, figure[to].y), colour});
        }
    }
    const bool is_mask = result.view.kind == View::Kind::Mask;
    if (is_mask) tint = tint_of(result.mask, backdrop);
    for (const Match& match : result.matches) {
        if (legend.size() == kLongestLegend) break;
        legend.push_back({{},
                          is_mask          ? class_colour(match.id)
                          : legend.empty() ? class_colour(0)
                                           : colour_of(225, 228, 235),
                          is_mask ? match.name() + sprint(": %.1f%%", match.score * 100)
                                  : sprint("%.3f  ", match.score) + match.name()});
    }
}

}  // namespace tp::inspector
