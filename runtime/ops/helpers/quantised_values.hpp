// Converts between real values and quantised values. Ties round to even, and quantised values saturate.
#pragma once

#include "runtime/model/model.hpp"
#include "runtime/ops/call.hpp"

namespace tp::ops {

/// quotient(x, reciprocal(d)) is the correctly rounded float32 quotient, computed as a product in float64. A float32
/// division that is even slightly off would round a tie the wrong way.
Expr reciprocal(const Expr& divisor);
Expr quotient(const Expr& x, const Expr& inverse);
/// Rounds the float32 `scaled`, adds the zero point and saturates to the range of `type`. For a 4-bit type, the result
/// has the unpacked 8-bit type.
Expr saturated(const Expr& scaled, const Expr& zero, ElementType type);

/// Returns (quantised - zero) * scale as `type`. `zero` and `scale` are expressions in the coordinates of `quantised`.
/// Values of fewer than 32 bits stay quantised in memory, and are converted by whatever reads them.
Value dequantised(ir::Builder& builder, const Value& quantised, const Expr& zero, const Expr& scale, ElementType type,
                  bool nibbles = false);

/// Converts a low-precision tensor from its stored form to real values.
Value to_reals(ir::Builder& builder, const Value& stored, const Tensor& tensor);
/// Converts real values to a low-precision tensor's stored form. A value that already has the stored type is returned
/// as it is.
Value to_stored(ir::Builder& builder, const Value& value, const Tensor& tensor);

}  // namespace tp::ops
