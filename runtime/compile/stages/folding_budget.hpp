#pragma once

#include <vector>

#include "runtime/ir/program.hpp"
#include "runtime/model/model.hpp"

namespace tp::compile {

/// Bounds what one stage computes on the CPU by choice, in proportion to the model's weights. A few operators can
/// describe a constant of any cost; one that is not afforded is left to the GPU, where a run can be sliced.
class FoldingBudget {
public:
    /// The program may grow between calls.
    FoldingBudget(const Model& model, const ir::Program& program);

    /// Pays for a constant value and for all that it follows from, each once, if they can be afforded.
    bool affords(ir::ValueId id);

    /// Pays for other work, in the steps of ir::LoweringBudget, if it can be afforded.
    bool spend(double steps);

private:
    enum class Verdict : uint8_t { Open, Paid, Refused };

    const ir::Program& program_;
    double left_;
    /// By value.
    std::vector<Verdict> verdicts_;
};

}  // namespace tp::compile
