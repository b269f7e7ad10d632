#pragma once

#include <glad/gl.h>

#include <filesystem>
#include <optional>

#include "editor/toolkit/running/session.hpp"

// Picture files as tensors and back. The plugin's texture bindings do the converting, so the numbers are those that a
// game would get. A picture's first row is its top.
namespace tp::toolkit {

/// Converts by the model's stored conventions. Without one, floats run from 0 to 1 and uint8 from 0 to 255, one channel
/// is luma, and a size that does not fit is refused.
class Pictures {
public:
    Pictures(const Device& device, const Model& model);

    /// A PNG or JPEG as a value for `input`.
    Array read(const std::filesystem::path& path, const Tensor& input);

    /// A PNG, if the output has a convention or looks like one picture; in that case its floats run to 255 if their
    /// mean is above 2. A convention's fit undoes that of the first picture that was read.
    std::optional<Bytes> encode_png(const Array& array, const std::string& output) const;

private:
    Array convert(const Array& pixels, const Tensor& input);

    const Device& device_;
    const Model& model_;
    GladGLContext gl_{};
    /// The first picture's width and height, over those of its tensor.
    std::optional<std::pair<double, double>> zoom_;
};

}  // namespace tp::toolkit
