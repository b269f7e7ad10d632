// Reductions along axes, and the softmax operators.
#include "runtime/ops/helpers/axes.hpp"
#include "runtime/ops/helpers/math.hpp"
#include "runtime/ops/helpers/reduced_axes.hpp"
#include "runtime/ops/table.hpp"

namespace tp::ops {
namespace {

using Reducer = Value (*)(ir::Builder&, const ReducedAxes&, const Value& x);

/// Lowers a Reduce operator. `moved` is the opset in which its 'axes' changed from an attribute to an input.
template <Reducer reducer, int moved>
Value along_axes(Call& c) {
    const Value& x = c.input(0);
    std::vector<int> axes = axis_set(c.list("axes", 1, moved).value_or(Sizes{}), x.rank());
    if (axes.empty() && !c.flag("noop_with_empty_axes")) axes = axes_from(0, x.rank());
    return converted(c.builder, reducer(c.builder, ReducedAxes(c.builder, x.shape, axes, c.flag("keepdims", true)), x),
                     x.type);
}

template <Op op>
Value plain(ir::Builder&, const ReducedAxes& over, const Value& x) {
    if (x.type == ElementType::Bool && op != Op::Min && op != Op::Max) {
        fail(Fault::Type, "its input is bool, but must be of a numeric type");
    }
    return over.reduce(op, [&](const Coords& at) { return load(x, at); });
}

template <Expr (*term)(const Expr&)>
Value sum_of(ir::Builder&, const ReducedAxes& over, const Value& x) {
    return over.reduce(Op::Add, [&](const Coords& at) { return term(load(x, at)); });
}

Expr real_square(const Expr& x) {
    return square(to_real(x));
}

Value mean(ir::Builder& builder, const ReducedAxes& over, const Value& x) {
    // ONNX leaves the mean of no elements undefined, and ONNX Runtime gives 0.
    if (over.length().is(0)) return plain<Op::Add>(builder, over, x);
    if (is_float(x.type)) {
        const Value sum = over.reduce(Op::Add, [&](const Coords& at) { return to_real(load(x, at)); });
        return each(builder, sum,
                    [&](const Expr& total) { return total / ir::length(greater(over.length(), 1), sum.type); });
    }
    const ElementType wide = x.type == ElementType::Uint64 ? x.type : ElementType::Int64;
    const Value sum = over.reduce(Op::Add, [&](const Coords& at) { return cast(load(x, at), wide); });
    return each(builder, sum, [&](const Expr& total) { return total / ir::length(over.length(), wide); });
}

Value l2(ir::Builder& builder, const ReducedAxes& over, const Value& x) {
    return each(builder, sum_of<real_square>(builder, over, x), sqrt);
}

Value log_sum(ir::Builder& builder, const ReducedAxes& over, const Value& x) {
    return each(builder, sum_of<to_real>(builder, over, x), log);
}

Value log_sum_exp(ir::Builder& builder, const ReducedAxes& over, const Value& x) {
    // Subtracting an infinite maximum would make an infinite result NaN, so 0 is subtracted instead.
    const Value shift = each(builder, plain<Op::Max>(builder, over, x), [](const Expr& largest) {
        const Expr real = to_real(largest);
        return select(less(abs(real), identity(Op::Min, real.type())), real, number(real, 0));
    });
    const Value sum =
        over.reduce(Op::Add, [&](const Coords& at) { return exp(to_real(load(x, at)) - over.result_at(shift, at)); });
    return builder.elementwise({sum, shift}, [](const std::vector<Expr>& v) { return log(v[0]) + v[1]; });
}

template <Op op>
Value arg_extreme(Call& c) {
    const Value& x = c.numbers(0);
    const int axis = c.axis(x.rank(), 0);
    in_range("the extent of the axis", x.shape[axis], 1);
    const ReducedAxes over(c.builder, x.shape, {axis}, c.flag("keepdims", true));
    return converted(c.builder, over.find_extreme(op, x, c.flag("select_last_index")), ElementType::Int64);
}

/// Returns the axes that a softmax covers. Before opset 13, those are the given axis and all after it.
ReducedAxes softmax_axes(const Call& c, const Value& x) {
    const int axis = c.axis(x.rank(), c.opset < 13 ? 1 : -1);
    return {c.builder, x.shape, axes_from(axis, c.opset < 13 ? x.rank() : axis + 1)};
}

template <bool logarithm>
Value softmax(Call& c) {
    const Value& x = c.floats(0);
    return softmax_axes(c, x).softmax(x, logarithm);
}

Value hardmax(Call& c) {
    const Value& x = c.floats(0);
    const ReducedAxes over = softmax_axes(c, x);
    const Value winner = over.find_extreme(Op::Max, x, false);
    return c.builder.map(
        x.shape, [&](const Coords& at) { return cast(equal(load(winner, at), over.position(at).expr()), x.type); });
}

constexpr AttributeRule kAxis = attr::integer("axis");
constexpr AttributeRule kKeepDims = attr::flag("keepdims");
constexpr AttributeRule kLast = attr::flag("select_last_index").from(12);

template <Reducer reducer, int moved = 18>
constexpr Row reduce_row(std::string_view type) {
    const AttributeRule axes = attr::integers("axes").before(moved);
    const AttributeRule noop = attr::flag("noop_with_empty_axes").from(moved);
    return {type, 1, {1, 2}, 1, along_axes<reducer, moved>, {kKeepDims, axes, noop}};
}

constexpr Row kRows[] = {
    reduce_row<plain<Op::Add>, 13>("ReduceSum"),
    reduce_row<plain<Op::Mul>>("ReduceProd"),
    reduce_row<plain<Op::Min>>("ReduceMin"),
    reduce_row<plain<Op::Max>>("ReduceMax"),
    reduce_row<mean>("ReduceMean"),
    reduce_row<sum_of<abs>>("ReduceL1"),
    reduce_row<l2>("ReduceL2"),
    reduce_row<sum_of<square>>("ReduceSumSquare"),
    reduce_row<log_sum>("ReduceLogSum"),
    reduce_row<log_sum_exp>("ReduceLogSumExp"),
    {"ArgMin", 1, 1, 1, arg_extreme<Op::Min>, {kAxis, kKeepDims, kLast}},
    {"ArgMax", 1, 1, 1, arg_extreme<Op::Max>, {kAxis, kKeepDims, kLast}},
    {"Softmax", 1, 1, 1, softmax<false>, {kAxis}},
    {"LogSoftmax", 1, 1, 1, softmax<true>, {kAxis}},
    {"Hardmax", 1, 1, 1, hardmax, {kAxis}},
};

}  // namespace

Family reduction_family() {
    return {"Reduction", kRows};
}

}  // namespace tp::ops
