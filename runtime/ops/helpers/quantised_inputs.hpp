// Levels, scales and zero points, as quantised operators take them among their inputs.
#pragma once

#include "runtime/ops/call.hpp"

namespace tp::ops {

/// Refuses any type but integers of up to this size.
ElementType level_type(ElementType type, int most_bytes);
/// The input `i`, or 0 if it is omitted.
Value zero_point(const Call& c, size_t i, ElementType type);
/// Refuses a parameter of more than one value, and gives it as a scalar.
Value single(const Call& c, const Value& parameter);
/// A parameter ready to broadcast: a scalar, or a list with `trailing` axes after its own, or as it is.
Value spread(const Call& c, const Value& parameter, int trailing);
/// `element` of the parameter, or a literal if that is constant and the same throughout.
Expr settled(const Call& c, const Value& parameter, const Expr& element);

/// The 8-bit input `i` less its zero point, as int32.
Value centred_input(const Call& c, size_t i, const Value& zero);
/// Sums of products as levels, by the scale in the input `result` and the zero point after it.
Value requantised(const Call& c, const Value& sums, size_t result, const Value& left_scale, const Value& right_scale);

}  // namespace tp::ops
