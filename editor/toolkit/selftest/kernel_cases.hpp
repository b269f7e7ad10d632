#pragma once

#include "editor/toolkit/selftest/model_builder.hpp"

namespace tp::toolkit {

struct KernelCase {
    std::string name;
    /// The kernel that must be used, as a plan's report names it. If it is empty, any will do.
    std::string kernel;
    Model model;
    /// Floats may differ from the CPU evaluator's by this share of the largest one.
    double tolerance = 2e-5;
    /// Words that the plan for a hardware GPU of unknown make must contain, which show that the case meets its purpose.
    std::string planned;
};

/// Declares each input's batch and its axes after the second as free, so that shaders take them as uniforms.
inline Model with_free_extents(Model model) {
    for (const TensorIndex input : model.main().inputs) {
        std::vector<Dimension>& shape = model.tensors[input].shape.value();
        for (size_t axis = 0; axis < shape.size(); ++axis) {
            if (axis != 1) shape[axis] = {};
        }
    }
    return model;
}

/// Small models that between them take every path through the kernels. Both `tensorpass selftest` and the tests run
/// them.
const std::vector<KernelCase>& kernel_cases();

/// The part of kernel_cases() that is about kernels whose invocations cooperate.
std::vector<KernelCase> cooperative_cases();

/// Layers at the sizes of real networks, where indices are large and tiles are at their widest.
std::vector<KernelCase> realistic_cases();

}  // namespace tp::toolkit
