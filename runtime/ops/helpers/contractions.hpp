#pragma once

#include "runtime/ops/call.hpp"

// The products of Conv and MatMul, for the operators that are defined in terms of them.
namespace tp::ops {

/// By the operator's attributes, with no bias.
Value convolve(const Call& c, const Value& x, const Value& weights, bool transposed = false);

/// Adds the input `i`, if there is one, along the channels.
Value with_bias(const Call& c, const Value& y, size_t i);

/// A vector counts as a row on the left and as a column on the right, and that axis is dropped again.
Value matrix_product(ir::Builder& builder, const Value& a, const Value& b);

}  // namespace tp::ops
