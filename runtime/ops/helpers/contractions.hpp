#pragma once

#include "runtime/ops/call.hpp"

// Convolution and matrix multiplication, for Conv, MatMul and the operators that are defined through them.
namespace tp::ops {

/// Convolves `x` with `weights` as the operator's attributes say, without a bias.
Value convolve(const Call& c, const Value& x, const Value& weights, bool transposed = false);

/// Adds the input `i` to each channel of `y`, if that input is given.
Value with_bias(const Call& c, const Value& y, size_t i);

/// Multiplies as MatMul does. A vector counts as a row on the left or a column on the right, and the added axis is
/// dropped from the result.
Value matrix_product(ir::Builder& builder, const Value& a, const Value& b);

}  // namespace tp::ops
