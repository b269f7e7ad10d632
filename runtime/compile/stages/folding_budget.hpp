#pragma once

#include <vector>

#include "runtime/ir/program.hpp"

namespace tp::compile {

/// Bounds the optional work that one stage does on the CPU, in proportion to the size of the model's weights. A few
/// operators can describe a constant of any cost. One that does not fit is not refused, as it would be by
/// ir::LoweringBudget, but is left to the GPU, where the work can be spread over frames.
class FoldingBudget {
public:
    /// The program may grow between calls.
    FoldingBudget(const ir::Program& program, size_t weight_bytes);

    /// Returns whether a constant value fits the budget, and charges for it and for all that it depends on. No value is
    /// charged for twice.
    bool affords(ir::ValueId id);

    /// Charges for other work, in the CPU steps of ir::LoweringBudget. Returns false if it does not fit.
    bool spend(double steps);

private:
    enum class Verdict : uint8_t { Open, Paid, Refused };

    const ir::Program& program_;
    double left_;
    /// Indexed by ValueId.
    std::vector<Verdict> verdicts_;
};

}  // namespace tp::compile
