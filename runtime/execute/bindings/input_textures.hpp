#pragma once

#include "runtime/execute/bindings/binding.hpp"
#include "runtime/execute/context.hpp"

// The rules for the textures that feed an input: what shape they give it, how they share its channels, and where in
// them it looks. `name` is the input's, for messages.
namespace tp::execute {

/// The shape that an input takes from a texture. Its free width and height follow the picture, unless the picture is
/// resampled and the host has set them. `present` is the shape that the input has now, and unless it `is_known` it has
/// free extents.
Shape shape_from_texture(const Tensor& input, const Shape& present, bool is_known, const TextureBinding& texture);

/// Refuses a texture that does not feed 1 to 4 of the input's channels.
void require_channels(const std::string& name, const Shape& shape, const compile::TextureSpec& spec);

/// Adds a texture to those of an input, in place of any that feed one of the same channels.
void add_input_texture(std::vector<TextureBinding>& textures, const Shape& shape, const TextureBinding& texture);

/// Refuses a transform for an input that takes none, or in a buffer that does not hold it. A batch's transforms
/// are `matrices` if they are in host memory.
void require_transform(Context& context, const std::string& name, const Binding& binding,
                       const InputTransform& transform, const float* matrices);

/// The matrix that takes the input's (u, v) to texel coordinates in its first texture.
compile::Transform input_mapping(const std::string& name, const Shape& shape, const Binding& binding);

}  // namespace tp::execute
