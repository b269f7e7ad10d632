#pragma once

#include <unordered_map>

#include "runtime/ir/program.hpp"

namespace tp::ir {

/// Computes values on the CPU: for shapes and constants while planning, and as the reference in tests and tools. It
/// never stands in for the GPU. Results are remembered, and the program may grow between calls.
class Evaluator {
public:
    explicit Evaluator(const Program& program) : program_(program) {}

    /// Computes only what the value depends on.
    const Array& evaluate(ValueId id);

    /// What evaluate() would compute, operands first.
    std::vector<ValueId> missing(ValueId id) const;

private:
    Array compute(const Definition& definition) const;

    const Program& program_;
    std::unordered_map<ValueId, Array> known_;
};

}  // namespace tp::ir
