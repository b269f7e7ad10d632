#pragma once

#include "runtime/compile/request.hpp"
#include "runtime/compile/stages/mode.hpp"

namespace tp::compile {

/// Rewrites each recurrent cell that does not suit one workgroup as products and maps for every time step.
ir::Program unroll_recurrences(ir::Program program, const Options& options, const kernels::Device& device,
                               const Mode& mode);

}  // namespace tp::compile
