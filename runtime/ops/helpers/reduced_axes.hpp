#pragma once

#include "runtime/ops/call.hpp"

namespace tp::ops {

/// A choice of axes to reduce in a shape. Its bodies all work in the coordinates of that whole shape.
class ReducedAxes {
public:
    using Element = std::function<Expr(const Coords& at)>;

    /// With `keep`, the reduced axes stay in results, with an extent of 1.
    ReducedAxes(ir::Builder& builder, const Shape& shape, const std::vector<int>& axes, bool keep = true);

    Value reduce(Op op, const Element& element) const;

    /// Of floats, in at least float32.
    Value mean(const Element& element) const;

    /// The mean square of the deviations from `centre`, which does not cancel as a difference of two means would.
    Value variance(const Element& element, const Value& centre) const;

    /// The position(), as int32, of the first or the last extreme element. `op` is Min or Max; NaN counts as extreme.
    Value find_extreme(Op op, const Value& x, bool last) const;

    /// With `logarithm`, its log. The result has the type of `x`.
    Value softmax(const Value& x, bool logarithm) const;

    /// The element of a result that the element at `at` went into.
    Expr result_at(const Value& result, const Coords& at) const;

    /// The row-major position of `at` among the reduced axes.
    Index position(const Coords& at) const;

    /// How many elements go into each result.
    int64_t length() const { return element_count(extents_); }

private:
    ir::Builder& builder_;
    std::vector<bool> reduced_;
    bool keep_;
    Shape result_shape_;
    Shape extents_;
};

}  // namespace tp::ops
