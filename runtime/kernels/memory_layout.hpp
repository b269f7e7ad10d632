#pragma once

#include <string>
#include <vector>

#include "runtime/ir/program.hpp"

// Where a logical tensor's elements lie in memory. A quad is four consecutive elements there.
namespace tp::kernels {

struct Layout {
    /// Empty for plain row-major. Otherwise the axes from outermost to innermost, the last being padded to whole quads.
    /// Padding holds anything: kernels never let it reach a result.
    std::vector<int64_t> order;

    /// `axis` innermost and the others in order: for an image's channels, pixels that are rows of vec4s.
    static Layout packed(int rank, int axis);

    bool is_plain() const { return order.empty(); }
    bool operator==(const Layout&) const = default;
};

enum class Storage : uint8_t {
    /// A buffer of ours, which ends on a whole quad.
    Padded,
    /// A buffer that may be the host's, and ends on the tensor's last 32-bit word.
    Exact,
    /// A texture, for a float32 value of shape [height, width, 4].
    Texture,
};

/// How a texture is reached; shaders/library/texture.glsl does it.
struct TextureAccess {
    bool array = false;
    /// Elements are filtered from texels through a transform, and are not texels themselves.
    bool resampled = false;
    /// Depths become distances.
    bool distance = false;
    /// For a written texture: its image format, as GL numbers it and as GLSL spells it.
    uint32_t image_format = 0;
    std::string_view image_qualifier;

    bool operator==(const TextureAccess&) const = default;
};

/// How much of a tensor exists at a time.
enum class Span : uint8_t {
    Whole,
    /// A moving part of it, in a ring.
    Ring,
    /// The same, but the ring is to be empty between one part and the next, so that others can use its memory.
    Scratch,
};

struct Placement {
    Storage storage = Storage::Padded;
    Layout layout;
    TextureAccess texture;
    /// A constant of bytes whose values fit four bits, stored two to a byte.
    bool nibbles = false;
    Span span = Span::Whole;
};

/// True for the shape of an image whose rows do not lie together when it is plain: NCHW, and not NHWC.
inline bool is_planar(const Shape& shape) {
    return shape.size() == 4 && shape[1] <= shape[3];
}

/// The extents in memory order, with padding.
Shape stored_shape(const Shape& shape, const Layout& layout);
int64_t stored_bytes(const ir::Value& value, const Placement& placement);

/// An element's position in memory.
ir::Index locate(const ir::Coords& coords, const Shape& shape, const Layout& layout);

/// The coordinates of the element at a position in memory. Those of padding lie past the innermost axis's end.
ir::Coords element_at(const ir::Index& position, const Shape& shape, const Layout& layout);

/// The bytes of a constant as a Padded buffer holds them.
Bytes pack(const Array& values, const Placement& placement);

std::string to_string(const Layout& layout);

}  // namespace tp::kernels
