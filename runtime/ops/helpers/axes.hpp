#pragma once

#include "runtime/ops/call.hpp"

// Helpers that pick and rearrange elements along axes.
namespace tp::ops {

/// The most time steps of a recurrence, or iterations of a loop, that are unrolled.
constexpr int64_t kMaxSteps = 4096;

/// Like normalise_axes(), but an axis that is listed twice counts once.
std::vector<int> axis_set(const Shape& axes, int rank);

/// Converts an index that the model gives into a position on an axis. A negative index counts from the end. A shader
/// cannot refuse an index that is out of range, so it is clamped.
Index position(const Expr& given, const Size& extent);

/// Returns the indices in input 1, made non-negative, if they are constant and cheap to compute. Entry i indexes an
/// axis of extents[i % extents.size()], and is refused if it is out of range.
std::optional<Sizes> known_indices(const Call& c, const Sizes& extents);

/// Refuses a tensor of indices along `axis` that is larger than `x` on any other axis.
void require_indices_along(const Value& indices, const Value& x, int axis);

/// Returns `length` slices along `axis`, beginning at `start`.
Value section(ir::Builder& builder, const Value& value, int axis, const Size& start, const Size& length);

Value reversed(ir::Builder& builder, const Value& value, int axis);

/// Moves the axis `from` to the position `to`, keeping the other axes in order.
Value moved_axis(ir::Builder& builder, const Value& value, int from, int to);

/// Returns `steps`, or refuses it if it is past kMaxSteps.
Size within_step_limit(const Size& steps);

/// Returns the slice at one position along `axis`, without that axis.
Value picked(ir::Builder& builder, const Value& value, int axis, const Index& index);

}  // namespace tp::ops
