// Losses over scores of the shape [batch, classes, ...].
#include "runtime/ops/helpers/axes.hpp"
#include "runtime/ops/helpers/math.hpp"
#include "runtime/ops/helpers/reduced_axes.hpp"
#include "runtime/ops/table.hpp"

namespace tp::ops {
namespace {

using enum ElementType;

Value loss_of(const Call& c, const Value& logs) {
    const Value& labels = c.indices(1);
    const int64_t classes = in_range("the number of classes", logs.shape[1], 1);
    require_shape("the tensor of labels", labels, spliced(logs.shape, 1, {}));
    if (c.has_input(2)) require_shape("the list of weights", c.floats(2), {classes});
    const ElementType real = real_type(logs.type);
    const auto label = [&](const Coords& at) { return position(load(labels, at), classes); };
    const auto unless_ignored = [&](const Coords& at, const Expr& x) {
        const Expr ignored = ir::literal(Int64, ir::Scalar{c.integer("ignore_index")});
        return c.has("ignore_index") ? select(equal(cast(load(labels, at), Int64), ignored), number(x, 0), x) : x;
    };
    const auto weight = [&](const Coords& at) {
        return c.has_input(2) ? cast(load(c.input(2), {label(at)}), real) : ir::literal(real, 1.0);
    };
    const auto loss = [&](const Coords& at) {
        return unless_ignored(at, -to_real(load(logs, joined({at[0], label(at)}, part(at, 1)))) * weight(at));
    };
    const std::string_view reduction = c.text("reduction", "mean");
    if (reduction == "none") return c.builder.map(labels.shape, loss);
    const ReducedAxes all(c.builder, labels.shape, axes_from(0, labels.rank()), false);
    Value sum = all.reduce(Op::Add, loss);
    if (reduction == "sum") return sum;
    const Value weights = all.reduce(Op::Add, [&](const Coords& at) { return unless_ignored(at, weight(at)); });
    return c.builder.map({}, [&](const Coords& at) { return load(sum, at) / load(weights, at); });
}

template <bool from_scores>
Value loss(Call& c) {
    const Value& x = c.floats(0);
    require_rank(x, 2);
    const Value logs = from_scores ? ReducedAxes(c.builder, x.shape, {1}).softmax(as_reals(c.builder, x), true) : x;
    c.set_output(1, converted(c.builder, logs, x.type));
    return converted(c.builder, loss_of(c, logs), x.type);
}

constexpr AttributeRule kIgnored = attr::integer("ignore_index");
constexpr AttributeRule kReduction = attr::text("reduction", "none|sum|mean");

constexpr Row kRows[] = {
    {"NegativeLogLikelihoodLoss", 12, {2, 3}, 1, loss<false>, {kIgnored, kReduction}},
    {"SoftmaxCrossEntropyLoss", 12, {2, 3}, {1, 2}, loss<true>, {kIgnored, kReduction}},
};

}  // namespace

Family loss_family() {
    return {"Losses", kRows};
}

}  // namespace tp::ops
