// The operators of language models. Arithmetic on float16 is done in float32.
#include "runtime/ir/building/loops.hpp"
#include "runtime/ops/graph_walker.hpp"
#include "runtime/ops/helpers/axes.hpp"
#include "runtime/ops/helpers/caches.hpp"
#include "runtime/ops/helpers/contractions.hpp"
#include "runtime/ops/helpers/heads.hpp"
#include "runtime/ops/helpers/math.hpp"
#include "runtime/ops/table.hpp"

namespace tp::ops {
namespace {

using enum ElementType;

/// Returns the input `i` as [batch, heads, time, size], whether it comes with three axes or four.
Value by_heads(const Call& c, size_t i, const char* heads) {
    const Value& x = c.floats(i);
    require_rank(x, 3, 4);
    return x.rank() == 4 ? x : split_heads(c, x, c.integer(heads));
}

/// Returns how many keys need scores. In a cache of fixed size, those past every 'nonpad_kv_seqlen' are all masked.
Size live_keys(const Call& c, const Value& keys) {
    constexpr int64_t kFewestToCount = 64;
    const Size all = keys.shape[2];
    if (!c.has_input(6)) return all;
    const Value& lengths = c.indices(6);
    require_shape("'nonpad_kv_seqlen'", lengths, {keys.shape[0]});
    if (c.has_output(3) || all.ceiling() < kFewestToCount || keys.count().is(0) || !c.walker().counts_on_gpu())
        return all;
    std::optional<Value>& longest = c.walker().shared_result("longest", lengths);
    if (!longest) {
        const Value most = c.builder.reduce(Op::Max, {}, lengths.shape, [&](const Coords&, const Coords& over) {
            return ir::to_index(load(lengths, over), 0, kMaxElements).expr();
        });
        longest = each(c.builder, most, [](const Expr& x) { return maximum(x, 0); });
    }
    return lesser(greater(c.walker().counted(*longest, kMaxElements), 1), all);
}

/// Adds the mask to scores of the shape [batch, heads, queries, keys], and sets a score to -infinity where the query
/// may not attend to the key. The scores may cover only the first of the `keys`.
Value masked(const Call& c, const Value& scores, const Size& keys) {
    const Size queries = scores.shape[2];
    const bool counted = c.has_input(6);
    const int64_t left = in_range("'left_window_size'", c.integer("left_window_size", -1), -1, INT32_MAX);
    const int64_t right = in_range("'right_window_size'", c.integer("right_window_size", -1), -1, INT32_MAX);
    return c.builder.map(scores.shape, [&](const Coords& at) {
        const Index valid = counted ? ir::to_index(load(c.input(6), {at[0]}), 0, keys) : Index(keys);
        const Index past = c.has_input(4) ? Index(c.input(4).shape[2]) : counted ? valid - queries : Index(0);
        const Index ahead = at[3] - at[2] - past;
        Expr allowed = at_least(valid - at[3], 1);
        if (c.flag("is_causal")) allowed = allowed & !at_least(ahead, 1);
        if (left >= 0) allowed = allowed & at_least(ahead, -left);
        if (right >= 0) allowed = allowed & !at_least(ahead, right + 1);
        Expr score = load(scores, at);
        if (c.has_input(3)) {
            const Value& mask = c.input(3);
            require_rank(mask, 1, 4);
            // From opset 24 a mask may be shorter than the keys. The keys past its end are masked out.
            const Size covered = c.opset >= 24 && mask.shape.back() != keys ? std::min(mask.shape.back(), keys) : keys;
            require_broadcasts_to("the mask", mask, spliced(scores.shape, 3, {covered}));
            const Expr entry = load_broadcast(mask, spliced(at, 3, {clamp(at[3], 0, covered - 1)}));
            allowed = allowed & !at_least(at[3], covered);
            if (mask.type == Bool) allowed = allowed & entry;
            if (mask.type != Bool) score = score + cast(entry, score.type());
        }
        return select(allowed, score, identity(Op::Max, score.type()));
    });
}

Value attention(Call& c) {
    ir::Builder& builder = c.builder;
    if (c.has_input(4) != c.has_input(5) || (c.has_input(4) && c.has_input(6))) {
        fail(Fault::BadModel, "'past_key' and 'past_value' must come together, and without 'nonpad_kv_seqlen'");
    }
    const auto present = [&](size_t i) {
        const Value fresh = by_heads(c, i, "kv_num_heads");
        if (c.has_input(i + 3)) require_rank(c.input(i + 3), 4, 4);
        Value all = c.has_input(i + 3) ? extended(c, c.input(i + 3), fresh, 2) : fresh;
        c.set_output(i, all);
        return all;
    };
    const Value q = by_heads(c, 0, "q_num_heads");
    const Value all_keys = present(1);
    const Value all_values = present(2);
    heads_per_key(q, all_keys, all_values);
    const Size live = live_keys(c, all_keys);
    const Value k = section(builder, all_keys, 2, 0, live);
    const Attended result = attend(c, q, k, section(builder, all_values, 2, 0, live),
                                   {.scale = c.real("scale", default_scale(q)),
                                    .cap = c.real("softcap"),
                                    .mask = [&](const Value& scores) { return masked(c, scores, all_keys.shape[2]); },
                                    .in_doubles = c.type("softmax_precision", Float32) == Float64});
    const std::array stages{result.scores, result.capped, result.masked, result.weights};
    c.set_output(3, converted(builder, stages.at(c.integer("qk_matmul_output_mode")), q.type));
    return converted(builder, c.input(0).rank() == 3 ? merge_heads(c, result.mixed) : result.mixed, q.type);
}

Value rotary_embedding(Call& c) {
    const Value x = by_heads(c, 0, "num_heads");
    const int64_t given = in_range("'rotary_embedding_dim'", c.integer("rotary_embedding_dim"), 0, x.shape[3]);
    const int64_t channels = given > 0 ? given : int64_t{x.shape[3]};
    if (channels % 2 != 0)
        fail(Fault::Shape, "it rotates {} channels of each head, but needs an even number", channels);
    const int64_t pairs = channels / 2;
    const Value& cosines = c.floats(1);
    if (c.has_input(3)) {
        require_rank(cosines, 2, 2);
        require_shape("the cache of cosines", cosines, {cosines.shape[0].is(0) ? Size(1) : cosines.shape[0], pairs});
        require_broadcasts_to("the tensor of positions", c.indices(3), {x.shape[0], x.shape[2]});
    } else {
        require_broadcasts_to("the cache of cosines", cosines, {x.shape[0], x.shape[2], pairs});
    }
    const Value y =
        rotated(c, x, cosines, c.floats(2), pairs, c.flag("interleaved"), [&](const Index& batch, const Index& time) {
            const Coords entry{batch, time};
            return c.has_input(3) ? Coords{position(load_broadcast(c.input(3), entry), cosines.shape[0])} : entry;
        });
    return c.input(0).rank() == 3 ? merge_heads(c, y) : y;
}

/// Returns the input `i`, or zeros of `type` if it is omitted.
Value state_or_zeros(const Call& c, size_t i, ElementType type, const Sizes& shape) {
    if (!c.has_input(i)) return c.builder.zeros(type, shape);
    require_shape("the past state", c.floats(i), shape);
    return c.input(i);
}

Value causal_conv(Call& c) {
    const Value& x = c.floats(0);
    const Value& weights = c.input(1);
    require_rank(x, 3, 3);
    require_rank(weights, 3, 3);
    const int64_t history = in_range("the kernel's size", weights.shape[2], 1) - 1;
    require_shape("the tensor of weights", weights, {x.shape[1], 1, history + 1});
    const Value whole = concat(c.builder, {state_or_zeros(c, 3, x.type, spliced(x.shape, 2, {history})), x}, 2);
    c.set_output(1, section(c.builder, whole, 2, x.shape[2], history));
    Value y = with_bias(c, c.builder.conv(whole, weights, {x.shape[2]}, {{1}, {1}, {0}, x.shape[1]}), 2);
    if (c.text("activation", "none") == "none") return y;
    return each(c.builder, y, [](const Expr& e) { return e * logistic(e); });
}

/// Returns one of LinearAttention's gates, split by heads, if the update rule uses it. The input has one value for all
/// heads, one for each head, or the whole shape `per_head`.
std::optional<Value> gate_input(const Call& c, size_t i, const char* name, bool wanted, const Sizes& per_head) {
    if (c.has_input(i) != wanted) {
        fail(Fault::BadModel, "its update rule {} the input '{}'", wanted ? "needs" : "does not take", name);
    }
    if (!wanted) return std::nullopt;
    require_rank(c.floats(i), 3, 3);
    const Value gate = split_heads(c, c.input(i), c.input(i).shape[2] == 1 ? Size(1) : per_head[1]);
    require_broadcasts_to(fmt::format("'{}', by heads,", name), gate, per_head);
    return converted(c.builder, gate, real_type(c.input(0).type));
}

Value linear_attention(Call& c) {
    ir::Builder& builder = c.builder;
    const ElementType type = c.floats(0).type;
    const auto operand = [&](size_t i, const char* heads) {
        require_same_type(c.input(0), c.input(i));
        return as_reals(builder, split_heads(c, c.input(i), c.integer(heads)));
    };
    const Value q = operand(0, "q_num_heads");
    const Value k = operand(1, "kv_num_heads");
    const Value v = operand(2, "kv_num_heads");
    const int64_t group = heads_per_key(q, k, v);
    const Size steps = within_step_limit(q.shape[2]);
    require_length("the keys' time axis", k.shape[2], steps);
    const std::string_view rule = c.text("update_rule", "gated_delta");
    const std::optional<Value> decay = gate_input(c, 4, "decay", rule.starts_with("gated"), k.shape);
    const std::optional<Value> beta = gate_input(c, 5, "beta", rule.ends_with("delta"), spliced(k.shape, 3, {1}));
    const Value past = state_or_zeros(c, 3, type, {k.shape[0], k.shape[1], k.shape[3], v.shape[3]});

    const auto step = [&](const Index& now, const std::vector<Value>& before) {
        Value state = before[0];
        const auto row = [&](const Value& x) {
            return builder.map(spliced(x.shape, 2, {1}),
                               [&](const Coords& at) { return load(x, spliced(at, 2, {now})); });
        };
        if (decay) {
            state = builder.map(state.shape, [&](const Coords& at) {
                return load(state, at) * exp(load(*decay, {at[0], at[1], now, at[2]}));
            });
        }
        const Value key = row(k);
        Value written = row(v);
        if (beta) {
            written = builder.elementwise({row(*beta), written, builder.matmul(key, state)},
                                          [](const std::vector<Expr>& e) { return e[0] * (e[1] - e[2]); });
        }
        state = builder.elementwise({state, moved_axis(builder, key, 3, 2), written},
                                    [](const std::vector<Expr>& e) { return e[0] + e[1] * e[2]; });
        return std::vector{state, picked(builder, grouped_product(c, row(q), state, group), 2, 0)};
    };
    Value state = converted(builder, past, q.type);
    Value y = builder.zeros(q.type, spliced(q.shape, 3, {v.shape[3]}));
    if (steps > 0) {
        const std::vector<Value> last = iterate(builder, steps, {state}, step);
        state = last[0];
        y = moved_axis(builder, last[1], 0, 2);
    }
    c.set_output(1, converted(builder, state, past.type));
    const double scale = c.real("scale") != 0 ? c.real("scale") : default_scale(q);
    return each(builder, merge_heads(c, y), [&](const Expr& x) { return cast(x * scale, type); });
}

using namespace attr;

constexpr AttributeRule kQueryHeads = integer("q_num_heads");
constexpr AttributeRule kKeyHeads = integer("kv_num_heads");

constexpr Row kRows[] = {
    {"Attention",
     23,
     {3, 7},
     {1, 4},
     attention,
     {kQueryHeads, kKeyHeads, flag("is_causal"), real("scale"), real("softcap"),
      integer("qk_matmul_output_mode", "0|1|2|3"), integer("softmax_precision", "1|10|11|16"),
      integer("left_window_size").from(25), integer("right_window_size").from(25)}},
    {"RotaryEmbedding",
     23,
     {3, 4},
     1,
     rotary_embedding,
     {flag("interleaved"), integer("num_heads"), integer("rotary_embedding_dim")}},
    {"CausalConvWithState", 27, {2, 4}, {1, 2}, causal_conv, {text("activation", "none|silu|swish")}},
    {"LinearAttention",
     27,
     {3, 6},
     {1, 2},
     linear_attention,
     {kQueryHeads.required(), kKeyHeads.required(), real("scale"), integer("chunk_size"),
      text("update_rule", "linear|gated|delta|gated_delta")}},
};

}  // namespace

Family attention_family() {
    return {"Attention", kRows};
}

}  // namespace tp::ops
