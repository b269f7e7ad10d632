#pragma once

#include "runtime/ir/primitives/product.hpp"

namespace tp::ir {

/// A matrix product. `a` is [batch..., M, K], and `b` is [K, N] or has the same batch axes as `a`.
struct MatMul final : Product {
    ValueId a;
    ValueId b;

    MatMul(ValueId a, ValueId b) : a(a), b(b) {}

    std::vector<ValueId> operands() const override { return {a, b}; }
    std::string text() const override;
    std::optional<ElementExpression> element_expression(const Program& program, const Value& result) const override;
    std::optional<Digest> digest() const override { return digest_of(std::as_bytes(std::span("matmul"))); }
    Size multiply_adds(const Program& program, const Value& result) const override;
    std::string tuning_name() const override { return "matmul"; }
    int channel_axis(const Value& result) const override { return result.rank() - 1; }
    PrimitivePtr rebuilt(ValueId left, ValueId right, int64_t bound) const override;
    Columns columns(const Value& weights) const override;
    std::vector<std::optional<Index>> followed_coordinates(int which, const Value& operand,
                                                           const Value& result) const override;

private:
    Array multiply(const Value& result, const Array& left, const Array& right) const override;
};

}  // namespace tp::ir
