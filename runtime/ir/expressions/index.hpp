#pragma once

#include <vector>

#include "runtime/ir/expressions/expr.hpp"
#include "runtime/model/shape.hpp"

// Index arithmetic. It tracks bounds and undoes its own divisions, which is what lets strided regions compose, shows
// that four lanes read one vec4, and finds the window of a tensor that a range of invocations touches.
namespace tp::ir {

/// An int32 expression that does not overflow.
class Index {
public:
    Index(int64_t value);
    explicit Index(Expr expr) : expr_(std::move(expr)) {}

    const Expr& expr() const { return expr_; }
    int64_t low() const { return expr_->low; }
    int64_t high() const { return expr_->high; }

private:
    Expr expr_;
};

using Coords = std::vector<Index>;

/// The variable numbered `number`, from 0 to `extent` - 1.
Index coordinate(int64_t number, int64_t extent);

/// A variable for each axis, numbered from `first`.
Coords coordinates(const Shape& shape, int64_t first = 0);

/// The sum of factors[i] * terms[i], plus `constant`.
Index linear(const std::vector<Expr>& terms, const std::vector<int64_t>& factors, int64_t constant);

Index operator+(const Index& a, const Index& b);
Index operator-(const Index& a, const Index& b);
Index operator*(const Index& a, int64_t factor);

/// Floor division and its remainder, by a positive number.
Index operator/(const Index& a, int64_t divisor);
Index operator%(const Index& a, int64_t divisor);

Index clamp(const Index& a, int64_t low, int64_t high);

/// A computed integer of any type as an index, clamped to the inclusive range.
Index to_index(const Expr& value, int64_t low, int64_t high);

/// Conditions, of type bool. inside() is begin <= a < end.
Expr at_least(const Index& a, int64_t threshold);
Expr inside(const Index& a, int64_t begin, int64_t end);

Index choose(const Expr& condition, const Index& if_true, const Index& if_false);

/// Between coordinates and a row-major position. A position past the end shows in the outermost coordinate.
Index flatten(const Coords& coords, const Shape& shape);
Coords unflatten(const Index& position, const Shape& shape);

/// Puts coords[n] in the place of the variable numbered n.
Expr substitute(const Expr& expr, const Coords& coords);

}  // namespace tp::ir
