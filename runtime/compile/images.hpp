#pragma once

#include "runtime/compile/plan.hpp"

// Between tensors and textures. A texture is a float32 value of shape [height, width, 4], so conversions are ordinary
// maps, and fuse into their neighbours.
namespace tp::compile {

/// Which axes of a tensor are an image's.
struct ImageAxes {
    int channel = 0;
    int y = 0;
    int x = 0;

    /// Refuses a tensor that is not one image of 1 to 4 channels. Extents below zero are free, and may be anything.
    ImageAxes(const std::string& name, const Shape& shape, TensorLayout layout);
};

ir::Value from_texture(ir::Builder& builder, const std::string& name, const Port& tensor, const TextureSpec& texture);
ir::Value to_texture(ir::Builder& builder, const std::string& name, const ir::Value& tensor,
                     const TextureSpec& texture);

}  // namespace tp::compile
