#pragma once

#include <array>

#include "tests/support/networks.hpp"
#include "tests/support/rig.hpp"

// A host with textures, and pictures to check them against.
namespace tp::test {

using Floats = std::vector<float>;
using Colour = std::array<float, 4>;

constexpr Colour kBlack{0, 0, 0, 1};

struct Picture {
    /// Makes a picture by calling `colour` with each x and y.
    Picture(int width, int height, const std::function<Colour(int, int)>& colour);
    Picture(int columns, int rows) : Picture(columns, rows, [](int, int) { return kBlack; }) {}

    static Picture noise(int width, int height, uint32_t seed = 1, float low = 0, float high = 1);

    /// Returns a texel. Coordinates outside the picture are clamped to its edges.
    const Colour& at(int x, int y) const;
    /// Samples bilinearly. The first texel's centre is at (0.5, 0.5).
    Colour sample(double x, double y) const;

    Picture each(const std::function<Colour(Colour)>& change) const;
    Picture part(const tp_rect& rect) const;
    Picture flipped() const;
    Picture resized(int columns, int rows) const;
    /// Returns a copy with `inner` pasted in at (left, top).
    Picture with(const Picture& inner, int left, int top) const;

    /// Returns the first `channels` channels as a tensor of shape 1xCxHxW or 1xHxWxC.
    Array tensor(int channels, tp_layout layout = TP_LAYOUT_NCHW) const;

    int width;
    int height;
    std::vector<Colour> texels;
};

/// Each channel may differ by `tolerance`, times its magnitude where that is above 1.
void check_same(const Picture& actual, const Picture& expected, float tolerance);

inline tp_convention convention(uint32_t flags = 0, tp_fit fit = TP_FIT_EXACT) {
    return {.size = sizeof(tp_convention), .flags = flags, .fit = fit};
}

inline tp_texture_desc texture_desc(GLuint texture, const tp_convention* rules = nullptr) {
    return {.size = sizeof(tp_texture_desc), .texture = texture, .convention = rules};
}

struct Host : Rig {
    using Rig::Rig;

    /// Makes a 2D texture with one mip level. A filter that needs mipmaps leaves it incomplete.
    GLuint texture(GLenum format, const Picture& picture, GLenum filter = GL_LINEAR) const;
    void upload(GLuint texture, const Picture& picture) const;
    /// Returns a texture's numbers as they are stored. Depth is returned in the red channel.
    Picture download(GLuint texture) const;

    /// Returns the total size of all buffers in the context, as the driver reports it.
    int64_t buffer_bytes() const;
};

/// Returns a model that computes "next" = "x" + "sum" and "y" = -"next", and feeds "next" back to "sum". The batch axis
/// is the second-last axis of `state`.
Model accumulator(const Shape& state);

/// Advances until the run in progress, or a new one, ends. Returns the number of frames that this took.
int finish_in_slices(tensorpass::Instance& instance, float budget_ms);

/// Returns whether programs can be cached. Mesa has no binary format while its own shader cache is turned off.
bool has_binary_formats();

/// A budget that allows only the one slice that every frame gets.
constexpr float kTinyBudget = 1e-6F;

}  // namespace tp::test
