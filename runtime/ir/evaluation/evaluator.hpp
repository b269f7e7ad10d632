#pragma once

#include "runtime/ir/program.hpp"

namespace tp::ir {

/// Computes values on the CPU. Planning uses it for shapes and constants, and tests and tools use it as their
/// reference. It is never a fallback for the GPU. It remembers its results, and the program may grow between calls.
class Evaluator {
public:
    explicit Evaluator(const Program& program) : program_(program) {}

    /// Computes the value, and only those others that it depends on.
    const Array& evaluate(ValueId id);

    /// Lists the values that evaluate() would have to compute, operands first.
    std::vector<ValueId> missing(ValueId id) const;

private:
    const Program& program_;
    Arrays known_;
};

}  // namespace tp::ir
