// Between real values and the levels that stand for them. Ties round to even, and levels saturate.
#pragma once

#include "runtime/model/model.hpp"
#include "runtime/ops/call.hpp"

namespace tp::ops {

/// A shader's float32 division may be a few units in the last place off, which turns a tie the wrong way. A product
/// with the reciprocal in float64 rounds to the true quotient.
Expr reciprocal(const Expr& divisor);
Expr quotient(const Expr& x, const Expr& inverse);
/// The level of `type` that lies `steps`, a float32, from `zero`. For a type of four bits it has the held type.
Expr saturated(const Expr& steps, const Expr& zero, ElementType type);

/// (level - zero) * scale as `type`, where both are of the levels' coordinates. Narrow levels stay narrow in memory.
Value widened(ir::Builder& builder, const Value& levels, const Expr& zero, const Expr& scale, ElementType type,
              bool nibbles = false);

/// Between the two forms of a narrowed tensor. to_stored() gives a value of the stored type back as it is.
Value to_reals(ir::Builder& builder, const Value& stored, const Tensor& tensor);
Value to_stored(ir::Builder& builder, const Value& value, const Tensor& tensor);

}  // namespace tp::ops
