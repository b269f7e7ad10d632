#pragma once

#include "runtime/compile/stages/fusion/usage.hpp"
#include "runtime/kernels/kernel.hpp"

namespace tp::compile {

/// Chooses the layout of a stored map or reduction, by counting the loads that each layout would take. `body` may load
/// only values whose placements in `target` are settled.
kernels::Layout choose_layout(const kernels::Target& target, const Usage& usage, const ir::Value& value,
                              const ir::Expr& body);

/// Counts the loads that it takes to compute one vec4 of a value, if the value has this layout.
int loads_per_vec4(const kernels::Target& target, const ir::Value& value, const ir::Expr& body,
                   const kernels::Layout& layout);

}  // namespace tp::compile
