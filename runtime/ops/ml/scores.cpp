#include "runtime/ops/ml/scores.hpp"

#include "runtime/ops/graph_walker.hpp"
#include "runtime/ops/helpers/math.hpp"
#include "runtime/ops/helpers/reduced_axes.hpp"

namespace tp::ops {

Value samples(const Call& c, ElementType type) {
    const Value x = converted(c.builder, c.numbers(0), type);
    require_rank(x, 1, 2);
    return x.rank() == 1 ? reshape(c.builder, x, {1, x.shape[0]}) : x;
}

std::vector<double> real_list(const Call& c, const std::string& name) {
    return c.has(name + "_as_tensor") ? c.walker().host(c.tensor(name + "_as_tensor")).reals() : c.reals(name);
}

Value real_table(const Call& c, const std::string& name, const Shape& shape, ElementType type) {
    const std::vector<double> numbers = real_list(c, name);
    require_length(quote(name), numbers.size(), element_count(shape));
    return c.builder.constant(Array::from_doubles(type, shape, numbers));
}

Value transformed(const Call& c, const Value& scores, std::string_view transform) {
    if (transform == "LOGISTIC") return each(c.builder, scores, logistic);
    if (!transform.starts_with("SOFTMAX")) return scores;
    const Value counted = transform == "SOFTMAX" ? scores : each(c.builder, scores, [](const Expr& x) {
        return select(less(1e-7, abs(x)), x, identity(Op::Max, x.type()));
    });
    return c.apply("Softmax", {counted});
}

Value both_classes(const Call& c, const Value& scores, double total) {
    return c.builder.map({scores.shape[0], 2}, [&](const Coords& at) {
        const Expr score = load(scores, {at[0], Index(0)});
        return select(at_least(at[1], 1), score, total - score);
    });
}

Shape class_labels(const Call& c) {
    Shape labels = c.integers("classlabels_ints", c.integers("classlabels_int64s", {}, kMaxElements), kMaxElements);
    in_range("the number of class labels", std::ssize(labels), 1);
    return labels;
}

Value best_labels(const Call& c, const Value& scores, double margin) {
    const Shape labels = class_labels(c);
    require_length("the list of class labels", labels.size(), scores.shape[1]);
    const ReducedAxes classes(c.builder, scores.shape, {1}, false);
    const Value best = classes.reduce(Op::Max, [&](const Coords& at) { return load(scores, at); });
    const Value first = classes.reduce(Op::Min, [&](const Coords& at) {
        const Expr is_worse = less(load(scores, at) + margin, classes.result_at(best, at));
        return choose(is_worse, scores.shape[1] - 1, at[1]).expr();
    });
    const Value table = c.builder.constant(Array::from_integers(ElementType::Int64, {std::ssize(labels)}, labels));
    return each(c.builder, first,
                [&](const Expr& index) { return load(table, {ir::to_index(index, 0, std::ssize(labels) - 1)}); });
}

}  // namespace tp::ops
