#pragma once

#include "runtime/ir/primitive.hpp"

namespace tp::ir {

/// Computes every element of `result` on the CPU. `known` must hold every value that the expression loads. Floats are
/// reduced in float64.
Array interpret(const Value& result, const ElementExpression& expression, const Arrays& known);

/// What interpret() spends on one element, in the CPU steps of LoweringBudget.
double steps_to_interpret(const ElementExpression& expression);

/// The element of an array at a row-major position.
Scalar element(const Array& array, int64_t index);

}  // namespace tp::ir
