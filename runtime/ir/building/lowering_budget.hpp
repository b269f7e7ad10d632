#pragma once

#include <cstdint>

#include "runtime/ir/program.hpp"

namespace tp::ir {

/// Bounds the time and memory that building one program may take, since a few bytes of a model can ask for any amount.
/// It counts and never reads a clock, so a model is refused on every machine or on none. It starts with no limits.
///
/// A charge that does not fit is Fault::Unsupported, and is not deducted.
class LoweringBudget {
public:
    // A limit only ever goes down.
    void limit_work(int64_t units);
    void limit_steps(int64_t steps);

    /// For making or walking operators, primitives and expressions. A unit is about what one operand of an expression
    /// takes.
    void spend_work(int64_t units);

    /// For work that is already done. It is the next charge that is refused.
    void note_work(int64_t units) { work_ += units; }

    /// For working out values on the CPU, before doing so. A step is about one operation on one element, and leaves at
    /// most two bytes behind.
    void spend_steps(double steps);

    /// For work that is optional: whether half of the steps would still be left.
    bool can_spare(double steps) const { return 2 * (steps_ + steps) <= static_cast<double>(max_steps_); }

private:
    int64_t max_work_ = INT64_MAX;
    int64_t max_steps_ = INT64_MAX;
    int64_t work_ = 0;
    double steps_ = 0;
};

int64_t work_to_build(const Definition& definition);

/// To restate it as an expression of its coordinates, and to rewrite that.
int64_t work_to_expand(const Definition& definition);

/// By the Evaluator, given its operands. The number can be past any integer type.
double steps_to_evaluate(const Program& program, const Definition& definition);

}  // namespace tp::ir
