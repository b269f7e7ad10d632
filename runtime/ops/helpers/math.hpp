#pragma once

#include "runtime/ops/call.hpp"

// Scalar functions that several families share, built from the IR's operations.
namespace tp::ops {

/// The type that real arithmetic on values of `type` is done and kept in: float32 if that holds them, else float64.
ElementType real_type(ElementType type);
Expr to_real(const Expr& x);

/// `value` as a literal of the type of `like`.
Expr number(const Expr& like, double value);

Expr abs(const Expr& x);
Expr exp(const Expr& x);
Expr log(const Expr& x);
Expr sqrt(const Expr& x);
Expr square(const Expr& x);

/// exp(x) - 1 and log(1 + x), accurate near 0.
Expr expm1(const Expr& x);
Expr log1p(const Expr& x);

/// maximum() and minimum() as selections, which cost less on a GPU. A NaN passes on from `x`, not from the bound.
Expr not_below(const Expr& x, const Expr& bound);
Expr not_above(const Expr& x, const Expr& bound);

Expr logistic(const Expr& x);

/// x * slope + offset, kept from 0 to 1.
Expr ramp(const Expr& x, double slope, double offset);

/// log(1 + exp(x)), without overflow.
Expr soft_maximum(const Expr& x);

/// Whether `x` is the one that gave a minimum or maximum, into which a NaN always passes.
Expr is_extreme(const Expr& x, const Expr& extreme);

/// Maps `function` over the value.
Value each(ir::Builder& builder, const Value& value, const std::function<Expr(const Expr&)>& function);

/// The value itself if it has that type.
Value converted(ir::Builder& builder, const Value& value, ElementType type);

/// Converted to its real_type().
Value as_reals(ir::Builder& builder, const Value& value);

Value filled(ir::Builder& builder, const Shape& shape, const Expr& element);

}  // namespace tp::ops
