#pragma once

#include <optional>
#include <string>
#include <vector>

#include "runtime/kernels/device.hpp"
#include "runtime/ops/lower.hpp"

// All that a plan depends on, besides the model.
namespace tp::compile {

/// Each optimisation's off switch.
struct Options {
    bool fold = true;
    bool fuse = true;
    bool pack_channels = true;
    bool tiled_kernels = true;
    bool alias = true;
    /// Intermediates to keep; they become outputs after the model's own.
    std::vector<TensorIndex> pinned;

    bool operator==(const Options&) const = default;
};

/// A tensor that is read from or written to an RGBA8 texture.
struct TextureSpec {
    int64_t width = 0;
    int64_t height = 0;
    TensorLayout layout = TensorLayout::Unspecified;

    bool operator==(const TextureSpec&) const = default;
};

struct InputRequest {
    ops::InputSpec tensor;
    std::optional<TextureSpec> texture;
};

struct Request {
    std::vector<InputRequest> inputs;
    /// One for each of the model's outputs.
    std::vector<std::optional<TextureSpec>> output_textures;
    Options options;
    kernels::Device device;
};

}  // namespace tp::compile
