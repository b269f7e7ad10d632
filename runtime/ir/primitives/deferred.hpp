#pragma once

#include <functional>

#include "runtime/ir/evaluation/evaluator.hpp"

namespace tp::ir {

/// A constant whose elements are read or computed each time that they are needed, and are not kept. Large weights are
/// deferred, so that a plan holds no copy of them, and does no work for those that the GPU already has.
struct Deferred final : Primitive {
    /// Any thread may call this.
    std::function<Array()> compute;
    /// Constants of one type and shape that have equal digests have equal elements.
    Digest elements;

    Deferred(std::function<Array()> compute, Digest elements)
        : compute(std::move(compute)), elements(std::move(elements)) {}

    Fusion fusion() const override { return Fusion::Source; }
    std::vector<ValueId> operands() const override { return {}; }
    PrimitivePtr with_operands(const std::vector<Value>& /*values*/) const override {
        return std::make_shared<Deferred>(*this);
    }
    std::string text() const override { return "constant"; }
    Array evaluate(const Program& /*program*/, const Value& /*result*/, const Arrays& /*known*/) const override {
        return compute();
    }
    std::optional<Digest> digest() const override { return elements; }
};

/// Makes a value that follows from constants into one that no longer needs `program`. A value that is small, or that
/// takes much work for its size, is computed now with `evaluator`, which must be of the same program.
Deferred defer(const Program& program, ValueId id, Evaluator& evaluator);

}  // namespace tp::ir
