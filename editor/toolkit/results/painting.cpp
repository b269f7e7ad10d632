#include "editor/toolkit/results/painting.hpp"

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wunused-function"
#include <stb_easy_font.h>
#pragma GCC diagnostic pop

#include <algorithm>

namespace tp::toolkit {
namespace {

using inspector::Colour;
using inspector::colour_of;
using inspector::Overlay;
using inspector::Pixels;

constexpr int kLeastSide = 400;
/// The height of a line of stb_easy_font with its margins, in the font's own pixels.
constexpr int kLineHeight = 12;
constexpr size_t kLongestCaption = 60;
constexpr Colour kBlack = colour_of(0, 0, 0);

void enlarge(inspector::Backdrop& backdrop) {
    const Pixels small = std::move(backdrop.pixels);
    const int factor = (kLeastSide - 1) / std::max(small.width, small.height) + 1;
    backdrop.pixels = {small.width * factor, small.height * factor};
    for (int y = 0; y < backdrop.pixels.height; ++y) {
        for (int x = 0; x < backdrop.pixels.width; ++x)
            backdrop.pixels.colours.push_back(small.colours[y / factor * small.width + x / factor]);
    }
    for (float& entry : backdrop.mapping) entry *= static_cast<float>(factor);
}

class Painter {
public:
    explicit Painter(Pixels& pixels)
        : unit(std::max(std::max(pixels.width, pixels.height) / 600 + 1, 2)), pixels_(pixels) {}

    void blend(size_t index, Colour colour, float share) {
        Colour& under = pixels_.colours[index];
        const auto part = [&](int shift) {
            return static_cast<int>(std::lround(std::lerp(under >> shift & 255, colour >> shift & 255, share)));
        };
        under = colour_of(part(0), part(8), part(16));
    }

    /// Draws a line with smooth edges and round ends. One of no length is a dot.
    void stroke(Overlay::Place from, Overlay::Place to, float radius, Colour colour) {
        const float dx = to.x - from.x;
        const float dy = to.y - from.y;
        const auto range = [&](float a, float b, int extent) {
            return std::pair(std::max(static_cast<int>(std::min(a, b) - radius) - 1, 0),
                             std::min(static_cast<int>(std::max(a, b) + radius) + 2, extent));
        };
        const auto [left, right] = range(from.x, to.x, pixels_.width);
        const auto [top, bottom] = range(from.y, to.y, pixels_.height);
        for (int row = top; row < bottom; ++row) {
            for (int column = left; column < right; ++column) {
                const float x = static_cast<float>(column) + 0.5F - from.x;
                const float y = static_cast<float>(row) + 0.5F - from.y;
                const float along = std::clamp((x * dx + y * dy) / std::max(dx * dx + dy * dy, 1e-6F), 0.0F, 1.0F);
                const float cover = radius + 0.5F - std::hypot(x - along * dx, y - along * dy);
                if (cover > 0) blend(static_cast<size_t>(row) * pixels_.width + column, colour, std::min(cover, 1.0F));
            }
        }
    }

    /// Draws a caption with its lower left corner here, or as near as keeps it inside the picture.
    void caption(const Overlay::Caption& caption, int x, int y) {
        // The font has only ASCII, so any other character becomes one question mark.
        std::string text;
        for (const unsigned char byte : caption.text.substr(0, kLongestCaption)) {
            if ((byte & 0xc0) != 0x80) text += byte >= ' ' && byte <= '~' ? static_cast<char>(byte) : '?';
        }
        const int width = (stb_easy_font_width(text.data()) + 3) * unit;
        const int left = std::max(std::min(x, pixels_.width - width), 0);
        const int top = std::max(std::min(y, pixels_.height) - kLineHeight * unit, 0);
        fill(left, top, left + width, top + kLineHeight * unit, caption.colour);
        // Each stroke is four vertices of four floats, which start with x and y.
        std::vector<std::array<float, 16>> strokes(text.size() * 16);
        strokes.resize(stb_easy_font_print(2, 2, text.data(), nullptr, strokes.data(),
                                           static_cast<int>(strokes.size() * sizeof strokes[0])));
        for (const std::array<float, 16>& quad : strokes) {
            const auto at = [&](int index) { return static_cast<int>(quad[index]) * unit; };
            fill(left + at(0), top + at(1), left + at(8), top + at(9), kBlack);
        }
    }

    /// The width of a line, which grows with the picture.
    const int unit;

private:
    void fill(int left, int top, int right, int bottom, Colour colour) {
        for (int y = top; y < std::min(bottom, pixels_.height); ++y) {
            for (int x = left; x < std::min(right, pixels_.width); ++x)
                pixels_.colours[static_cast<size_t>(y) * pixels_.width + x] = colour;
        }
    }

    Pixels& pixels_;
};

}  // namespace

Pixels pixels_of(const Array& picture, int step) {
    const double scale = is_float(picture.type) ? 255 : 255.0 / 65535;
    Pixels pixels{static_cast<int>(ceil_div(picture.shape[1], step)),
                  static_cast<int>(ceil_div(picture.shape[0], step))};
    pixels.colours.reserve(static_cast<size_t>(pixels.width) * pixels.height);
    for (int64_t y = 0; y < picture.shape[0]; y += step) {
        for (int64_t x = 0; x < picture.shape[1]; x += step) {
            const auto level = [&](int channel) {
                const double value = picture.real((y * picture.shape[1] + x) * 4 + channel) * scale;
                return value > 0 ? static_cast<int>(std::lround(std::min(value, 255.0))) : 0;
            };
            pixels.colours.push_back(colour_of(level(0), level(1), level(2)));
        }
    }
    return pixels;
}

Pixels paint(const inspector::Result& result, inspector::Backdrop backdrop) {
    if (std::max(backdrop.pixels.width, backdrop.pixels.height) < kLeastSide) enlarge(backdrop);
    const Overlay overlay(result, backdrop);
    Painter painter(backdrop.pixels);
    const auto unit = static_cast<float>(painter.unit);
    for (size_t i = 0; i < overlay.tint.colours.size(); ++i) {
        if (const Colour tint = overlay.tint.colours[i]; tint >> 24 != 0)
            painter.blend(i, tint, static_cast<float>(tint >> 24) / 255);
    }
    for (const Overlay::Line& line : overlay.lines) painter.stroke(line.from, line.to, unit * 0.6F, line.colour);
    const float radius = unit * (overlay.crowded ? 0.6F : 1.5F);
    for (const Overlay::Dot& dot : overlay.dots) {
        painter.stroke(dot.at, dot.at, radius + unit / 2, kBlack);
        painter.stroke(dot.at, dot.at, radius, dot.colour);
    }
    for (const Overlay::Caption& caption : overlay.captions)
        painter.caption(caption, static_cast<int>(caption.at.x - unit / 2), static_cast<int>(caption.at.y));
    int bottom = 0;
    for (const Overlay::Caption& entry : overlay.legend)
        painter.caption(entry, painter.unit, bottom += (kLineHeight + 1) * painter.unit);
    return std::move(backdrop.pixels);
}

}  // namespace tp::toolkit
