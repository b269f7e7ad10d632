#pragma once

#include "runtime/ir/building/builder.hpp"

// The usual data movements, as strided regions. One that changes nothing gives its input back.
namespace tp::ir {

/// The most general view of one value: element r of the result is the source's at offset + r . strides.
Value strided(Builder& builder, const Value& value, const Shape& shape, int64_t offset, const Shape& strides);

Value reshape(Builder& builder, const Value& value, const Shape& shape);

/// Axis i of the result is axis order[i] of the value.
Value transpose(Builder& builder, const Value& value, const std::vector<int64_t>& order);

/// For each axis, shape[i] elements from starts[i] in steps of steps[i], all of which must lie inside the value.
Value slice(Builder& builder, const Value& value, const Shape& shape, const Shape& starts, const Shape& steps);

/// Broadcasts to exactly `shape`.
Value expand(Builder& builder, const Value& value, const Shape& shape);

/// Any number of values.
Value concat(Builder& builder, const std::vector<Value>& values, int axis);

/// Grows each axis to `shape` with zeros at its end.
Value pad_to(Builder& builder, const Value& value, const Shape& shape);

}  // namespace tp::ir
