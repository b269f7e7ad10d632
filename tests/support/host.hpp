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
    /// `colour` takes x and y.
    Picture(int width, int height, const std::function<Colour(int, int)>& colour);
    Picture(int columns, int rows) : Picture(columns, rows, [](int, int) { return kBlack; }) {}

    static Picture noise(int width, int height, uint32_t seed = 1, float low = 0, float high = 1);

    /// The edges repeat outward.
    const Colour& at(int x, int y) const;
    /// Bilinear; the first texel's centre is at (0.5, 0.5).
    Colour sample(double x, double y) const;

    Picture each(const std::function<Colour(Colour)>& change) const;
    Picture part(const tp_rect& rect) const;
    Picture flipped() const;
    Picture resized(int columns, int rows) const;
    /// With `inner` pasted in at (left, top).
    Picture with(const Picture& inner, int left, int top) const;

    /// The first channels, as 1xCxHxW or 1xHxWxC.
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

    /// A 2D texture of one level. A filter that needs mipmaps leaves it incomplete.
    GLuint texture(GLenum format, const Picture& picture, GLenum filter = GL_LINEAR) const;
    void upload(GLuint texture, const Picture& picture) const;
    /// The numbers as they are stored. A depth is given as red.
    Picture download(GLuint texture) const;

    /// The size of every buffer in the context together, by asking the driver.
    int64_t buffer_bytes() const;
};

/// "next" = "x" + "sum", and is fed back to "sum"; "y" = -"next". The batch axis is the last but one of `state`.
Model accumulator(const Shape& state);

/// Advances until the run in progress, or a new one, ends. Returns the number of frames that took.
int finish_in_slices(tensorpass::Instance& instance, float budget_ms);

/// Whether programs can be cached. Mesa has no format for that while its own shader cache is turned off.
bool has_binary_formats();

/// A budget that allows only the one slice that every frame gets.
constexpr float kTinyBudget = 1e-6F;

}  // namespace tp::test
