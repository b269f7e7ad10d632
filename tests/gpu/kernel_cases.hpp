#pragma once

#include "tests/support/model_builder.hpp"

namespace tp::test {

struct KernelCase {
    std::string name;
    /// The kernel that must be used, as a plan's report names it. If it is empty, any will do.
    std::string kernel;
    Model model;
};

/// Small models that between them take every path through the kernels.
const std::vector<KernelCase>& kernel_cases();

/// Layers at the sizes of real networks, where indices are large and tiles are at their widest.
std::vector<KernelCase> realistic_cases();

}  // namespace tp::test
