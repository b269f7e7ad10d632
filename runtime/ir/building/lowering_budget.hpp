#pragma once

#include <cstdint>

#include "runtime/ir/program.hpp"

namespace tp::ir {

/// Bounds the time and memory that lowering one program may take, since a few bytes of a model can ask for any amount.
/// It counts work and never reads a clock, so a model is refused on every machine or on none. It starts with no limits.
///
/// A charge that does not fit throws Fault::Unsupported, and is not deducted.
class LoweringBudget {
public:
    /// Lowers the limit on units of work. A larger number than the present limit has no effect.
    void limit_work(int64_t units);

    /// Lowers the limit on CPU steps in the same way.
    void limit_steps(int64_t steps);

    /// Charges for building or walking operators, primitives and expressions. One unit is about the time that one
    /// operand of an expression takes.
    void spend_work(int64_t units);

    /// Records work that is already done. This never throws, but the next charge may.
    void note_work(int64_t units) { work_ += units; }

    /// Charges for computing values on the CPU, before that is done. One CPU step is about one operation on one
    /// element, and allocates at most two bytes.
    void spend_steps(double steps);

    /// Whether half of the CPU steps would still be left after this charge. Optional work asks this first.
    bool can_spare(double steps) const { return 2 * (steps_ + steps) <= static_cast<double>(max_steps_); }

private:
    int64_t max_work_ = INT64_MAX;
    int64_t max_steps_ = INT64_MAX;
    int64_t work_ = 0;
    double steps_ = 0;
};

/// The units of work that it takes to build a definition.
int64_t work_to_build(const Definition& definition);

/// The units of work that it takes to get a definition's element expression and rewrite it once.
int64_t work_to_expand(const Definition& definition);

}  // namespace tp::ir
