#pragma once

#include "runtime/ir/building/builder.hpp"

// Functions that build the usual views. A movement that would change nothing returns its input.
namespace tp::ir {

/// The most general view of one value: the result's element at r is the value's at offset + dot(r, strides).
Value strided(Builder& builder, const Value& value, const Sizes& shape, const Size& offset, const Sizes& strides);

/// Gives the same elements, in the same row-major order, another shape.
Value reshape(Builder& builder, const Value& value, const Sizes& shape);

/// Axis i of the result is axis order[i] of the value.
Value transpose(Builder& builder, const Value& value, const std::vector<int64_t>& order);

/// Takes shape[i] elements along axis i, from starts[i] in steps of steps[i]. All of them must lie inside the value.
Value slice(Builder& builder, const Value& value, const Sizes& shape, const Sizes& starts, const Shape& steps);

/// Broadcasts to exactly `shape`.
Value expand(Builder& builder, const Value& value, const Sizes& shape);

/// Joins any number of values along an axis.
Value concat(Builder& builder, const std::vector<Value>& values, int axis);

/// Grows each axis to `shape` with zeros at its end.
Value pad_to(Builder& builder, const Value& value, const Shape& shape);

}  // namespace tp::ir
