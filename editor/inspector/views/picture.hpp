#pragma once

#include <imgui.h>

#include "../results/overlay.hpp"

// Draws a two-dimensional slice of a tensor as a picture.
namespace tp::inspector {

using GlLoader = tp_gl_function (*)(const char*);

/// An RGBA8 texture for Dear ImGui's OpenGL back end. It leaves GL state as it found it.
class Texture {
public:
    explicit Texture(GlLoader loader) : loader_(loader) {}
    Texture(const Texture&) = delete;
    Texture& operator=(const Texture&) = delete;
    ~Texture();

    /// Enlarged texels stay sharp unless `smooth` is set, whichever sampler the back end binds.
    void upload(const Pixels& pixels, bool smooth = false);
    void draw(ImDrawList& list, ImVec2 min, ImVec2 max) const;

private:
    GlLoader loader_;
    unsigned name_ = 0;
};

enum class Palette { Viridis, Grey, Rgb, Bgr };

constexpr ImU32 kNanColour = IM_COL32(255, 0, 255, 255);
constexpr ImU32 kInfinityColour = IM_COL32(255, 60, 30, 255);

/// Says which elements of a tensor are shown, how they are laid out in cells, and in what colours.
struct Slice {
    /// Returns the default slice for a tensor of this shape.
    static Slice of(const Extents& shape, tp_layout layout);

    Extents shape;
    /// The tensor's axes that are shown as rows, columns and channels. Each is -1 if there is none.
    int rows = -1;
    int columns = -1;
    int channels = -1;
    /// The position along each remaining axis. It also selects the channel, unless all channels are shown.
    Extents index;
    /// Whether to show all channels side by side, as tiles.
    bool grid = false;
    Palette palette = Palette::Viridis;
    double low = 0;
    double high = 1;

    bool operator==(const Slice&) const = default;

    int64_t extent(int axis) const { return axis < 0 ? 1 : shape[axis]; }
    int64_t stride(int axis) const;
    bool in_colour() const { return !grid && palette >= Palette::Rgb && extent(channels) >= 3; }

    /// These two return the size in cells, including the gaps between tiles.
    int64_t width() const;
    int64_t height() const;

    /// Returns the index of the element in a cell, or -1. For a colour picture, it is the first of the three channels.
    int64_t element(int64_t x, int64_t y) const;

    /// Moves to the slice that holds an element.
    void show(int64_t element);
    /// Finds the cell of an element. Returns false if the element is not in this slice.
    bool locate(int64_t wanted, int64_t& x, int64_t& y) const;

    ImU32 colour(double value) const;

    /// Renders one pixel for each cell. If that would be more than `most` pixels across, it skips cells evenly.
    Pixels render(const Values& values, int64_t most) const;

private:
    int64_t tiles_across() const;
};

/// A texture that is redrawn only when its reading or slice changes.
class Picture {
public:
    explicit Picture(GlLoader loader) : texture_(loader) {}

    void draw(ImDrawList& list, const std::shared_ptr<const Reading>& reading, const Slice& slice, ImVec2 min,
              ImVec2 max);

    /// Draws the reading's default slice as one ImGui item, as large as fits in `room`.
    void thumbnail(const std::shared_ptr<const Reading>& reading, tp_layout layout, bool bgr, ImVec2 room);

private:
    Texture texture_;
    std::shared_ptr<const Reading> reading_;
    Slice slice_;
};

}  // namespace tp::inspector
