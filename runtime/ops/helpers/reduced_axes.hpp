#pragma once

#include "runtime/ops/call.hpp"

namespace tp::ops {

/// A shape and the axes of it that are to be reduced. Each `element` function receives coordinates in the whole shape.
class ReducedAxes {
public:
    using Element = std::function<Expr(const Coords& at)>;

    /// With `keep`, the reduced axes remain in the results with an extent of 1.
    ReducedAxes(ir::Builder& builder, const Sizes& shape, const std::vector<int>& axes, bool keep = true);

    Value reduce(Op op, const Element& element) const;

    /// Returns the mean, computed in real_type().
    Value mean(const Element& element) const;

    /// Returns the mean squared deviation from `centre`. Unlike a difference of two means, this does not suffer from
    /// cancellation.
    Value variance(const Element& element, const Value& centre) const;

    /// Returns the position(), as int32, of the first or last extreme element. `op` is Min or Max, and NaN counts as
    /// extreme.
    Value find_extreme(Op op, const Value& x, bool last) const;

    /// Returns the softmax over the reduced axes, or with `logarithm` the log-softmax. The result has the type of `x`.
    Value softmax(const Value& x, bool logarithm) const;

    /// Loads the element of `result` into which the element at `at` was reduced.
    Expr result_at(const Value& result, const Coords& at) const;

    /// Returns the row-major position of `at` within the reduced axes.
    Index position(const Coords& at) const;

    /// Returns how many elements are reduced into each result.
    Size length() const { return element_count(extents_); }

private:
    ir::Builder& builder_;
    std::vector<bool> reduced_;
    bool keep_;
    Sizes result_shape_;
    Sizes extents_;
};

}  // namespace tp::ops
