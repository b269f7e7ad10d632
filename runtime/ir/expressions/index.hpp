#pragma once

#include <vector>

#include "runtime/ir/expressions/expr.hpp"

// Index arithmetic that tracks bounds and cancels divisions: 4 * (i / 4) + i % 4 simplifies to i. The planner relies on
// this to compose views, to prove that four lanes read one vec4, and to find the part of a tensor that a dispatch
// touches.
namespace tp::ir {

/// An int32 expression that does not overflow.
class Index {
public:
    Index(int64_t value);
    Index(const Size& value);
    explicit Index(Expr expr) : expr_(std::move(expr)) {}

    const Expr& expr() const { return expr_; }
    const Size& low() const { return expr_->low; }
    const Size& high() const { return expr_->high; }

private:
    Expr expr_;
};

using Coords = std::vector<Index>;

/// The variable with the given number, which takes values from 0 to `extent` - 1.
Index coordinate(int64_t number, const Size& extent);

/// A variable of any type, which stands for a value that a kernel supplies. substitute() can replace it too.
Expr variable(int64_t number, ElementType type);

/// A variable for each axis, numbered from `first`.
Coords coordinates(const Sizes& shape, int64_t first = 0);

/// The sum of factors[i] * terms[i], plus `constant`.
Index linear(const std::vector<Expr>& terms, const Sizes& factors, const Size& constant);

Index operator+(const Index& a, const Index& b);
Index operator-(const Index& a, const Index& b);
Index operator*(const Index& a, const Size& factor);

/// Floor division and its remainder, by a positive number.
Index operator/(const Index& a, const Size& divisor);
Index operator%(const Index& a, const Size& divisor);

/// Limits an index to the inclusive range. The clamp is left out if the bounds show that it is not needed.
Index clamp(const Index& a, const Size& low, const Size& high);

/// Converts a computed integer of any type to an index, clamped to the inclusive range.
Index to_index(const Expr& value, const Size& low, const Size& high);

/// The condition a >= threshold, of type bool.
Expr at_least(const Index& a, const Size& threshold);

/// The condition begin <= a < end.
Expr inside(const Index& a, const Size& begin, const Size& end);

/// select() for indices.
Index choose(const Expr& condition, const Index& if_true, const Index& if_false);

/// Picks one of `options`. The choice is simplified away where the index is a constant.
Expr pick(const std::vector<Expr>& options, const Index& which);

/// The row-major position of an element.
Index flatten(const Coords& coords, const Sizes& shape);

/// The coordinates of a row-major position. For a position past the end, the outermost coordinate is out of range.
Coords unflatten(const Index& position, const Sizes& shape);

/// Puts coords[n] in the place of the variable numbered n.
Expr substitute(const Expr& expr, const Coords& coords);

}  // namespace tp::ir
