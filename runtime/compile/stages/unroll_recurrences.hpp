#pragma once

#include "runtime/compile/request.hpp"

namespace tp::compile {

/// Rewrites each recurrent cell that does not suit one workgroup as products and maps for every time step.
ir::Program unroll_recurrences(ir::Program program, const Options& options, const kernels::Device& device);

}  // namespace tp::compile
