#pragma once

#include <string>
#include <vector>

#include "runtime/ir/program.hpp"

// Describes where a tensor's elements lie in memory. A vec4 is four consecutive elements there, whatever their type.
namespace tp::kernels {

using ir::Size;
using ir::Sizes;

struct Layout {
    /// The axes from outermost to innermost, or empty for the plain row-major layout. If it is given, the innermost
    /// axis is padded to a multiple of four. The padding may hold any value, so kernels never let it affect a result.
    std::vector<int64_t> order;

    /// Returns the layout with `axis` innermost and the others in order. For an image's channel axis, this is NHWC.
    static Layout packed(int rank, int axis);

    bool is_plain() const { return order.empty(); }
    bool operator==(const Layout&) const = default;
};

enum class Storage : uint8_t {
    /// A buffer that Tensorpass owns, padded to a whole number of vec4s.
    Padded,
    /// A buffer that may be the host's, and so may end at the tensor's last 32-bit word.
    Exact,
    /// A texture, which holds a float32 value of shape [height, width, 4], or for a batch [rows, height, width, 4].
    Texture,
};

/// How a kernel reads or writes a texture. The GLSL is in shaders/library/texture.glsl.
struct TextureAccess {
    bool array = false;
    /// Each element is interpolated from texels at a transformed position, instead of being one texel.
    bool resampled = false;
    /// A resampled element is the mean of the texels that it covers.
    bool area = false;
    /// How the texture's numbers become a colour: as they are, from depths to distances, or from planes of Y, U and V.
    /// The shader library has the same numbers.
    enum class Decoding : uint8_t { None, Distance, Yuv } decoding = Decoding::None;
    /// It feeds a batch, whose rows read the layers of an array in turn, or each have a transform, or both.
    bool batch = false;
    bool row_transforms = false;
    /// The image format of a texture that is written, as an OpenGL enum and as a GLSL layout qualifier.
    uint32_t image_format = 0;
    std::string_view image_qualifier;

    bool operator==(const TextureAccess&) const = default;
};

/// How much of a tensor is in memory at a time.
enum class Span : uint8_t {
    Whole,
    /// Only a moving part of the tensor exists, in a ring buffer.
    Ring,
    /// Like Ring, but nothing is kept from one part to the next, so other tensors can use the memory in between.
    Scratch,
};

/// Where and how one value is stored.
struct Placement {
    Storage storage = Storage::Padded;
    Layout layout;
    TextureAccess texture;
    /// True for a constant of 8-bit type whose values fit in four bits, and are stored two to a byte.
    bool nibbles = false;
    Span span = Span::Whole;
};

/// Returns true if the shape looks like an NCHW image rather than an NHWC one. In the plain layout, such an image's
/// channels are separate planes, so one row of pixels is not contiguous.
inline bool is_planar(const Sizes& shape) {
    return shape.size() == 4 && shape[1].typical() <= shape[3].typical();
}

/// Returns the extents in memory order, including the padding.
Sizes stored_shape(const Sizes& shape, const Layout& layout);
Size stored_bytes(const ir::Value& value, const Placement& placement);

/// The bytes to set aside for a size that may change. They are never 0.
int64_t room_for(const Size& bytes);

/// The most that stored_bytes() can be. A tensor that may be empty still takes a vec4, since GL binds no empty range.
int64_t bytes_to_bind(const ir::Value& value, const Placement& placement);

/// Returns the position in memory, counted in elements, of the element at `coords`.
ir::Index locate(const ir::Coords& coords, const Sizes& shape, const Layout& layout);

/// The inverse of locate(). For a position in the padding, the innermost coordinate lies past the end of its axis.
ir::Coords element_at(const ir::Index& position, const Sizes& shape, const Layout& layout);

/// Returns a constant's bytes, laid out and padded as a Storage::Padded buffer holds them.
Bytes pack(const Array& values, const Placement& placement);

std::string to_string(const Layout& layout);

}  // namespace tp::kernels
