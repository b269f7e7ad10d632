#pragma once

#include "runtime/gl/objects.hpp"

// The host's textures: what they are, and copies between them.
namespace tp::gl {

struct Format {
    GLenum id;
    int components;
    int bytes;
    enum Kind : uint8_t { Normalised, Float, Srgb, Depth } kind;
    /// What a shader writes for it, as GL numbers it and as GLSL spells it. If that is another format, the texture
    /// cannot be an image, and is written by a blit from one that can.
    GLenum image;
    const char* qualifier;
};

/// Null if the format is not supported.
const Format* find_format(GLenum id);

/// One level of a texture.
struct Level {
    /// As the driver reports it, and as we know it (null if we do not).
    GLenum format_id = 0;
    const Format* format = nullptr;
    int width = 0;
    int height = 0;
    int layers = 0;
    /// Above the texture's base level, which is how shaders count.
    int lod = 0;
    /// A shader can reach the level, and can also write it as an image. GL fails both silently.
    bool readable = false;
    bool writable = false;
};

/// Nothing if `texture` is not a texture of that target. A level that does not exist has no width.
std::optional<Level> inspect_texture(StateGuard& state, GLenum target, GLuint texture, int level);

/// The size and format that a level has now, and nothing else of a Level. It asks far less than inspect_texture(), so
/// it suits a check in each run. A texture that has been deleted has no width.
Level measure_level(StateGuard& state, GLenum target, GLuint texture, int level);

/// Makes a shader read the channels of `to` in the order in which it reads those of `from`.
void copy_swizzle(StateGuard& state, GLenum target, GLuint from, GLuint to);

/// The corner of a rectangle in a texture.
struct Corner {
    GLenum target = GL_TEXTURE_2D;
    GLuint texture = 0;
    int level = 0;
    int layer = 0;
    int x = 0;
    int y = 0;
};

/// Copies rectangles through framebuffers, with no conversion of colour space.
class Blitter {
public:
    explicit Blitter(const Api& gl) : read_(gl), draw_(gl) {}

    void copy(StateGuard& state, const Corner& from, const Corner& to, int width, int height, bool depth) const;

private:
    Framebuffer read_;
    Framebuffer draw_;
};

}  // namespace tp::gl
