#include "runtime/gl/formats.hpp"

#include <fmt/format.h>
#include <glad/gl.h>

#include <algorithm>
#include <array>

namespace tp::gl {
namespace {

static_assert(static_cast<GLenum>(TextureTarget::Plain2D) == GL_TEXTURE_2D);
static_assert(static_cast<GLenum>(TextureTarget::Array2D) == GL_TEXTURE_2D_ARRAY);

using enum Format::Kind;

// clang-format off
#define TP_NAMED(id) id, #id
#define TP_ASTC(n, block) \
    {0x93B0 + (n), "GL_COMPRESSED_RGBA_ASTC_" block "_KHR", 4, 1, Normalised}, \
    {0x93D0 + (n), "GL_COMPRESSED_SRGB8_ALPHA8_ASTC_" block "_KHR", 4, 1, Srgb}
#define TP_INTEGER(id) {id, #id, 0, 0, Integer}
#define TP_INTEGERS(base) \
    TP_INTEGER(base##8I), TP_INTEGER(base##8UI), TP_INTEGER(base##16I), TP_INTEGER(base##16UI), \
    TP_INTEGER(base##32I), TP_INTEGER(base##32UI)

constexpr auto kFormats = std::to_array<Format>({
    // The formats that we write too.
    {TP_NAMED(GL_R8), 1, 1, Normalised, GL_R8, "r8"},
    {TP_NAMED(GL_RG8), 2, 2, Normalised, GL_RG8, "rg8"},
    {TP_NAMED(GL_RGB8), 3, 4, Normalised, GL_RGBA8, "rgba8"},
    {TP_NAMED(GL_RGBA8), 4, 4, Normalised, GL_RGBA8, "rgba8"},
    {TP_NAMED(GL_R16), 1, 2, Normalised, GL_R16, "r16"},
    {TP_NAMED(GL_RG16), 2, 4, Normalised, GL_RG16, "rg16"},
    {TP_NAMED(GL_RGBA16), 4, 8, Normalised, GL_RGBA16, "rgba16"},
    {TP_NAMED(GL_RGB10_A2), 4, 4, Normalised, GL_RGB10_A2, "rgb10_a2"},
    {TP_NAMED(GL_SRGB8_ALPHA8), 4, 4, Srgb, GL_RGBA8, "rgba8"},
    {TP_NAMED(GL_R16F), 1, 2, Float, GL_R16F, "r16f"},
    {TP_NAMED(GL_RG16F), 2, 4, Float, GL_RG16F, "rg16f"},
    {TP_NAMED(GL_RGB16F), 3, 8, Float, GL_RGBA16F, "rgba16f"},
    {TP_NAMED(GL_RGBA16F), 4, 8, Float, GL_RGBA16F, "rgba16f"},
    {TP_NAMED(GL_R32F), 1, 4, Float, GL_R32F, "r32f"},
    {TP_NAMED(GL_RG32F), 2, 8, Float, GL_RG32F, "rg32f"},
    {TP_NAMED(GL_RGBA32F), 4, 16, Float, GL_RGBA32F, "rgba32f"},
    {TP_NAMED(GL_R11F_G11F_B10F), 3, 4, Float, GL_R11F_G11F_B10F, "r11f_g11f_b10f"},

    // The other formats of OpenGL 4.3 that a sampler2D reads.
    {TP_NAMED(GL_DEPTH_COMPONENT16), 1, 2, Depth},
    {TP_NAMED(GL_DEPTH_COMPONENT24), 1, 4, Depth},
    {TP_NAMED(GL_DEPTH_COMPONENT32), 1, 4, Depth},
    {TP_NAMED(GL_DEPTH_COMPONENT32F), 1, 4, Depth},
    {TP_NAMED(GL_DEPTH24_STENCIL8), 1, 4, Depth},
    {TP_NAMED(GL_DEPTH32F_STENCIL8), 1, 8, Depth},
    {TP_NAMED(GL_R8_SNORM), 1, 1, Signed},
    {TP_NAMED(GL_RG8_SNORM), 2, 2, Signed},
    {TP_NAMED(GL_RGB8_SNORM), 3, 4, Signed},
    {TP_NAMED(GL_RGBA8_SNORM), 4, 4, Signed},
    {TP_NAMED(GL_R16_SNORM), 1, 2, Signed},
    {TP_NAMED(GL_RG16_SNORM), 2, 4, Signed},
    {TP_NAMED(GL_RGB16_SNORM), 3, 8, Signed},
    {TP_NAMED(GL_RGBA16_SNORM), 4, 8, Signed},
    {TP_NAMED(GL_R3_G3_B2), 3, 1, Normalised},
    {TP_NAMED(GL_RGB4), 3, 2, Normalised},
    {TP_NAMED(GL_RGB5), 3, 2, Normalised},
    {TP_NAMED(GL_RGB565), 3, 2, Normalised},
    {TP_NAMED(GL_RGB10), 3, 4, Normalised},
    {TP_NAMED(GL_RGB12), 3, 8, Normalised},
    {TP_NAMED(GL_RGB16), 3, 8, Normalised},
    {TP_NAMED(GL_RGBA2), 4, 1, Normalised},
    {TP_NAMED(GL_RGBA4), 4, 2, Normalised},
    {TP_NAMED(GL_RGB5_A1), 4, 2, Normalised},
    {TP_NAMED(GL_RGBA12), 4, 8, Normalised},
    {TP_NAMED(GL_SRGB8), 3, 4, Srgb},
    {TP_NAMED(GL_RGB32F), 3, 16, Float},
    {TP_NAMED(GL_RGB9_E5), 3, 4, Float},
    {TP_NAMED(GL_COMPRESSED_RED_RGTC1), 1, 1, Normalised},
    {TP_NAMED(GL_COMPRESSED_SIGNED_RED_RGTC1), 1, 1, Signed},
    {TP_NAMED(GL_COMPRESSED_RG_RGTC2), 2, 1, Normalised},
    {TP_NAMED(GL_COMPRESSED_SIGNED_RG_RGTC2), 2, 1, Signed},
    {TP_NAMED(GL_COMPRESSED_RGBA_BPTC_UNORM), 4, 1, Normalised},
    {TP_NAMED(GL_COMPRESSED_SRGB_ALPHA_BPTC_UNORM), 4, 1, Srgb},
    {TP_NAMED(GL_COMPRESSED_RGB_BPTC_SIGNED_FLOAT), 3, 1, Float},
    {TP_NAMED(GL_COMPRESSED_RGB_BPTC_UNSIGNED_FLOAT), 3, 1, Float},
    {TP_NAMED(GL_COMPRESSED_RGB8_ETC2), 3, 1, Normalised},
    {TP_NAMED(GL_COMPRESSED_SRGB8_ETC2), 3, 1, Srgb},
    {TP_NAMED(GL_COMPRESSED_RGB8_PUNCHTHROUGH_ALPHA1_ETC2), 4, 1, Normalised},
    {TP_NAMED(GL_COMPRESSED_SRGB8_PUNCHTHROUGH_ALPHA1_ETC2), 4, 1, Srgb},
    {TP_NAMED(GL_COMPRESSED_RGBA8_ETC2_EAC), 4, 1, Normalised},
    {TP_NAMED(GL_COMPRESSED_SRGB8_ALPHA8_ETC2_EAC), 4, 1, Srgb},
    {TP_NAMED(GL_COMPRESSED_R11_EAC), 1, 1, Normalised},
    {TP_NAMED(GL_COMPRESSED_SIGNED_R11_EAC), 1, 1, Signed},
    {TP_NAMED(GL_COMPRESSED_RG11_EAC), 2, 1, Normalised},
    {TP_NAMED(GL_COMPRESSED_SIGNED_RG11_EAC), 2, 1, Signed},

    // From extensions.
    {0x83F0, "GL_COMPRESSED_RGB_S3TC_DXT1_EXT", 3, 1, Normalised},
    {0x83F1, "GL_COMPRESSED_RGBA_S3TC_DXT1_EXT", 4, 1, Normalised},
    {0x83F2, "GL_COMPRESSED_RGBA_S3TC_DXT3_EXT", 4, 1, Normalised},
    {0x83F3, "GL_COMPRESSED_RGBA_S3TC_DXT5_EXT", 4, 1, Normalised},
    {0x8C4C, "GL_COMPRESSED_SRGB_S3TC_DXT1_EXT", 3, 1, Srgb},
    {0x8C4D, "GL_COMPRESSED_SRGB_ALPHA_S3TC_DXT1_EXT", 4, 1, Srgb},
    {0x8C4E, "GL_COMPRESSED_SRGB_ALPHA_S3TC_DXT3_EXT", 4, 1, Srgb},
    {0x8C4F, "GL_COMPRESSED_SRGB_ALPHA_S3TC_DXT5_EXT", 4, 1, Srgb},
    {0x8FBD, "GL_SR8_EXT", 1, 1, Srgb},
    {0x8FBE, "GL_SRG8_EXT", 2, 2, Srgb},
    TP_ASTC(0, "4x4"),
    TP_ASTC(1, "5x4"),
    TP_ASTC(2, "5x5"),
    TP_ASTC(3, "6x5"),
    TP_ASTC(4, "6x6"),
    TP_ASTC(5, "8x5"),
    TP_ASTC(6, "8x6"),
    TP_ASTC(7, "8x8"),
    TP_ASTC(8, "10x5"),
    TP_ASTC(9, "10x6"),
    TP_ASTC(10, "10x8"),
    TP_ASTC(11, "10x10"),
    TP_ASTC(12, "12x10"),
    TP_ASTC(13, "12x12"),

    // From the compatibility profile. A sampler spreads these over all four channels.
    {0x803C, "GL_ALPHA8", 4, 1, Normalised},
    {0x803E, "GL_ALPHA16", 4, 2, Normalised},
    {0x8040, "GL_LUMINANCE8", 4, 1, Normalised},
    {0x8042, "GL_LUMINANCE16", 4, 2, Normalised},
    {0x8045, "GL_LUMINANCE8_ALPHA8", 4, 2, Normalised},
    {0x8048, "GL_LUMINANCE16_ALPHA16", 4, 4, Normalised},
    {0x804B, "GL_INTENSITY8", 4, 1, Normalised},
    {0x804D, "GL_INTENSITY16", 4, 2, Normalised},

    // These are here only to be refused by name.
    TP_INTEGERS(GL_R),
    TP_INTEGERS(GL_RG),
    TP_INTEGERS(GL_RGB),
    TP_INTEGERS(GL_RGBA),
    {TP_NAMED(GL_RGB10_A2UI), 0, 0, Integer},
    {TP_NAMED(GL_STENCIL_INDEX8), 0, 0, Integer},
    {TP_NAMED(GL_RED), 0, 0, Unsized},
    {TP_NAMED(GL_RG), 0, 0, Unsized},
    {TP_NAMED(GL_RGB), 0, 0, Unsized},
    {TP_NAMED(GL_RGBA), 0, 0, Unsized},
    {0x1906, "GL_ALPHA", 0, 0, Unsized},
    {0x1909, "GL_LUMINANCE", 0, 0, Unsized},
    {0x190A, "GL_LUMINANCE_ALPHA", 0, 0, Unsized},
    {0x8049, "GL_INTENSITY", 0, 0, Unsized},
});
// clang-format on

}  // namespace

std::optional<TextureTarget> find_target(uint32_t target) {
    if (target != GL_TEXTURE_2D && target != GL_TEXTURE_2D_ARRAY) return std::nullopt;
    return static_cast<TextureTarget>(target);
}

const char* target_name(TextureTarget target) {
    return target == TextureTarget::Plain2D ? "GL_TEXTURE_2D" : "GL_TEXTURE_2D_ARRAY";
}

const Format* find_format(FormatId id) {
    const auto found = std::ranges::find(kFormats, id, &Format::id);
    return found == kFormats.end() ? nullptr : &*found;
}

const Format& written_as(const Format& format, FormatId image) {
    static constexpr std::array<FormatId, 4> kImages{0, GL_RGBA8, GL_RGBA16F, GL_RGBA32F};
    static const auto kCopies = [] {
        std::array<std::remove_const_t<decltype(kFormats)>, kImages.size()> copies{};
        for (size_t i = 0; i < kImages.size(); ++i) {
            copies[i] = kFormats;
            for (Format& copy : copies[i]) {
                copy.image = kImages[i];
                copy.qualifier = i > 0 ? find_format(kImages[i])->qualifier : "";
            }
        }
        return copies;
    }();
    const Format* usual = find_format(format.id);
    if (usual->image == image) return *usual;
    return kCopies.at(std::ranges::find(kImages, image) - kImages.begin())[usual - kFormats.data()];
}

std::string format_name(FormatId id) {
    const Format* format = find_format(id);
    return format != nullptr ? format->name : fmt::format("{:#x}", id);
}

FormatId buffer_format(int words, bool floats) {
    if (floats) return words == 4 ? GL_RGBA32F : words == 2 ? GL_RGBA16F : GL_R32F;
    return words == 4 ? GL_RGBA32UI : words == 2 ? GL_RG32UI : GL_R32UI;
}

const Format& format_for(PixelOrder order, bool es) {
    return *find_format(order == PixelOrder::Red ? GL_R8 : es && pixel_bytes(order) == 3 ? GL_RGB8 : GL_RGBA8);
}

}  // namespace tp::gl
