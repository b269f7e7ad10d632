#include "runtime/gl/formats.hpp"

#include <glad/gl.h>

#include <algorithm>
#include <array>

namespace tp::gl {
namespace {

static_assert(static_cast<GLenum>(TextureTarget::Plain2D) == GL_TEXTURE_2D);
static_assert(static_cast<GLenum>(TextureTarget::Array2D) == GL_TEXTURE_2D_ARRAY);

using enum Format::Kind;

constexpr auto kFormats = std::to_array<Format>({
    {GL_R8, 1, 1, Normalised, GL_R8, "r8"},
    {GL_RG8, 2, 2, Normalised, GL_RG8, "rg8"},
    {GL_RGB8, 3, 4, Normalised, GL_RGBA8, "rgba8"},
    {GL_RGBA8, 4, 4, Normalised, GL_RGBA8, "rgba8"},
    {GL_R16, 1, 2, Normalised, GL_R16, "r16"},
    {GL_RG16, 2, 4, Normalised, GL_RG16, "rg16"},
    {GL_RGBA16, 4, 8, Normalised, GL_RGBA16, "rgba16"},
    {GL_RGB10_A2, 4, 4, Normalised, GL_RGB10_A2, "rgb10_a2"},
    {GL_SRGB8_ALPHA8, 4, 4, Srgb, GL_RGBA8, "rgba8"},
    {GL_R16F, 1, 2, Float, GL_R16F, "r16f"},
    {GL_RG16F, 2, 4, Float, GL_RG16F, "rg16f"},
    {GL_RGB16F, 3, 8, Float, GL_RGBA16F, "rgba16f"},
    {GL_RGBA16F, 4, 8, Float, GL_RGBA16F, "rgba16f"},
    {GL_R32F, 1, 4, Float, GL_R32F, "r32f"},
    {GL_RG32F, 2, 8, Float, GL_RG32F, "rg32f"},
    {GL_RGBA32F, 4, 16, Float, GL_RGBA32F, "rgba32f"},
    {GL_R11F_G11F_B10F, 3, 4, Float, GL_R11F_G11F_B10F, "r11f_g11f_b10f"},
    {GL_DEPTH_COMPONENT16, 1, 2, Depth, 0, ""},
    {GL_DEPTH_COMPONENT24, 1, 4, Depth, 0, ""},
    {GL_DEPTH_COMPONENT32, 1, 4, Depth, 0, ""},
    {GL_DEPTH_COMPONENT32F, 1, 4, Depth, 0, ""},
    {GL_DEPTH24_STENCIL8, 1, 4, Depth, 0, ""},
    {GL_DEPTH32F_STENCIL8, 1, 8, Depth, 0, ""},
});

}  // namespace

std::optional<TextureTarget> find_target(uint32_t target) {
    if (target != GL_TEXTURE_2D && target != GL_TEXTURE_2D_ARRAY) return std::nullopt;
    return static_cast<TextureTarget>(target);
}

const char* target_name(TextureTarget target) {
    return target == TextureTarget::Plain2D ? "GL_TEXTURE_2D" : "GL_TEXTURE_2D_ARRAY";
}

const Format* find_format(FormatId id) {
    const auto* found = std::ranges::find(kFormats, id, &Format::id);
    return found == kFormats.end() ? nullptr : found;
}

FormatId buffer_format(int words, bool floats) {
    if (floats) return words == 4 ? GL_RGBA32F : words == 2 ? GL_RGBA16F : GL_R32F;
    return words == 4 ? GL_RGBA32UI : words == 2 ? GL_RG32UI : GL_R32UI;
}

const Format& format_for(PixelOrder order) {
    return *find_format(order == PixelOrder::Red ? GL_R8 : GL_RGBA8);
}

}  // namespace tp::gl
