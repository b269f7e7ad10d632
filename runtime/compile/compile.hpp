#pragma once

#include "runtime/compile/plan.hpp"

namespace tp::compile {

/// Makes the plan that runs a model for a request. It makes no GL call, so it may run on any thread. If it refuses the
/// model, the error names the operator or tensor at fault.
Plan compile(const Model& model, const Request& request);

}  // namespace tp::compile
