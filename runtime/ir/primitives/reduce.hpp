#pragma once

#include "runtime/ir/primitive.hpp"

namespace tp::ir {

/// Computes each element by combining `body` over all of `extents`, as a sum or a pooling window does. The variables of
/// `body` are the element's coordinates, followed by one for each extent.
struct Reduce final : Primitive {
    /// Add, Mul, Min or Max.
    Op op;
    Sizes extents;
    Expr body;

    Reduce(Op op, Sizes extents, Expr body) : op(op), extents(std::move(extents)), body(std::move(body)) {}

    Fusion fusion() const override { return Fusion::Reduction; }
    std::vector<ValueId> operands() const override { return ir::operands(body); }
    PrimitivePtr with_operands(const std::vector<Value>& values) const override;
    std::string text() const override;
    std::optional<ElementExpression> element_expression(const Program& program, const Value& result) const override;
    bool is_foldable() const override { return extents.is_fixed() && !body->follows_lengths; }
    std::string tuning_name() const override { return "reduce " + formula(extents); }
    const Expr* stored_expression() const override { return &body; }
};

/// The value that a reduction by `op` starts from: 0 for a sum, 1 for a product, and so on.
Expr identity(Op op, ElementType type);

}  // namespace tp::ir
