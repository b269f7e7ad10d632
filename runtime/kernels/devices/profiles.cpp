#include "runtime/kernels/devices/device.hpp"

namespace tp::kernels {

// These were measured on llvmpipe (Mesa 22.3, AVX2 code on two AMD EPYC cores). For its 8 lanes, a buffer texture fetch
// takes 5 ns, a storage block load 20 ns, a store 13 ns, and starting an invocation 16 ns. Loads are so costly that
// large tiles win, even though they spill out of the registers.
Tuning software_tuning() {
    return {.texture_reads = true,
            .parallelism = 16,
            .load_cost = 28,

            .step_size = 4096,
            .large_layer = 50'000'000,
            .dense = {.workgroup = 8, .max_width = 16, .max_vec4s = 4, .max_area = 64, .run = 8},
            .matrix = {.workgroup = 8, .max_width = 16, .max_vec4s = 4, .max_area = 64, .run = 1},
            .depthwise = {.workgroup = 32, .max_width = 16, .max_vec4s = 1, .max_area = 16, .run = 1},
            .winograd = UseWinograd::WhereItPays,
            .map_workgroup = 32,
            .map_vec4s = 8,
            .reduce_workgroup = 16,
            .reduce_serial = 2048,
            .reduce_chunk = 256,
            .slice_items = 64,
            .timed_share = 0.125,  // Each timestamp wakes the rasteriser's threads.
            .dispatch_ns = 30000,
            .multiply_adds_per_ns = 10,
            .bytes_per_ns = 2};
}

// These have not been measured on any GPU. Tiles have at most 32 accumulators, so that occupancy stays high.
// Neighbouring invocations take neighbouring channels, so that weight loads and stores coalesce. Winograd convolution
// saves arithmetic at the cost of memory traffic and dispatches, which are dearer on a GPU, so only the tuner enables
// it.
Tuning hardware_tuning() {
    return {.texture_reads = false,
            .parallelism = 32768,
            .load_cost = 8,

            .step_size = 512,
            .dense = {.workgroup = 64, .max_width = 4, .max_vec4s = 2, .max_area = 8},
            .matrix = {.workgroup = 64, .max_width = 4, .max_vec4s = 2, .max_area = 8},
            .depthwise = {.workgroup = 64, .max_width = 4, .max_vec4s = 1, .max_area = 4},
            .split_below = 8192,
            .map_workgroup = 128,
            .map_vec4s = 1,
            .reduce_workgroup = 64,
            .reduce_serial = 128,
            .reduce_chunk = 64,
            .slice_items = 4096,
            .dispatch_ns = 4000,
            .multiply_adds_per_ns = 100,
            .bytes_per_ns = 20};
}

}  // namespace tp::kernels
