#pragma once

#include "runtime/compile/request.hpp"

// The arithmetic of image conventions, as float32 expressions.
namespace tp::compile {

/// Red, green, blue and alpha.
using Colour = std::vector<ir::Expr>;

/// Converts what sampling a texture gave to the model's colour space.
Colour to_model_colour(Colour sampled, const TextureSpec& spec);

/// Converts from the model's colour space to the numbers that a texture stores.
Colour to_stored_colour(Colour colour, const TextureSpec& spec);

/// Converts a colour to `count` channels of a tensor. It applies the channel order or takes the luma, and then applies
/// the scale, mean and deviation.
std::vector<ir::Expr> to_channels(Colour colour, const ImageConvention& convention, int64_t count);

/// The reverse of to_channels(). A single channel becomes grey, and a missing alpha becomes 1.
Colour from_channels(std::vector<ir::Expr> channels, const ImageConvention& convention);

/// Combines the chroma of `source` with the luma and alpha of `grey`.
Colour with_luma(const Colour& source, Colour grey);

}  // namespace tp::compile
