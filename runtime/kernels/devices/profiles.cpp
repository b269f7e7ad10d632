// The device profiles. The software profile was timed. No hardware profile has been: their values come from the
// vendors' descriptions of their chips, and from the registers, spills and occupancy that `./run test drivers` reports.
#include <algorithm>
#include <utility>

#include "runtime/kernels/devices/device.hpp"

namespace tp::kernels {
namespace {

// These were measured on llvmpipe (Mesa 22.3, AVX2 code on two AMD EPYC cores). For its 8 lanes, a buffer texture fetch
// takes 5 ns, a storage block load 20 ns, a store 13 ns, and starting an invocation 16 ns. Loads are so costly that
// large tiles win, even though they spill out of the registers. Shared memory is as slow as a storage block, so
// invocations cooperate only where that saves dispatches.
constexpr Tuning kSoftware{
    .name = "software",
    .texture_reads = true,
    .rolls_stores = true,
    .parallelism = 16,
    .load_cost = 28,

    .step_size = 4096,
    .large_layer = 50'000'000,
    .dense = {.workgroup = 8, .max_width = 16, .max_vec4s = 4, .max_area = 64, .run = 8},
    .matrix = {.workgroup = 8, .max_width = 16, .max_vec4s = 4, .max_area = 64, .run = 1},
    .depthwise = {.workgroup = 32, .max_width = 16, .max_vec4s = 1, .max_area = 16, .run = 1},
    // On Mesa 26 a broadcast is one instruction. Small tiles then win, since their loops fit the
    // processor's cache of decoded instructions: models gain a quarter on Zen 3, and up to a tenth on Zen 5.
    .broadcast = {.workgroup = 8, .max_width = 8, .max_vec4s = 4, .max_area = 32, .run = 8},
    .broadcast_cost = 2,
    .winograd = UseWinograd::WhereItPays,
    .mlp_rows = 8,
    .recurrent_step = 1 << 19,
    .map_workgroup = 32,
    .map_vec4s = 8,
    .team_workgroup = 8,  // One vector of lanes, whose barriers cost next to nothing.
    .reduce_workgroup = 16,
    .reduce_serial = 2048,
    .reduce_chunk = 256,
    .slice_items = 64,
    .indirect_invocations = 2048,
    .timed_share = 0.125,  // Each timestamp wakes the rasteriser's threads.
    .dispatch_ns = 30000,
    .multiply_adds_per_ns = 10,
    .bytes_per_ns = 2};

// What all hardware GPUs start from. It compiles without a spill on each of the four compilers that are checked.
constexpr Tuning kUnknown{
    .name = "unknown",
    // Given a literal count, AMD's LLVM compiler unrolls a loop, hoists its loads, and spills.
    .hides_loop_counts = true,
    // A mid-range card has about 32 compute units, and each needs some 512 invocations to hide its latencies.
    .parallelism = 16384,
    // A compute unit loads about 32 bytes from its cache in the time of 16 multiply-adds for each lane of four.
    .load_cost = 8,

    // Register tiles have at most 32 sums. They serve layers with few channels, or few rows.
    .step_size = 512,
    // Each pixel takes masks in a Radeon's scalar registers, which spill from 11 pixels on.
    .longest_row = 10,
    .dense = {.workgroup = 64, .max_width = 4, .max_vec4s = 2, .max_area = 8},
    .matrix = {.workgroup = 64, .max_width = 8, .max_vec4s = 2, .max_area = 8},
    .depthwise = {.workgroup = 64, .max_width = 4, .max_vec4s = 1, .max_area = 4},
    .weights_by_depth = true,
    .splits_sums = true,
    .block_area = 8,
    // Winograd's method saves arithmetic at the cost of memory traffic and dispatches, so it is left to the tuner.
    .winograd = UseWinograd::Never,
    .fuses_attention = true,
    .mlp_rows = INT64_MAX,
    // Past this, a product that shares its weights among the batch wins back the cost of its dispatches.
    .recurrent_step = 1 << 24,
    .map_workgroup = 128,
    .map_vec4s = 1,
    // This is a whole number of waves on every vendor's chips, and within the 1,024 that OpenGL guarantees.
    .team_workgroup = 256,
    .shares_rows = true,
    .reduce_workgroup = 64,
    // A team of 256 covers 8,192 elements in 8 steps. Two more dispatches would take longer than that.
    .reduce_serial = 8192,
    .reduce_chunk = 1024,
    .slice_items = 4096,
    .indirect_invocations = 1 << 16,
    .dispatch_ns = 4000,
    .multiply_adds_per_ns = 100,
    .bytes_per_ns = 20};

// A Radeon RX 6800 has 60 compute units. A lane has 256 registers, so an 8x8 tile fits with room for its operands.
constexpr Tuning amd() {
    Tuning tuning = kUnknown;
    tuning.name = "amd";
    tuning.parallelism = 32768;
    tuning.block_area = 16;
    return tuning;
}

// Iris Xe has 96 execution units of 7 threads, which run 8 or 16 lanes each. At 16 lanes, a lane has only 64 registers,
// so tiles are smaller.
constexpr Tuning intel() {
    Tuning tuning = kUnknown;
    tuning.name = "intel";
    tuning.parallelism = 8192;
    tuning.step_size = 256;
    tuning.dense.max_area = tuning.matrix.max_area = tuning.block_area = 4;
    return tuning;
}

// The cards from Turing on have 20 to 170 multiprocessors, and a lane has up to 255 registers.
constexpr Tuning nvidia() {
    Tuning tuning = amd();
    tuning.name = "nvidia";
    return tuning;
}

// No mobile compiler has been checked. Mali has no separate shared memory, so staging operands there gains nothing;
// both Mali and Adreno have their best caches behind the texture units. OpenGL ES guarantees only 128 invocations in a
// workgroup.
constexpr Tuning mobile() {
    Tuning tuning = kUnknown;
    tuning.name = "mobile";
    tuning.texture_reads = true;
    tuning.parallelism = 4096;
    tuning.weights_by_depth = false;
    tuning.block_area = 0;
    tuning.team_workgroup = 128;
    tuning.slice_items = 1024;
    tuning.dispatch_ns = 10000;
    tuning.multiply_adds_per_ns = 20;
    tuning.bytes_per_ns = 5;
    return tuning;
}

/// Words that identify a profile in the vendor's or the renderer's name. The renderer of a translation layer, such as
/// Zink or D3D12, names the real GPU.
constexpr auto kMarks = std::to_array<std::pair<std::string_view, Profile>>({
    {"Adreno", Profile::Mobile},
    {"Mali", Profile::Mobile},
    {"PowerVR", Profile::Mobile},
    {"V3D", Profile::Mobile},
    {"Tegra", Profile::Mobile},
    {"freedreno", Profile::Mobile},
    {"Radeon", Profile::Amd},
    {"AMD", Profile::Amd},
    {"ATI Technologies", Profile::Amd},
    {"Intel", Profile::Intel},
    {"NVIDIA", Profile::Nvidia},
    {"nouveau", Profile::Nvidia},
});

}  // namespace

Tuning tuning_of(Profile profile, const Limits& limits) {
    static constexpr std::array kTunings{kSoftware, kUnknown, amd(), intel(), nvidia(), mobile()};
    Tuning tuning = kTunings.at(static_cast<size_t>(profile));
    if (limits.buffer_texels == 0) tuning.texture_reads = false;
    // Attention reads its queries, keys and values, and any number of masks.
    if (!limits.has_large_workgroups() || limits.storage_blocks < Limits().storage_blocks)
        tuning.fuses_attention = false;
    if (!limits.has_large_workgroups()) {
        tuning.team_workgroup = std::min(tuning.team_workgroup, kEsLimits.invocations);
        tuning.block_area = 0;
    }
    return tuning;
}

// SwiftShader's time and memory to compile grow much faster than a shader's length. With llvmpipe's tiles, or with
// dense layers in one kernel, it takes ten times as long over a small policy.
void keep_shaders_short(Tuning& tuning) {
    tuning.mlp_rows = 0;
    tuning.step_size = 128;
    tuning.large_layer = 0;
    for (TileTuning* tile : {&tuning.dense, &tuning.matrix, &tuning.depthwise}) {
        tile->max_width = 4;
        tile->max_area = 4;
    }
}

Profile hardware_profile(std::string_view vendor, std::string_view renderer, bool es) {
    for (const std::string_view name : {renderer, vendor}) {
        const auto found =
            std::ranges::find_if(kMarks, [&](const auto& mark) { return name.find(mark.first) != name.npos; });
        if (found != kMarks.end()) return found->second;
    }
    // Mesa names an NVIDIA chip by its number alone, such as NV164.
    return renderer.starts_with("NV") ? Profile::Nvidia : es ? Profile::Mobile : Profile::Unknown;
}

}  // namespace tp::kernels
