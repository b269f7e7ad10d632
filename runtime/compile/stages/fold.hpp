#pragma once

#include <vector>

#include "runtime/ir/program.hpp"

namespace tp::compile {

struct FoldedProgram {
    /// Each elementwise primitive that is not folded has become a Map.
    ir::Program program;
    /// Says for each value whether it is computed once on the CPU and uploaded, and so needs no pass.
    std::vector<bool> folded;
};

/// Decides which values are computed while planning. Folded scalars become literals in the expressions that read them.
/// If `enabled` is false, only the constants themselves are marked. `weight_bytes` sizes the FoldingBudget.
FoldedProgram fold(ir::Program program, bool enabled, size_t weight_bytes);

}  // namespace tp::compile
