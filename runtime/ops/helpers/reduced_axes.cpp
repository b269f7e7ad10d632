#include "runtime/ops/helpers/reduced_axes.hpp"

#include "runtime/ops/helpers/math.hpp"

namespace tp::ops {

ReducedAxes::ReducedAxes(ir::Builder& builder, const Sizes& shape, const std::vector<int>& axes, bool keep)
    : builder_(builder), reduced_(shape.size()), keep_(keep) {
    for (const int axis : axes) reduced_[axis] = true;
    for (size_t axis = 0; axis < shape.size(); ++axis) {
        (reduced_[axis] ? extents_ : result_shape_).push_back(shape[axis]);
        if (reduced_[axis] && keep) result_shape_.push_back(1);
    }
}

Value ReducedAxes::reduce(Op op, const Element& element) const {
    return builder_.reduce(op, result_shape_, extents_, [&](const Coords& at, const Coords& over) {
        Coords whole;
        size_t inner = 0;
        for (size_t axis = 0; axis < reduced_.size(); ++axis) {
            whole.push_back(reduced_[axis] ? over[inner++] : at[keep_ ? axis : axis - inner]);
        }
        return element(whole);
    });
}

Value ReducedAxes::mean(const Element& element) const {
    const Value sum = reduce(Op::Add, [&](const Coords& at) { return to_real(element(at)); });
    return each(builder_, sum, [&](const Expr& x) { return x / ir::length(length(), x.type()); });
}

Value ReducedAxes::variance(const Element& element, const Value& centre) const {
    return mean([&](const Coords& at) { return square(to_real(element(at)) - result_at(centre, at)); });
}

Value ReducedAxes::find_extreme(Op op, const Value& x, bool last) const {
    const Value extreme = reduce(op, [&](const Coords& at) { return load(x, at); });
    const Op pick = last ? Op::Max : Op::Min;
    return reduce(pick, [&](const Coords& at) {
        return select(is_extreme(load(x, at), result_at(extreme, at)), position(at).expr(),
                      identity(pick, ElementType::Int32));
    });
}

Value ReducedAxes::softmax(const Value& x, bool logarithm) const {
    const Value largest = reduce(Op::Max, [&](const Coords& at) { return load(x, at); });
    const auto shifted = [&](const Coords& at) { return to_real(load(x, at)) - to_real(result_at(largest, at)); };
    const Value sum = reduce(Op::Add, [&](const Coords& at) { return exp(shifted(at)); });
    // A division or a logarithm is costly, so it is done once for each row.
    const Value scale = each(builder_, sum, [&](const Expr& total) { return logarithm ? log(total) : 1 / total; });
    return builder_.map(x.shape, [&](const Coords& at) {
        const Expr of_row = result_at(scale, at);
        return cast(logarithm ? shifted(at) - of_row : exp(shifted(at)) * of_row, x.type);
    });
}

Expr ReducedAxes::result_at(const Value& result, const Coords& at) const {
    Coords outer;
    for (size_t axis = 0; axis < reduced_.size(); ++axis) {
        if (keep_ || !reduced_[axis]) outer.push_back(at[axis]);
    }
    return load(result, outer);
}

Index ReducedAxes::position(const Coords& at) const {
    Coords inner;
    for (size_t axis = 0; axis < reduced_.size(); ++axis) {
        if (reduced_[axis]) inner.push_back(at[axis]);
    }
    return flatten(inner, extents_);
}

}  // namespace tp::ops
