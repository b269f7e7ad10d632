#pragma once

#include "runtime/ops/call.hpp"

// State that a run changes only a few slices of, such as a decoder's keys and values, is updated where it lies.
namespace tp::ops {

/// Joins `fresh` to the end of `past`. If `past` is a cache, that writes only the fresh slices.
Value extended(const Call& c, const Value& past, const Value& fresh, int axis);

/// Grows `past` to `length` along the axis, and writes `fresh` into it. `starts` has an int32 position for each entry
/// of the first axis, at which the slices must fit. What follows them is zeros, or in a cache whatever was there
/// before.
Value extended_at(const Call& c, const Value& past, const Value& fresh, int axis, const Size& length,
                  const Value& starts);

/// If `cache` is one, and the host knows `starts`, this writes `fresh` at those positions and returns the new contents.
/// There is a position for each entry of the first axis.
std::optional<Value> overwritten(const Call& c, const Value& cache, const Value& fresh, int axis, const Value& starts);

}  // namespace tp::ops
