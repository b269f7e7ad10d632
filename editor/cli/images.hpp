#pragma once

#include <filesystem>
#include <optional>

#include "runtime/model/model.hpp"

// Pictures as tensors and back. Rows run from the top.
namespace tp::cli {

/// A PNG or JPEG as a value for `input`, whose shape decides between NCHW and NHWC, and between luma, RGB and RGBA.
/// Floats run from 0 to 1, uint8 from 0 to 255. Nothing is resized: a size that does not fit is refused.
Array read_image(const std::filesystem::path& path, const Tensor& input);

/// A PNG, if the array looks like one picture. Floats are taken to run from 0 to 1, or to 255 if their mean is above 2.
std::optional<Bytes> encode_png(const Array& array);

}  // namespace tp::cli
