// Converts between real values and quantised values. Ties round to even, and quantised values saturate.
#pragma once

#include "runtime/model/model.hpp"
#include "runtime/ops/call.hpp"

namespace tp::ops {

/// Returns x / scale, rounded to float32 and then to a whole number, with no error at a near tie. The division is in
/// float32 unless an operand is float64.
Expr rounded_quotient(const Expr& x, const Expr& scale);
/// Adds the zero point to `whole`, a whole number in float32, and saturates to the range of `type`. For a 4-bit type,
/// the result has the unpacked 8-bit type.
Expr saturated(const Expr& whole, const Expr& zero, ElementType type);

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
