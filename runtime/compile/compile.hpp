#pragma once

#include "runtime/compile/plan.hpp"

namespace tp::compile {

/// Makes no GL call, and so runs on any thread. A refusal names the operator or tensor at fault.
Plan compile(const Model& model, const Request& request);

}  // namespace tp::compile
