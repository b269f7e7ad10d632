#pragma once

#include "editor/toolkit/selftest/model_builder.hpp"

namespace tp::toolkit {

struct KernelCase {
    std::string name;
    /// The kernel that must be used, as a plan's report names it. If it is empty, any will do.
    std::string kernel;
    Model model;
};

/// Small models that between them take every path through the kernels. Both `tensorpass selftest` and the tests run
/// them.
const std::vector<KernelCase>& kernel_cases();

/// Layers at the sizes of real networks, where indices are large and tiles are at their widest.
std::vector<KernelCase> realistic_cases();

}  // namespace tp::toolkit
