#include "runtime/gl/textures.hpp"

#include <algorithm>

namespace tp::gl {
namespace {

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

/// Asks about the texture that is bound to `target`.
struct Bound {
    const Api& gl;
    GLenum target;

    GLint parameter(GLenum name) const {
        GLint value = 0;
        gl.GetTexParameteriv(target, name, &value);
        return value;
    }

    GLint at(int level, GLenum name) const {
        GLint value = 0;
        gl.GetTexLevelParameteriv(target, level, name, &value);
        return value;
    }

    /// What the driver chose for a texture that was given only a base format, such as GL_RGBA.
    GLenum sized_format(int level, GLenum given) const {
        if (given == GL_DEPTH_COMPONENT) {
            const GLint bits = at(level, GL_TEXTURE_DEPTH_SIZE);
            if (at(level, GL_TEXTURE_DEPTH_TYPE) == GL_FLOAT) return GL_DEPTH_COMPONENT32F;
            return bits == 16 ? GL_DEPTH_COMPONENT16 : bits == 24 ? GL_DEPTH_COMPONENT24 : GL_DEPTH_COMPONENT32;
        }
        const GLenum sized = given == GL_RED    ? GL_R8
                             : given == GL_RG   ? GL_RG8
                             : given == GL_RGB  ? GL_RGB8
                             : given == GL_RGBA ? GL_RGBA8
                                                : given;
        return sized != given && at(level, GL_TEXTURE_RED_SIZE) == 8 ? sized : given;
    }

    bool has_all_mipmaps(int base) const {
        if (parameter(GL_TEXTURE_IMMUTABLE_FORMAT)) return true;
        const GLint last = parameter(GL_TEXTURE_MAX_LEVEL);
        const GLint format = at(base, GL_TEXTURE_INTERNAL_FORMAT);
        GLint width = at(base, GL_TEXTURE_WIDTH);
        GLint height = at(base, GL_TEXTURE_HEIGHT);
        for (int level = base + 1; level <= last && (width > 1 || height > 1); ++level) {
            width = std::max(width / 2, 1);
            height = std::max(height / 2, 1);
            if (at(level, GL_TEXTURE_WIDTH) != width || at(level, GL_TEXTURE_HEIGHT) != height) return false;
            if (at(level, GL_TEXTURE_INTERNAL_FORMAT) != format) return false;
        }
        return width > 0;
    }
};

void attach(const Api& gl, GLenum framebuffer, GLenum attachment, const Corner& corner) {
    if (corner.target == GL_TEXTURE_2D) {
        gl.FramebufferTexture2D(framebuffer, attachment, GL_TEXTURE_2D, corner.texture, corner.level);
    } else {
        gl.FramebufferTextureLayer(framebuffer, attachment, corner.texture, corner.level, corner.layer);
    }
}

}  // namespace

const Format* find_format(GLenum id) {
    const auto* found = std::ranges::find(kFormats, id, &Format::id);
    return found == kFormats.end() ? nullptr : found;
}

std::optional<Level> inspect_texture(StateGuard& state, GLenum target, GLuint texture, int level) {
    const Api& gl = state.gl();
    if (!gl.IsTexture(texture)) return std::nullopt;
    state.bind_texture(0, target, texture);
    if (gl.integer(target == GL_TEXTURE_2D ? GL_TEXTURE_BINDING_2D : GL_TEXTURE_BINDING_2D_ARRAY) !=
        static_cast<GLint>(texture)) {
        // OpenGL 4.3 cannot be asked for a texture's target, so the bind was the question. Its error is ours to take.
        gl.GetError();
        return std::nullopt;
    }
    if (level < 0 || level > 30 || gl.integer(GL_MAX_TEXTURE_SIZE) >> level == 0) return Level{};
    const Bound bound{gl, target};
    const GLint base = bound.parameter(GL_TEXTURE_BASE_LEVEL);
    const GLint filter = bound.parameter(GL_TEXTURE_MIN_FILTER);
    const auto given = static_cast<GLenum>(bound.at(level, GL_TEXTURE_INTERNAL_FORMAT));
    Level result{given,
                 find_format(bound.sized_format(level, given)),
                 bound.at(level, GL_TEXTURE_WIDTH),
                 bound.at(level, GL_TEXTURE_HEIGHT),
                 bound.at(level, GL_TEXTURE_DEPTH),
                 level - base};
    if (level < base || level > bound.parameter(GL_TEXTURE_MAX_LEVEL)) return result;
    const bool mipmaps = bound.has_all_mipmaps(base);
    result.readable = level == base || mipmaps;
    const bool complete = mipmaps || filter == GL_NEAREST || filter == GL_LINEAR;
    result.writable = result.readable && complete && result.format != nullptr && result.format->image == given;
    return result;
}

Level measure_level(StateGuard& state, GLenum target, GLuint texture, int level) {
    if (!state.gl().IsTexture(texture)) return {};
    state.bind_texture(0, target, texture);
    const Bound bound{state.gl(), target};
    return {.format_id = static_cast<GLenum>(bound.at(level, GL_TEXTURE_INTERNAL_FORMAT)),
            .width = bound.at(level, GL_TEXTURE_WIDTH),
            .height = bound.at(level, GL_TEXTURE_HEIGHT),
            .layers = bound.at(level, GL_TEXTURE_DEPTH)};
}

void copy_swizzle(StateGuard& state, GLenum target, GLuint from, GLuint to) {
    std::array<GLint, 4> swizzle{};
    state.bind_texture(0, target, from);
    state.gl().GetTexParameteriv(target, GL_TEXTURE_SWIZZLE_RGBA, swizzle.data());
    state.bind_texture(0, target, to);
    state.gl().TexParameteriv(target, GL_TEXTURE_SWIZZLE_RGBA, swizzle.data());
}

void Blitter::copy(StateGuard& state, const Corner& from, const Corner& to, int width, int height, bool depth) const {
    const Api& gl = state.gl();
    const GLenum attachment = depth ? GL_DEPTH_ATTACHMENT : GL_COLOR_ATTACHMENT0;
    state.prepare_blit(read_.name(), draw_.name());
    attach(gl, GL_READ_FRAMEBUFFER, attachment, from);
    attach(gl, GL_DRAW_FRAMEBUFFER, attachment, to);
    gl.BlitFramebuffer(from.x, from.y, from.x + width, from.y + height, to.x, to.y, to.x + width, to.y + height,
                       depth ? GL_DEPTH_BUFFER_BIT : GL_COLOR_BUFFER_BIT, GL_NEAREST);
    // An attachment would keep a texture's memory alive after the host has deleted it.
    attach(gl, GL_READ_FRAMEBUFFER, attachment, {});
    attach(gl, GL_DRAW_FRAMEBUFFER, attachment, {});
}

}  // namespace tp::gl
