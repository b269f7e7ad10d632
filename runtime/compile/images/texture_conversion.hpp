#pragma once

#include <array>

#include "runtime/compile/plan.hpp"

// Conversions between tensors and textures. A texture is a float32 value of shape [height, width, 4], or for a batch
// [rows, height, width, 4]. So conversions are ordinary maps, and fuse into their neighbours.
namespace tp::compile {

/// The axes of a tensor that hold an image's channels, rows and columns.
struct ImageAxes {
    int channel = 0;
    int y = 0;
    int x = 0;

    /// Refuses a tensor that is not one image, or for such a texture a batch of them, with a fixed number of channels.
    /// A negative extent in `shape` is free.
    ImageAxes(const std::string& name, const Shape& shape, const TextureSpec& spec);
};

struct Extent {
    int64_t width = 0;
    int64_t height = 0;
};

/// Maps the point (u, v) of a tensor to the point (m0 u + m1 v + m2, m3 u + m4 v + m5) of a picture. Coordinates run
/// from 0 to 1 in both.
using Transform = std::array<float, 6>;

/// The transform that fits a picture of one size to a tensor of another.
Transform fit_transform(Fit fit, Extent tensor, Extent picture);

/// Whether elements are filtered from the picture, and do not match its texels one for one.
constexpr bool resamples(Fit fit) {
    return fit != Fit::Exact && fit != Fit::Pad;
}

/// Refuses sizes that the fit cannot match.
void require_fit(const std::string& name, Fit fit, Extent tensor, Extent picture);

/// Builds the tensor that the textures feed. It adds an input to the program for each texture, in order.
ir::Value from_textures(ir::Builder& builder, const std::string& name, ElementType type, const ir::Sizes& shape,
                        const Textures& textures);

/// Builds the texels that the tensor is written as. It adds an input to the program if there is a source texture.
/// `picture` is the height and the width of the texture.
ir::Value to_texture(ir::Builder& builder, const std::string& name, const ir::Value& tensor, const Textures& textures,
                     const ir::Sizes& picture);

}  // namespace tp::compile
