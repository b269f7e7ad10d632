#pragma once

#include "runtime/ir/primitive.hpp"

namespace tp::ir {

/// Sorts each run of kRun neighbouring elements in the rows of a matrix. The sort is stable, and NaN is greater than
/// any number.
///
/// The result is int32 of the shape [rows, runs, width]. It holds the positions in the row of each run's first `width`
/// elements in sorted order. Entries past the end of a short last run are unspecified.
struct Sort final : Primitive {
    /// The keys and positions of this many elements take at most 12 KiB of shared memory.
    static constexpr int64_t kRun = 1024;

    ValueId source;
    bool descending;

    Sort(ValueId source, bool descending) : source(source), descending(descending) {}

    /// Whether `a` comes strictly before `b`.
    Expr outranks(const Expr& a, const Expr& b) const;

    Fusion fusion() const override { return Fusion::Tiled; }
    std::vector<ValueId> operands() const override { return {source}; }
    PrimitivePtr with_operands(const std::vector<Value>& values) const override;
    std::string text() const override;
    std::optional<Expr> dependence(const Program& program, const Value& result) const override;
    Array evaluate(const Program& program, const Value& result, const Arrays& known) const override;
    double evaluation_steps(const Program& program, const Value& result) const override;
};

/// Whether `a` is less than `b` in the order that Sort uses.
Expr ascends(const Expr& a, const Expr& b);

}  // namespace tp::ir
