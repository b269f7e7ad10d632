#pragma once

#include "runtime/ops/call.hpp"

// Picking and arranging along axes, for several families.
namespace tp::ops {

/// The most steps that a recurrence or a loop is unrolled to.
constexpr int64_t kMaxSteps = 4096;

/// As normalise_axes(), but an axis that is listed twice counts once.
std::vector<int> axis_set(const Shape& axes, int rank);

/// A negative index counts from the end. A shader cannot refuse one that is out of range, so it is clamped.
Index position(const Expr& given, int64_t extent);

/// The indices in input 1, counted from the front, if they are constant and cheap to work out. Entry i indexes an axis
/// of extents[i % size].
std::optional<Shape> known_indices(const Call& c, const Shape& extents);

/// Refuses indices along `axis` that reach past `x` on another axis.
void require_indices_along(const Value& indices, const Value& x, int axis);

/// `length` elements along `axis`, from `start`.
Value section(ir::Builder& builder, const Value& value, int axis, int64_t start, int64_t length);

Value reversed(ir::Builder& builder, const Value& value, int axis);

/// Takes the axis `from` out, and puts it back so that it is the axis `to`.
Value moved_axis(ir::Builder& builder, const Value& value, int from, int to);

/// Joins values of one shape along a new first axis.
Value stacked(ir::Builder& builder, const std::vector<Value>& values);

/// Refuses a number of steps past kMaxSteps.
int64_t unrolled(int64_t steps);

/// `step`, read from memory. A literal would give each of an unrolled loop's `steps` shaders of its own.
Index step_index(ir::Builder& builder, int64_t step, int64_t steps);

/// The value at one position along `axis`, without that axis.
Value picked(ir::Builder& builder, const Value& value, int axis, const Index& index);

}  // namespace tp::ops
