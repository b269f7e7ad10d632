#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "tensorpass_inspect.h"

namespace tp::toolkit {

/// How the plugin's context is made.
struct DeviceOptions {
    bool minimal = false;
    /// A tuning file and a folder for compiled programs; either may be empty.
    std::filesystem::path tuning;
    std::filesystem::path cache;
};

/// How an instance is planned.
struct PlanOptions {
    /// tp_optimisation bits.
    uint32_t disabled = 0;
    tp_kernel_set kernel_set = TP_KERNELS_DEFAULT;
    /// Intermediates to give after the model's outputs.
    std::vector<std::string> pinned;
    /// For every layer, unless it is empty.
    std::string variant;
    uint64_t memory_limit = 0;
};

}  // namespace tp::toolkit
