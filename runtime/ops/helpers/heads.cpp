#include "runtime/ops/helpers/heads.hpp"

#include <cmath>

#include "runtime/ops/helpers/axes.hpp"
#include "runtime/ops/helpers/math.hpp"
#include "runtime/ops/helpers/reduced_axes.hpp"

namespace tp::ops {
namespace {

Value attention_weights(const Call& c, const Value& scores, const std::optional<Value>& sinks) {
    const ReducedAxes keys(c.builder, scores.shape, {3});
    const Value largest = keys.reduce(Op::Max, [&](const Coords& at) { return load(scores, at); });
    const auto weight = [&](const Coords& at) { return exp(load(scores, at) - load(largest, at)); };
    const Value sum = keys.reduce(Op::Add, weight);
    const Value inverse = c.builder.map(sum.shape, [&](const Coords& at) {
        return 1 /
               (sinks ? load(sum, at) + exp(cast(load(*sinks, {at[1]}), sum.type) - load(largest, at)) : load(sum, at));
    });
    return c.builder.map(scores.shape, [&](const Coords& at) {
        const Expr share = weight(at) * load(inverse, at);
        return select(equal(load(largest, at), identity(Op::Max, scores.type)), number(share, 0), share);
    });
}

}  // namespace

Value split_heads(const Call& c, const Value& x, int64_t heads) {
    require_rank(x, 3, 3);
    if (x.shape[2] % in_range("the number of heads", heads, 1) != 0) {
        fail(Fault::Shape, "a width of {} does not divide into {} heads", x.shape[2], heads);
    }
    return moved_axis(c.builder, reshape(c.builder, x, {x.shape[0], x.shape[1], heads, x.shape[2] / heads}), 2, 1);
}

Value merge_heads(const Call& c, const Value& x) {
    return reshape(c.builder, moved_axis(c.builder, x, 1, 2), {x.shape[0], x.shape[2], x.shape[1] * x.shape[3]});
}

int64_t heads_per_key(const Value& q, const Value& k, const Value& v) {
    require_same_type(q, k);
    require_shape("the tensor of keys, by heads,", k, {q.shape[0], k.shape[1], k.shape[2], q.shape[3]});
    require_shape("the tensor of values, by heads,", v, spliced(k.shape, 3, {v.shape[3]}));
    if (k.shape[1] > 0 && q.shape[1] % k.shape[1] == 0) return q.shape[1] / k.shape[1];
    fail(Fault::Shape, "{} heads of queries do not divide among {} heads of keys", q.shape[1], k.shape[1]);
}

Value grouped_product(const Call& c, const Value& a, const Value& b, int64_t group) {
    const Value rows = reshape(c.builder, a, {a.shape[0], b.shape[1], group * a.shape[2], a.shape[3]});
    return reshape(c.builder, c.builder.matmul(rows, b), spliced(a.shape, 3, {b.shape[3]}));
}

double default_scale(const Value& q) {
    return 1 / std::sqrt(static_cast<double>(q.shape[3]));
}

Attended attend(const Call& c, const Value& q, const Value& k, const Value& v, const Scoring& scoring) {
    ir::Builder& builder = c.builder;
    const int64_t group = heads_per_key(q, k, v);
    const double cap = scoring.cap;
    const Value queries = as_reals(builder, q);
    const Value product = grouped_product(c, queries, moved_axis(builder, as_reals(builder, k), 3, 2), group);
    const Value scores = each(builder, product, [&](const Expr& x) { return x * scoring.scale; });
    const Value capped =
        cap > 0 ? each(builder, scores, [&](const Expr& x) { return unary(Op::Tanh, x / cap) * cap; }) : scores;
    const Value masked = scoring.mask(capped);
    const Value weights = attention_weights(
        c, scoring.in_doubles ? converted(builder, masked, ElementType::Float64) : masked, scoring.sinks);
    const Value shares = converted(builder, weights, scores.type);
    return {scores, capped, masked, weights, grouped_product(c, shares, converted(builder, v, scores.type), group)};
}

Value rotated(const Call& c, const Value& x, const Value& cosines, const Value& sines, int64_t pairs, bool interleaved,
              const std::function<Coords(const Index& batch, const Index& time)>& row) {
    require_shape("the cache of sines", sines, cosines.shape);
    in_range("the number of rotated channels", 2 * pairs, 0, x.shape[3]);
    if (pairs == 0) return x;
    return c.builder.map(x.shape, [&](const Coords& at) {
        const Index channel = clamp(at[3], 0, 2 * pairs - 1);
        const Index pair = interleaved ? channel / 2 : channel % pairs;
        const Index half = interleaved ? channel % 2 : channel / pairs;
        const Index partner = interleaved ? pair * 2 + 1 - half : pair + pairs - half * pairs;
        const Coords entry = joined(row(at[0], at[2]), {pair});
        const Expr rotated_part = load(x, spliced(at, 3, {partner})) * load_broadcast(sines, entry);
        const Expr result =
            load(x, at) * load_broadcast(cosines, entry) + select(at_least(half, 1), rotated_part, -rotated_part);
        return select(at_least(at[3], 2 * pairs), load(x, at), result);
    });
}

}  // namespace tp::ops
