#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <string_view>

// What the planner knows of a device, as plain data.
namespace tp::kernels {

/// The defaults are what OpenGL 4.3 guarantees. Every plan keeps within its 8 storage blocks and 16 texture units.
struct Limits {
    int64_t block_bytes = 1 << 24;
    int64_t offset_alignment = 256;
    int64_t buffer_texels = 65536;
    int64_t workgroups = 65535;
    /// The GLSL extension that gives subgroup operations, if there is one.
    std::string_view subgroup_extension;
    /// The extension that gives arithmetic in float16, if there is one.
    std::string_view half_extension;
};

/// Bounds and costs from which each layer's register tile is chosen.
struct TileTuning {
    int workgroup = 0;
    int max_width = 0;
    int max_vec4s = 0;
    /// Pixels times quads.
    int max_area = 0;
    /// Tiles of pixels that neighbouring invocations take before moving on to the next output channels.
    int run = 1;

    bool operator==(const TileTuning&) const = default;
};

/// Who loads a product's weights: each invocation for itself, or its workgroup or subgroup for all.
enum class Sharing : uint8_t { None, Workgroup, Subgroup };

enum class UseWinograd : uint8_t { Never, WhereItPays, Always };

struct Tuning {
    /// Read tensors through buffer textures, where they fit, instead of storage blocks.
    bool texture_reads = false;
    /// Invocations that the device runs at once; fewer take as long.
    int64_t parallelism = 0;
    /// One vec4 load, in scalar multiply-adds.
    int load_cost = 0;

    /// Multiply-adds that one turn of a kernel's loop may be unrolled to.
    int step_size = 0;
    /// A layer of fewer multiply-adds gets half of that and half of a tile's area, and compiles in half the time.
    int64_t large_layer = 0;
    TileTuning dense;
    /// For matrix products and 1x1 convolutions.
    TileTuning matrix;
    TileTuning depthwise;
    Sharing sharing = Sharing::None;
    /// Products of float16 operands are taken in float16, and only summed in float32.
    bool half_products = false;
    UseWinograd winograd = UseWinograd::Never;
    /// A deep product with fewer quads than this in its result is summed in parts.
    int64_t split_below = 0;
    /// Lets those parts take more memory than the model's largest product does.
    bool split_freely = false;

    int map_workgroup = 0;
    int map_vec4s = 0;

    int reduce_workgroup = 0;
    /// A reduction longer than this, with too few results to fill the device, is split into chunks.
    int64_t reduce_serial = 0;
    int64_t reduce_chunk = 0;

    /// The fewest invocations that a time budget cuts a pass into, and what a dispatch costs however small it is.
    int64_t slice_items = 0;
    /// The share of frames that get timestamps, once predictions hold.
    double timed_share = 1;
    double dispatch_ns = 0;
    /// Cautious rates, from which a pass's cost is guessed until it has been timed.
    double multiply_adds_per_ns = 0;
    double bytes_per_ns = 0;

    bool operator==(const Tuning&) const = default;
};

Tuning software_tuning();
Tuning hardware_tuning();

/// What the autotuner chose: the name of a variant for the key of each layer.
using Choices = std::map<std::string, std::string, std::less<>>;

struct Device {
    Limits limits;
    Tuning tuning;
    /// May be null.
    std::shared_ptr<const Choices> choices;
};

/// llvmpipe in Mesa 22 ends an invocation's loops silently after 65,535 turns in all. No plan comes near that.
constexpr int64_t kMaxLoopSteps = 16384;

}  // namespace tp::kernels
