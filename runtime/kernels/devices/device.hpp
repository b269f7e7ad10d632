#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <string_view>

// What the planner knows about a device. It is all plain data, so planning needs no OpenGL context.
namespace tp::kernels {

/// What a device allows. The defaults are what OpenGL 4.3 guarantees. No plan uses more than the 16 texture units that
/// every device has, or more storage blocks, invocations or shared memory than the defaults.
struct Limits {
    int64_t block_bytes = 1 << 24;
    int64_t offset_alignment = 256;
    /// This is 0 if the device has no buffer textures.
    int64_t buffer_texels = 65536;
    int64_t workgroups = 65535;
    /// Whether the driver has KHR_shader_subgroup, with shuffles.
    bool subgroups = false;
    /// The lanes that readInvocationARB() reaches, or 0 if that is not known, and whether it is one instruction.
    int broadcast_lanes = 0;
    bool quick_broadcasts = false;
    /// What one shader may have.
    int storage_blocks = 8;
    int invocations = 1024;
    int shared_bytes = 32768;
    /// Whether shaders are in GLSL ES, which has no float64, and whether they have `precise` and fma().
    bool es = false;
    bool has_precise = true;

    /// The most tensors that a pass may read, since its result takes a storage block too.
    size_t operands() const { return static_cast<size_t>(storage_blocks) - 1; }
    /// Whether there is room for the kernels that stage their operands in shared memory.
    bool has_large_workgroups() const { return invocations >= 256 && shared_bytes >= 32768; }
};

/// What OpenGL ES 3.1 guarantees.
inline constexpr Limits kEsLimits{.block_bytes = 1 << 27,
                                  .buffer_texels = 0,
                                  .storage_blocks = 4,
                                  .invocations = 128,
                                  .shared_bytes = 16384,
                                  .es = true,
                                  .has_precise = false};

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

enum class UseWinograd : uint8_t { Never, WhereItPays, Always };

/// A device profile: the figures from which kernels, tiles and workgroup sizes are chosen. profiles.cpp gives the
/// evidence for each value. A team is a set of invocations of one workgroup that share an item.
struct Tuning {
    std::string_view name;

    /// Whether to read tensors through buffer textures, where they fit, instead of storage blocks.
    bool texture_reads = false;
    /// Whether to keep the compiler from seeing how long a kernel's loop is, so that it cannot unroll the loop.
    bool hides_loop_counts = false;
    /// Whether a tile is stored in a loop over its vec4s of channels. Stores take llvmpipe half of its time to compile.
    bool rolls_stores = false;
    /// How many invocations the device runs at once. A dispatch of fewer takes just as long.
    int64_t parallelism = 0;
    /// The cost of loading one vec4, in scalar multiply-adds.
    int load_cost = 0;

    /// The most multiply-adds that one step of a kernel's loop may be unrolled to.
    int step_size = 0;
    /// The most input pixels that one step of a dense convolution loads for several taps.
    int longest_row = INT32_MAX;
    /// A layer with fewer multiply-adds than this gets half the step size and half the tile area, so it compiles
    /// faster.
    int64_t large_layer = 0;
    TileTuning dense;
    /// The tiles of matrix products and 1x1 convolutions.
    TileTuning matrix;
    TileTuning depthwise;
    /// The tiles of a layer in which each lane loads a part of the weights, and broadcasts it to the others. They are
    /// used only if a broadcast reaches exactly one workgroup.
    TileTuning broadcast;
    /// The cost of a quick broadcast of one vec4, in scalar multiply-adds.
    int broadcast_cost = 0;
    /// Whether to use those tiles even if broadcasts are not known to be quick.
    bool slow_broadcasts = false;
    /// Whether the weights of dense layers are stored with the summed axis innermost, as teams read them best.
    bool weights_by_depth = false;
    /// Whether a team may share the sum of a product that has too few register tiles to fill the device.
    bool splits_sums = false;
    /// The most vec4s of sums that an invocation holds in a product whose operands are tiled in shared memory. With 0,
    /// products use register tiles alone.
    int block_area = 0;
    UseWinograd winograd = UseWinograd::Never;
    /// Whether attention runs in one kernel that stores no scores.
    bool fuses_attention = false;
    /// A chain of small dense layers runs in one kernel if it has at most this many rows.
    int64_t mlp_rows = 0;
    /// A recurrent cell runs in one kernel if a time step of its whole batch has at most this many multiply-adds.
    int64_t recurrent_step = 0;

    int map_workgroup = 0;
    /// How many vec4s each invocation of the map kernel computes.
    int map_vec4s = 0;

    /// The size of a workgroup whose invocations cooperate. It is a power of two, from 8 to 256.
    int team_workgroup = 0;
    /// Whether teams share reductions and scans. If not, each invocation has rows of its own.
    bool shares_rows = false;
    /// Whether teams exchange the totals of reductions by subgroup shuffles, as far as those reach.
    bool subgroup_totals = false;
    /// The size of a workgroup in which each invocation has rows of its own.
    int reduce_workgroup = 0;
    /// A row that is longer than `reduce_serial`, and is one of few, is split into chunks of at least `reduce_chunk`.
    int64_t reduce_serial = 0;
    int64_t reduce_chunk = 0;

    /// The fewest invocations in a slice, when a time budget cuts a pass into slices.
    int64_t slice_items = 0;
    /// A pass whose items the GPU decides gets an indirect dispatch if it could have this many invocations. A smaller
    /// one is quicker to dispatch whole, with invocations that stop at once, than to give a pass that sizes it.
    int64_t indirect_invocations = 0;
    /// The share of frames that are timed with timestamps, once the predicted costs have proved right.
    double timed_share = 1;
    /// What a dispatch costs, however small it is.
    double dispatch_ns = 0;
    /// Cautious rates, from which a pass's cost is estimated until the pass has been timed.
    double multiply_adds_per_ns = 0;
    double bytes_per_ns = 0;

    bool operator==(const Tuning&) const = default;
};

/// The kinds of device that have a profile. Unknown is any other hardware GPU.
enum class Profile : uint8_t { Software, Unknown, Amd, Intel, Nvidia, Mobile };

inline constexpr std::array kProfiles{Profile::Software, Profile::Unknown, Profile::Amd,
                                      Profile::Intel,    Profile::Nvidia,  Profile::Mobile};

/// Returns a profile, less whatever a device with these limits could not run.
Tuning tuning_of(Profile profile, const Limits& limits = {});

/// Changes a tuning for SwiftShader, which is slow to compile long shaders.
void keep_shaders_short(Tuning& tuning);

/// Picks the profile of a hardware GPU by the names that its driver gives for the vendor and the renderer. An unknown
/// GPU under OpenGL ES is taken for a mobile one.
Profile hardware_profile(std::string_view vendor, std::string_view renderer, bool es = false);

/// The tuner's choices: a map from each layer's key to the name of a variant.
using Choices = std::map<std::string, std::string, std::less<>>;

struct Device {
    Limits limits;
    Tuning tuning;
    /// Null if the model has not been tuned for this device.
    std::shared_ptr<const Choices> choices;

    bool can_broadcast() const {
        return limits.broadcast_lanes > 0 && limits.broadcast_lanes == tuning.broadcast.workgroup &&
               (limits.quick_broadcasts || tuning.slow_broadcasts);
    }
};

/// The most steps that a kernel's loop is given. llvmpipe in Mesa 22 silently ends an invocation's loops after 65,535
/// steps in all, so this keeps well below that.
constexpr int64_t kMaxLoopSteps = 16384;

}  // namespace tp::kernels
