#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <string_view>

// What the planner knows about a device. It is all plain data, so planning needs no OpenGL context.
namespace tp::kernels {

/// What a device allows. The defaults are what OpenGL 4.3 guarantees. The numbers of bindings are not listed, because
/// every plan keeps within the guaranteed 8 storage blocks and 16 texture units.
struct Limits {
    int64_t block_bytes = 1 << 24;
    int64_t offset_alignment = 256;
    int64_t buffer_texels = 65536;
    int64_t workgroups = 65535;
    /// The GLSL extension that gives subgroup operations, if there is one.
    std::string_view subgroup_extension;
    /// The GLSL extension that gives float16 arithmetic, if there is one.
    std::string_view half_extension;
};

/// The bounds within which a layer's register tile is chosen. A tile is some pixels wide and some vec4s of channels
/// deep.
struct TileTuning {
    int workgroup = 0;
    int max_width = 0;
    int max_vec4s = 0;
    /// The bound on a tile's width times its depth in vec4s.
    int max_area = 0;
    /// How many tiles neighbouring invocations cover before the next invocations move on to other output channels.
    int run = 1;

    bool operator==(const TileTuning&) const = default;
};

/// Whether each invocation loads a product's weights for itself, or shares the loads with its workgroup or subgroup.
enum class Sharing : uint8_t { None, Workgroup, Subgroup };

enum class UseWinograd : uint8_t { Never, WhereItPays, Always };

/// A device profile: the figures from which kernels, tiles and workgroup sizes are chosen.
struct Tuning {
    /// Whether to read tensors through buffer textures, where they fit, instead of storage blocks.
    bool texture_reads = false;
    /// How many invocations the device runs at once. A dispatch of fewer takes just as long.
    int64_t parallelism = 0;
    /// The cost of loading one vec4, in scalar multiply-adds.
    int load_cost = 0;

    /// The most multiply-adds that one step of a kernel's loop may be unrolled to.
    int step_size = 0;
    /// A layer with fewer multiply-adds than this gets half the step size and half the tile area, so it compiles
    /// faster.
    int64_t large_layer = 0;
    TileTuning dense;
    /// The tiles of matrix products and 1x1 convolutions.
    TileTuning matrix;
    TileTuning depthwise;
    Sharing sharing = Sharing::None;
    /// Whether to multiply float16 operands in float16. The running sums stay in float32.
    bool half_products = false;
    UseWinograd winograd = UseWinograd::Never;
    /// A product with a long sum and fewer result vec4s than this is summed in parts, which run in parallel.
    int64_t split_below = 0;
    /// Whether those partial sums may take more memory than the model's largest product does.
    bool split_freely = false;

    int map_workgroup = 0;
    /// How many vec4s each invocation of the map kernel computes.
    int map_vec4s = 0;

    int reduce_workgroup = 0;
    /// A reduction that is longer than `reduce_serial`, and has too few results to fill the device, is split into
    /// chunks of `reduce_chunk` elements.
    int64_t reduce_serial = 0;
    int64_t reduce_chunk = 0;

    /// The fewest invocations in a slice, when a time budget cuts a pass into slices.
    int64_t slice_items = 0;
    /// The share of frames that are timed with timestamps, once the predicted costs have proved right.
    double timed_share = 1;
    /// What a dispatch costs, however small it is.
    double dispatch_ns = 0;
    /// Cautious rates, from which a pass's cost is estimated until the pass has been timed.
    double multiply_adds_per_ns = 0;
    double bytes_per_ns = 0;

    bool operator==(const Tuning&) const = default;
};

/// Returns the profile of drivers that run shaders on the CPU.
Tuning software_tuning();
/// Returns the profile of GPUs.
Tuning hardware_tuning();

/// The tuner's choices: a map from each layer's key to the name of a variant.
using Choices = std::map<std::string, std::string, std::less<>>;

struct Device {
    Limits limits;
    Tuning tuning;
    /// Null if the model has not been tuned for this device.
    std::shared_ptr<const Choices> choices;
};

/// The most steps that a kernel's loop is given. llvmpipe in Mesa 22 silently ends an invocation's loops after 65,535
/// steps in all, so this keeps well below that.
constexpr int64_t kMaxLoopSteps = 16384;

}  // namespace tp::kernels
