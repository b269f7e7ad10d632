#pragma once

#include "runtime/ir/program.hpp"

namespace tp::compile {

/// Lowering raises an integer to a fractional power in float64, though the model has no such type. For a device without
/// float64, this computes those powers in float32. Whole powers are computed in integers either way.
ir::Program narrow_powers(ir::Program program);

}  // namespace tp::compile
