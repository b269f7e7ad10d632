#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "tensorpass_inspect.h"

namespace tp::cli {

/// How an instance is planned.
struct PlanOptions {
    /// tp_optimisation bits.
    uint32_t disabled = 0;
    tp_kernel_set kernel_set = TP_KERNELS_DEFAULT;
    /// Intermediates to give after the model's outputs.
    std::vector<std::string> pinned;
};

}  // namespace tp::cli
