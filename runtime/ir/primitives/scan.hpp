#pragma once

#include "runtime/ir/primitive.hpp"

namespace tp::ir {

/// Inclusive running totals along one axis. They start again every `chunk` elements.
struct Scan final : Primitive {
    /// The longest chunk, which one team must be able to finish.
    static constexpr int64_t kLongestChunk = 4096;

    ValueId source;
    /// Add, Mul, Min or Max.
    Op op;
    int axis;
    /// The axis's whole extent, or a multiple of four.
    Size chunk;

    Scan(ValueId source, Op op, int axis, Size chunk) : source(source), op(op), axis(axis), chunk(chunk) {}

    Fusion fusion() const override { return Fusion::Tiled; }
    std::vector<ValueId> operands() const override { return {source}; }
    PrimitivePtr with_operands(const std::vector<Value>& values) const override;
    std::string text() const override;
    std::optional<Expr> dependence(const Program& program, const Value& result) const override;
    Array evaluate(const Program& program, const Value& result, const Arrays& known) const override;
    double evaluation_steps(const Program& program, const Value& result) const override;
};

}  // namespace tp::ir
