#pragma once

#include "tests/gpu/against_cpu.hpp"

// A seeded generator of models with several operators, and of the settings to run them with.
namespace tp::test {

/// One case for the GPU to run and the CPU evaluator to check.
struct RandomGraph {
    /// It has one float32 input of rank four, and two outputs.
    Model model;
    /// The input shapes at which one instance runs, in order. If the input has free extents, the first two differ in
    /// those, and the others have lengths of 1, of 0 and of the capacity. The model may refuse the others.
    std::vector<Shape> shapes;
    /// The capacities that are reserved before the first run.
    std::vector<Reservation> reservations;

    tp_kernel_set kernels = TP_KERNELS_SOFTWARE;
    /// The optimisations that are turned off, as tp_optimisation bits.
    uint32_t disabled = 0;
    /// The tuner's variant that every layer uses, or null.
    const char* variant = nullptr;
    /// The context keeps to the limits that OpenGL 4.3 guarantees.
    bool minimal_device = false;
    /// Each run is spread over as many frames as possible.
    bool sliced = false;
    /// The memory limit is below what the usual plan takes.
    bool streamed = false;
};

/// Makes the case for a seed, which is the same on every system. Any eight consecutive seeds cover all combinations of
/// a software or a hardware profile, fixed or free extents, and whole or sliced runs. Any ten cover every profile.
RandomGraph random_graph(uint64_t seed);

/// Prints the settings, and a line for each operator.
std::string to_text(const RandomGraph& graph);

}  // namespace tp::test
