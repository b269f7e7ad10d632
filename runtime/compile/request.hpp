#pragma once

#include <optional>
#include <string>
#include <vector>

#include <bitset>
#include "runtime/compile/capacities.hpp"
#include "runtime/kernels/devices/device.hpp"
#include "runtime/kernels/memory_layout.hpp"
#include "runtime/ops/lower.hpp"

// A request holds all that a plan depends on, besides the model.
namespace tp::compile {

/// The choices that the host can make. Each optimisation has a switch that turns it off.
struct Options {
    bool fold = true;
    bool fuse = true;
    bool pack_channels = true;
    bool tiled_kernels = true;
    bool alias = true;
    bool winograd = true;
    /// Intermediates to keep for inspection. They become outputs, after the model's own.
    std::vector<TensorIndex> pinned;
    /// If this is not empty, every layer uses this variant of the kernels, whatever the tuner chose.
    std::string variant;
    /// The most bytes that the arenas may take, or 0 for no limit.
    int64_t memory_limit = 0;

    bool operator==(const Options&) const = default;
};

/// What sampling a texture gives.
enum class Texels : uint8_t {
    Srgb,
    Linear,
    /// Linear, decoded by the sampler from an sRGB format.
    Decoded,
    Depth,
};

/// A texture that feeds an input, takes an output, or lends an output its alpha or colour.
struct TextureSpec {
    ImageConvention convention;
    kernels::TextureAccess access;
    Texels texels = Texels::Srgb;
    int components = 4;
    /// The format cannot hold values outside 0..1.
    bool normalised = true;
    /// For an input, the range of the tensor's channels that the texture feeds. A count of 0 means all the rest.
    int first_channel = 0;
    int channel_count = 0;
    /// For an output, the size of the picture.
    int width = 0;
    int height = 0;
    /// For an output, whether its alpha is copied from the source texture.
    bool keep_alpha = false;

    bool operator==(const TextureSpec&) const = default;
};

/// The textures of one port, or none if it is a buffer. An output has the texture that it is written to, and may have a
/// second, the source, which supplies alpha or chroma.
using Textures = std::vector<TextureSpec>;

/// A tensor that earlier segments left for a later one.
struct Received {
    /// A constant's values are folded into the plan. A known tensor's are used only where they decide a shape.
    enum class Kind : uint8_t { OnGpu, Known, Constant };

    TensorIndex tensor = 0;
    ElementType type = ElementType::Undefined;
    Kind kind = Kind::OnGpu;
    /// The axes whose extents may differ in other runs, and the known elements whose values may not.
    std::bitset<kMaxRank> free_axes;
    std::bitset<ir::ShapeValues::kMostElements> fixed_elements;

    bool operator==(const Received&) const = default;
};

struct InputRequest {
    ops::InputSpec tensor;
    Textures textures;
    /// The capacity that the host has reserved along each axis, or 0. It may be empty.
    Shape reserved;
    /// For state that a plan may update in place, the output that becomes it.
    std::optional<size_t> updated_into;
    /// The GPU decides how many of its rows a run has. Such inputs whose first axes have one name share the number.
    bool counted = false;
};

struct Request {
    std::vector<InputRequest> inputs;
    /// The textures of each output. Outputs past the end of this list are buffers.
    std::vector<Textures> output_textures;
    Options options;
    kernels::Device device;
    /// If this is set, runs compute only so many rows of the batch.
    std::optional<int64_t> rows;
    ops::Start start;
    /// If the segment resumes a run, this says which tensor each input is. Otherwise the inputs are the model's own.
    std::vector<Received> received;
    /// The capacities of the plan that this one is to replace. A size that fits keeps its capacity, and the others
    /// grow.
    Capacities earlier;
};

/// The number of rows in a full batch, which is the first extent of the first input.
int64_t full_batch(const Request& request);

/// The number that a request has for a symbol, or 0 for a value that it lacks.
int64_t length_of(const Request& request, const Source& source);

}  // namespace tp::compile
