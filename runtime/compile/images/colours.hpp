#pragma once

#include "runtime/compile/request.hpp"

// Image conventions as float32 expressions. A colour is red, green, blue and alpha.
namespace tp::compile {

using Colour = std::vector<ir::Expr>;

/// From what sampling gave to the model's colour space, and from there to the numbers that the texture stores.
Colour to_model_colour(Colour sampled, const TextureSpec& spec);
Colour to_stored_colour(Colour colour, const TextureSpec& spec);

/// Between a colour and `count` channels of a tensor: order or luma, scale, mean and deviation.
std::vector<ir::Expr> to_channels(Colour colour, const ImageConvention& convention, int64_t count);
Colour from_channels(std::vector<ir::Expr> channels, const ImageConvention& convention);

/// The chroma of `source` with the luma and alpha of `grey`.
Colour with_luma(const Colour& source, Colour grey);

}  // namespace tp::compile
