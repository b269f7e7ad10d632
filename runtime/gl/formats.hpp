#pragma once

#include <cstdint>
#include <optional>
#include <string>

// The kinds of texture that we read and write, and the formats of their texels.
namespace tp::gl {

/// The values are GL's own.
enum class TextureTarget : uint32_t { Plain2D = 0x0DE1, Array2D = 0x8C1A };

/// Gives nothing for a GL target that is neither of the two.
std::optional<TextureTarget> find_target(uint32_t target);

/// The name that GL has for the target, for messages.
const char* target_name(TextureTarget target);

/// The number that GL has for a sized internal format. Other folders only pass it on, compare it and print it.
using FormatId = uint32_t;

struct Format {
    FormatId id;
    /// The name that GL has for it, for messages.
    const char* name;
    int components;
    /// The size of one texel, rounded up for a compressed format.
    int bytes;
    /// Signed formats hold -1 to 1. No sampler of ours reads the last two kinds.
    enum Kind : uint8_t { Normalised, Signed, Float, Srgb, Depth, Integer, Unsized } kind;
    /// The format in which a shader writes such a texture, and its layout qualifier in GLSL. If that is another format,
    /// the texture cannot be bound as an image, and is written by a blit from a texture that can. If it is 0, we do not
    /// write such a texture.
    FormatId image = 0;
    const char* qualifier = "";
};

/// Gives null if the format is unknown.
const Format* find_format(FormatId id);

/// The same format, for a driver that writes it as an image of the format `image`, or with 0 does not write it. Only
/// GL_RGBA8, GL_RGBA16F and GL_RGBA32F can stand in so.
const Format& written_as(const Format& format, FormatId image);

/// The format's name, or else its number.
std::string format_name(FormatId id);

/// The format of a buffer texture whose texels are 1, 2 or 4 words of 32 bits. Two words of floats hold four float16.
FormatId buffer_format(int words, bool floats);

/// The order of the components of a pixel in host memory, each of which is one byte.
enum class PixelOrder : uint8_t { Bgra, Rgba, Rgb, Red, Bgr };

constexpr int pixel_bytes(PixelOrder order) {
    return order == PixelOrder::Red ? 1 : order == PixelOrder::Rgb || order == PixelOrder::Bgr ? 3 : 4;
}

/// The format of a texture that holds such pixels. On OpenGL ES, an upload cannot add a channel.
const Format& format_for(PixelOrder order, bool es = false);

}  // namespace tp::gl
