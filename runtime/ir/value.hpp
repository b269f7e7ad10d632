#pragma once

#include <vector>

#include "runtime/ir/expressions/index.hpp"

namespace tp::ir {

/// A value's position in its program.
using ValueId = uint32_t;

/// A tensor as a program sees it: a type and a shape. The compile stages decide whether and how it is stored.
struct Value {
    ValueId id = 0;
    ElementType type = ElementType::Float32;
    Sizes shape;

    int rank() const { return static_cast<int>(shape.size()); }
    Size count() const { return element_count(shape); }
};

/// Reads one element. Coordinates that are out of range give an unspecified element of the same tensor.
Expr load(const Value& value, const Coords& coords);

/// Reads the element that NumPy's broadcasting pairs with `coords`, which may have more axes than the value.
Expr load_broadcast(const Value& value, const Coords& coords);

/// The values that an expression loads, each listed once.
std::vector<ValueId> operands(const Expr& expr);

/// Makes each load of the value `from[i]` read `to[i]` instead. `from` must list every value that `expr` loads.
Expr replace_operands(const Expr& expr, const std::vector<ValueId>& from, const std::vector<Value>& to);

}  // namespace tp::ir
