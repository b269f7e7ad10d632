#include "runtime/gl/textures.hpp"

#include <algorithm>

#include "runtime/gl/internal/api.hpp"

namespace tp::gl {
namespace {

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
        if (given == GL_DEPTH_STENCIL)
            return at(level, GL_TEXTURE_DEPTH_TYPE) == GL_FLOAT ? GL_DEPTH32F_STENCIL8 : GL_DEPTH24_STENCIL8;
        if (given == GL_SRGB) return GL_SRGB8;
        if (given == GL_SRGB_ALPHA) return GL_SRGB8_ALPHA8;
        const GLenum sized = given == GL_RED    ? GL_R8
                             : given == GL_RG   ? GL_RG8
                             : given == GL_RGB  ? GL_RGB8
                             : given == GL_RGBA ? GL_RGBA8
                                                : given;
        if (sized == given) return given;
        const GLint bits = at(level, GL_TEXTURE_RED_SIZE);
        if (bits == 8) return sized;
        // A driver may follow the type of the pixels that it was given. Sixteen bits hold any of those.
        return at(level, GL_TEXTURE_RED_TYPE) != GL_UNSIGNED_NORMALIZED || bits > 16 ? given
               : given == GL_RED                                                     ? GL_R16
               : given == GL_RG                                                      ? GL_RG16
                                                                                     : GL_RGBA16;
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

/// The format in which a shader writes a texture on OpenGL ES, or 0. Few formats can be images there, and a blit
/// reaches only those that can be attached to a framebuffer.
FormatId es_image(const Api& gl, const Format& format) {
    if (format.kind == Format::Srgb) return gl.has_srgb_switch ? format.image : 0;
    if (format.id == GL_R8 || format.id == GL_RG8 || format.image == GL_RGBA8) return GL_RGBA8;
    if (format.image == 0 || format.id == GL_RGB16F || !gl.has_float_attachments) return 0;
    if (format.id == GL_R32F) return GL_R32F;
    return format.id == GL_R16F || format.id == GL_RG16F || format.id == GL_RGBA16F ? GL_RGBA16F : GL_RGBA32F;
}

}  // namespace

std::optional<MipLevel> inspect_texture(StateGuard& state, TextureTarget kind, Name texture, int level) {
    const auto target = static_cast<GLenum>(kind);
    const Api& gl = state.gl();
    if (!gl.IsTexture(texture)) return std::nullopt;
    state.bind_texture(0, target, texture);
    if (gl.integer(target == GL_TEXTURE_2D ? GL_TEXTURE_BINDING_2D : GL_TEXTURE_BINDING_2D_ARRAY) !=
        static_cast<GLint>(texture)) {
        // OpenGL 4.3 cannot be asked for a texture's target, so the bind was the question. Its error is ours to take.
        gl.GetError();
        return std::nullopt;
    }
    if (level < 0 || level > 30 || gl.texture_size >> level == 0) return MipLevel{};
    const Bound bound{gl, target};
    const GLint base = bound.parameter(GL_TEXTURE_BASE_LEVEL);
    const GLint filter = bound.parameter(GL_TEXTURE_MIN_FILTER);
    const auto given = static_cast<GLenum>(bound.at(level, GL_TEXTURE_INTERNAL_FORMAT));
    MipLevel result{given,
                    find_format(bound.sized_format(level, given)),
                    bound.at(level, GL_TEXTURE_WIDTH),
                    bound.at(level, GL_TEXTURE_HEIGHT),
                    bound.at(level, GL_TEXTURE_DEPTH),
                    level - base};
    result.uncopyable = bound.at(level, GL_TEXTURE_COMPRESSED) != 0;
    if (gl.es && result.format != nullptr) {
        result.format = &written_as(*result.format, es_image(gl, *result.format));
        result.uncopyable = result.uncopyable || (!result.can_blit() && gl.CopyImageSubData == nullptr);
    }
    if (level < base || level > bound.parameter(GL_TEXTURE_MAX_LEVEL)) return result;
    const bool mipmaps = bound.has_all_mipmaps(base);
    result.readable = level == base || mipmaps;
    const bool complete = mipmaps || filter == GL_NEAREST || filter == GL_LINEAR;
    result.writable = result.readable && complete && result.format != nullptr && result.format->image == given &&
                      (!gl.es || bound.parameter(GL_TEXTURE_IMMUTABLE_FORMAT) != 0);
    return result;
}

MipLevel measure_level(StateGuard& state, TextureTarget kind, Name texture, int level) {
    const auto target = static_cast<GLenum>(kind);
    if (!state.gl().IsTexture(texture)) return {};
    state.bind_texture(0, target, texture);
    const Bound bound{state.gl(), target};
    return {.format_id = static_cast<GLenum>(bound.at(level, GL_TEXTURE_INTERNAL_FORMAT)),
            .width = bound.at(level, GL_TEXTURE_WIDTH),
            .height = bound.at(level, GL_TEXTURE_HEIGHT),
            .layers = bound.at(level, GL_TEXTURE_DEPTH)};
}

}  // namespace tp::gl
