#pragma once

#include "runtime/ops/call.hpp"

// Scalar functions that several operator families share, built from the IR's operations.
namespace tp::ops {

/// Returns the type for real arithmetic on values of `type`: float32 if that holds them exactly, and otherwise float64.
ElementType real_type(ElementType type);
Expr to_real(const Expr& x);

/// Returns `value` as a literal with the same type as `like`.
Expr number(const Expr& like, double value);

Expr abs(const Expr& x);
Expr exp(const Expr& x);
Expr log(const Expr& x);
Expr sqrt(const Expr& x);
Expr square(const Expr& x);

/// These return exp(x) - 1 and log(1 + x), and stay accurate near 0.
Expr expm1(const Expr& x);
Expr log1p(const Expr& x);

/// Like maximum() and minimum(), but written as selections, which cost less on a GPU. A NaN in `x` reaches the result,
/// and a NaN in the bound does not.
Expr not_below(const Expr& x, const Expr& bound);
Expr not_above(const Expr& x, const Expr& bound);

Expr logistic(const Expr& x);

/// Returns x * slope + offset, clamped to [0, 1].
Expr ramp(const Expr& x, double slope, double offset);

/// Returns log(1 + exp(x)), without overflowing.
Expr soft_maximum(const Expr& x);

/// Returns whether `x` is the element that gave the minimum or maximum `extreme`. A NaN always is, since it propagates.
Expr is_extreme(const Expr& x, const Expr& extreme);

/// Applies `function` to each element of the value.
Value each(ir::Builder& builder, const Value& value, const std::function<Expr(const Expr&)>& function);

/// Casts each element to `type`, or returns the value itself if it already has that type.
Value converted(ir::Builder& builder, const Value& value, ElementType type);

/// Casts each element to the value's real_type().
Value as_reals(ir::Builder& builder, const Value& value);

Value filled(ir::Builder& builder, const Sizes& shape, const Expr& element);

}  // namespace tp::ops
