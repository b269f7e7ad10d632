#pragma once

#include <imgui.h>

#include "../probes/values.hpp"

// A slice of a tensor as a picture.
namespace tp::inspector {

using GlLoader = tp_gl_function (*)(const char*);

struct Pixels {
    int width = 0;
    int height = 0;
    /// RGBA bytes, from the top row.
    std::vector<ImU32> colours;
};

/// An RGBA8 texture for Dear ImGui's OpenGL back end. It leaves GL state as it found it.
class Texture {
public:
    explicit Texture(GlLoader loader) : loader_(loader) {}
    Texture(const Texture&) = delete;
    Texture& operator=(const Texture&) = delete;
    ~Texture();

    void upload(const Pixels& pixels);
    /// With sharp texels when it is enlarged, whatever sampler the back end binds.
    void draw(ImDrawList& list, ImVec2 min, ImVec2 max) const;

private:
    GlLoader loader_;
    unsigned name_ = 0;
};

enum class Palette { Viridis, Grey, Rgb, Bgr };

constexpr ImU32 kNanColour = IM_COL32(255, 0, 255, 255);
constexpr ImU32 kInfinityColour = IM_COL32(255, 60, 30, 255);

/// Which elements of a tensor are laid out in a plane, and in what colours.
struct Slice {
    /// What suits a tensor of this shape.
    static Slice of(const Extents& shape, tp_layout layout);

    Extents shape;
    /// Axes, or -1.
    int rows = -1;
    int columns = -1;
    int channels = -1;
    /// The position along each of the other axes, and along the channels' unless all are shown.
    Extents index;
    /// All channels, as tiles.
    bool grid = false;
    Palette palette = Palette::Viridis;
    double low = 0;
    double high = 1;

    bool operator==(const Slice&) const = default;

    int64_t extent(int axis) const { return axis < 0 ? 1 : shape[axis]; }
    int64_t stride(int axis) const;
    bool in_colour() const { return !grid && palette >= Palette::Rgb && extent(channels) >= 3; }

    /// In cells, gaps between tiles included.
    int64_t width() const;
    int64_t height() const;

    /// The element in a cell, or -1. In colour, it is the first of three channels.
    int64_t element(int64_t x, int64_t y) const;

    /// Moves to the slice that holds an element.
    void show(int64_t element);
    /// The element's cell, if this slice holds it.
    bool locate(int64_t wanted, int64_t& x, int64_t& y) const;

    ImU32 colour(double value) const;

    /// A pixel a cell; every second cell, or fewer, where that would be past `most` pixels across.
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

    /// Draws the slice that suits the reading, as large as fits in `room`, as one item.
    void thumbnail(const std::shared_ptr<const Reading>& reading, tp_layout layout, bool bgr, ImVec2 room);

private:
    Texture texture_;
    std::shared_ptr<const Reading> reading_;
    Slice slice_;
};

}  // namespace tp::inspector
