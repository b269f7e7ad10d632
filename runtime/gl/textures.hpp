#pragma once

#include "runtime/gl/formats.hpp"
#include "runtime/gl/state.hpp"

// Finds out what the host's textures are like.
namespace tp::gl {

/// One mip level of a texture.
struct MipLevel {
    /// The format as the driver reports it.
    FormatId format_id = 0;
    /// What we know of that format, or null if it is unknown.
    const Format* format = nullptr;
    int width = 0;
    int height = 0;
    int layers = 0;
    /// How far it is above the texture's base level, which is how shaders count levels.
    int lod = 0;
    /// Whether a shader can fetch from the level, and whether it can write it as an image. GL reports no error for an
    /// access that it cannot make.
    bool readable = false;
    bool writable = false;
    /// GL cannot be relied on to copy the level. If it is compressed, GL hides a generic format behind the one that it
    /// chose, and then refuses a copy to that. OpenGL ES 3.1 can copy only what it can blit.
    bool uncopyable = false;

    /// Whether the level is sure to be a complete attachment of a framebuffer, as a blit needs.
    bool can_blit() const { return format->image != 0 || format->kind == Format::Depth || format->id != format_id; }
};

/// Gives nothing if `texture` is not a texture of that target. A level that does not exist has a width of 0.
std::optional<MipLevel> inspect_texture(StateGuard& state, TextureTarget kind, Name texture, int level);

/// Gives only the size and format_id that a level has now. It asks far less than inspect_texture(), so it suits a check
/// in each run. A texture that has been deleted has a width of 0.
MipLevel measure_level(StateGuard& state, TextureTarget kind, Name texture, int level);

}  // namespace tp::gl
