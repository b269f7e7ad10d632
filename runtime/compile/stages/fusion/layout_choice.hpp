#pragma once

#include "runtime/compile/stages/fusion/usage.hpp"

// Layout choices, made by counting the loads that each would take.
namespace tp::compile {

/// For a map or reduction that is stored; `body` loads only values whose layouts are settled.
kernels::Layout choose_layout(const Work& work, const Usage& usage, const ir::Value& value, const ir::Expr& body);

/// The loads that give one quad of a value, were it laid out so.
int loads_per_vec4(const Work& work, const ir::Value& value, const ir::Expr& body, const kernels::Layout& layout);

}  // namespace tp::compile
