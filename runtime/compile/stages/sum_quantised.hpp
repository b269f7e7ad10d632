#pragma once

#include "runtime/ir/program.hpp"

namespace tp::compile {

/// Makes products of dequantised operands sum the quantised values, and apply the scale afterwards. That is possible
/// wherever the scale does not change along the sum. Products of 8-bit values are then summed exactly: in float32 if no
/// partial sum can pass 2^24, and otherwise in int32. `weight_bytes` sizes the FoldingBudget.
ir::Program sum_quantised(ir::Program program, size_t weight_bytes);

}  // namespace tp::compile
