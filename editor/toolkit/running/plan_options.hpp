#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "tensorpass_inspect.h"

namespace tp::toolkit {

/// Options for creating the plugin's context.
struct DeviceOptions {
    bool minimal = false;
    /// A tuning file and a folder for compiled programs; either may be empty.
    std::filesystem::path tuning;
    std::filesystem::path cache;
    /// Picks the device, as HeadlessOptions::device does.
    std::string name;
    /// Uses OpenGL ES even if the device has desktop OpenGL.
    bool es = false;
};

/// Options for planning an instance.
struct PlanOptions {
    /// The optimisations to turn off, as tp_optimisation bits.
    uint32_t disabled = 0;
    tp_kernel_set kernel_set = TP_KERNELS_DEFAULT;
    /// The names of intermediate tensors to return after the model's outputs.
    std::vector<std::string> pinned;
    /// The kernel variant that every layer must use, or empty to leave the choice to the planner.
    std::string variant;
    uint64_t memory_limit = 0;
};

}  // namespace tp::toolkit
