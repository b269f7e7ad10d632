// Reads the quantised values, scales and zero points that quantised operators take as inputs.
#pragma once

#include "runtime/ops/call.hpp"

namespace tp::ops {

/// Returns `type`, or refuses it unless it is an integer type of at most `most_bytes` bytes.
ElementType quantised_type(ElementType type, int most_bytes);
/// Returns the input `i`, which must have `type`, or a scalar 0 if it is omitted.
Value zero_point(const Call& c, size_t i, ElementType type);
/// Returns a scale or zero point as a scalar. Refuses one that does not have exactly one element.
Value single(const Call& c, const Value& parameter);
/// Reshapes a scale or zero point for broadcasting. A single element becomes a scalar, and a list gets `trailing` axes
/// of extent 1 after its own. Any other shape is kept.
Value spread(const Call& c, const Value& parameter, int trailing);
/// Returns a number, which shaders take as a uniform, if the parameter is a constant whose elements are all equal.
/// Otherwise returns `element`, which loads from the parameter.
Expr number_if_uniform(const Call& c, const Value& parameter, const Expr& element);

/// Returns the 8-bit input `i` minus its zero point, as int32.
Value centred_input(const Call& c, size_t i, const Value& zero);
/// Quantises the int32 sums of a product whose operands have the two given scales. The input `result` is the output's
/// scale, and the next input is its zero point.
Value requantised(const Call& c, const Value& sums, size_t result, const Value& left_scale, const Value& right_scale);

/// Quantises to uint8 over the range of the elements, widened to hold 0. Returns that, the scale and the zero point.
std::array<Value, 3> dynamically_quantised(const Call& c, const Value& reals);

}  // namespace tp::ops
