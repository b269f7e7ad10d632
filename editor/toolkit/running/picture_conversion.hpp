#pragma once

#include <glad/gl.h>

#include <filesystem>
#include <map>
#include <optional>

#include "editor/toolkit/files/data_files.hpp"
#include "editor/toolkit/running/session.hpp"

// Converts picture files to tensors and back. The plugin's texture bindings do the work, so the numbers are the same as
// a game would get. A picture's first row is its top.
namespace tp::toolkit {

/// Converts pictures by the model's stored image conventions. For a tensor with no convention, floats run from 0 to 1
/// and uint8 from 0 to 255, a single channel is luma, and a picture of the wrong size is refused.
class Pictures {
public:
    Pictures(const Device& device, const Model& model);

    /// Reads a picture file as a value for `input`.
    Array read(const std::filesystem::path& path, const Tensor& input, const Warn& warn = ignore_warning);

    /// Encodes an output as a PNG file, if it has an image convention or looks like one picture. With no convention,
    /// its floats are taken to run to 255 if their mean is above 2. If the convention resizes, it undoes the resizing
    /// of the first picture that was read.
    std::optional<Bytes> encode_png(const Array& array, const std::string& output) const;

    /// A picture that was read, and how its input maps onto it, as tp_instance_get_mapping() says.
    struct Original {
        Array pixels;
        std::array<float, 6> mapping{};
    };
    /// Returns the last picture that was read for an input, or null if there is none.
    const Original* original(const std::string& input) const;

private:
    Array convert(const Array& pixels, const Tensor& input);

    const Device& device_;
    const Model& model_;
    GladGLContext gl_{};
    std::map<std::string, Original> originals_;
    /// The width and height of the first picture that was read, divided by those of its tensor.
    std::optional<std::pair<double, double>> zoom_;
};

}  // namespace tp::toolkit
