#pragma once

#include "runtime/ir/primitive.hpp"

namespace tp::ir {

/// Says that a map's elements are (quantised - zero) * scale. This also covers low-precision floats, whose zero point
/// is 0 and whose scale is 1. Such a map is never stored: its readers dequantise in registers.
struct Dequantisation {
    /// A value of a smaller type, with the map's shape.
    ValueId quantised = 0;
    /// The zero point and the scale, as expressions of the map's coordinates. Both are int32 if the map is, and
    /// otherwise float32.
    Expr zero;
    Expr scale;
    /// The quantised values are 8-bit integers that fit four bits, so they can be stored two to a byte.
    bool nibbles = false;
};

/// Computes each element from an expression whose variables are the element's coordinates.
struct Map final : Primitive {
    Expr body;
    /// Set if the body is a dequantisation.
    std::optional<Dequantisation> dequantises;

    explicit Map(Expr body, std::optional<Dequantisation> dequantises = std::nullopt)
        : body(std::move(body)), dequantises(std::move(dequantises)) {}

    Fusion fusion() const override { return Fusion::Elementwise; }
    std::vector<ValueId> operands() const override { return ir::operands(body); }
    PrimitivePtr with_operands(const std::vector<Value>& values) const override;
    std::string text() const override;
    std::optional<ElementExpression> element_expression(const Program& program, const Value& result) const override;
    bool is_foldable() const override { return !body->follows_lengths; }
    std::optional<Digest> digest() const override { return Digest{0, body.key()}; }
    const Expr* stored_expression() const override { return &body; }
    const Dequantisation* dequantisation() const override { return dequantises ? &*dequantises : nullptr; }
};

}  // namespace tp::ir
