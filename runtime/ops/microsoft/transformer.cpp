// The attention and embedding operators that ONNX Runtime's transformer optimiser and GenAI's model builder write.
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

void refuse_input(const Call& c, size_t i, const char* name, const char* advice) {
    if (c.has_input(i)) fail(Fault::Unsupported, "the input '{}' is not supported; {}", name, advice);
}

/// A scale of 0 means the default.
double scale_of(const Call& c, const Value& q) {
    return c.real("scale") != 0 ? c.real("scale") : default_scale(q);
}

/// Whether a padding mask lets a query see a key. The mask has a number for each key, or else says for each batch entry
/// where its keys end, and then perhaps where they start.
Expr is_unpadded(const Value& mask, const Sizes& scores, const Coords& at) {
    require_rank(mask, 1, 3);
    if (mask.rank() > 1) {
        const bool per_query = mask.rank() == 3;
        require_broadcasts_to("the mask", mask,
                              per_query ? Sizes{scores[0], scores[2], scores[3]} : Sizes{scores[0], scores[3]});
        return less(0, load_broadcast(mask, per_query ? Coords{at[0], at[2], at[3]} : Coords{at[0], at[3]}));
    }
    const auto reaches = [&](const Index& entry) {
        return at_least(at[3] - ir::to_index(load(mask, {entry}), 0, scores[3]), 0);
    };
    if (mask.shape[0] == scores[0] || mask.shape[0] == 3 * scores[0] + 2) return !reaches(at[0]);
    require_length("the mask", mask.shape[0], 2 * scores[0]);
    return (!reaches(at[0])) & reaches(at[0] + scores[0]);
}

Expr with_attention_bias(const Value& scores, const std::optional<Value>& bias, const Coords& at) {
    if (!bias) return load(scores, at);
    require_broadcasts_to("the attention bias", *bias, scores.shape);
    return load(scores, at) + cast(load_broadcast(*bias, at), scores.type);
}

/// Attends as Attention and MultiHeadAttention do. The first `past` keys come from earlier runs.
Attended attend_padded(const Call& c, const std::array<Value, 3>& qkv, const Size& past, size_t mask,
                       const std::optional<Value>& bias) {
    const Size queries = qkv[0].shape[2];
    const bool causal = c.flag("unidirectional") && (surely(qkv[1].shape[2] == past + queries) || queries > 1);
    const auto masked = [&](const Value& scores) {
        return c.builder.map(scores.shape, [&](const Coords& at) {
            Expr score = with_attention_bias(scores, bias, at);
            if (c.has_input(mask))
                score = score + select(is_unpadded(c.indices(mask), scores.shape, at), number(score, 0),
                                       number(score, c.real("mask_filter_value", -10000)));
            return causal ? select(at_least(at[3] - at[2] - past, 1), identity(Op::Max, score.type()), score) : score;
        });
    };
    return attend(c, qkv[0], qkv[1], qkv[2], {.scale = scale_of(c, qkv[0]), .mask = masked});
}

/// The rest of Attention and QAttention. `project` gives some columns of the product of the input and the weights.
Value attend_projected(Call& c, const std::function<Value(const Size& first, const Size& count)>& project, size_t mask,
                       size_t cache, const std::optional<Value>& bias) {
    require_rank(c.input(0), 3, 3);
    require_rank(c.input(1), 2, 2);
    const int64_t columns = c.input(1).shape[1];
    const Shape widths = c.integers("qkv_hidden_sizes", Shape(3, columns / 3));
    require_length("'qkv_hidden_sizes'", widths.size(), 3);
    if (c.has_input(2)) require_shape("the bias", c.input(2), {columns});
    std::array<Value, 3> qkv;
    Size first = 0;
    for (size_t i = 0; i < qkv.size(); first += widths[i++]) {
        Value x = project(first, in_range("a hidden size", widths[i], 1, columns - first));
        if (c.has_input(2)) x = c.apply("Add", {x, section(c.builder, c.input(2), 0, first, widths[i])});
        qkv[i] = split_heads(c, x, c.integer("num_heads"));
    }
    require_length("the weights' last axis", columns, first);
    Size past = 0;
    if (c.has_input(cache) || c.has_output(1)) {
        Value both = stacked(c.builder, {qkv[1], qkv[2]});
        if (c.has_input(cache)) {
            require_rank(c.input(cache), 5, 5);
            past = c.input(cache).shape[3];
            both = extended(c, c.input(cache), both, 3);
            for (const int i : {0, 1}) qkv[1 + i] = picked(c.builder, both, 0, i);
        }
        c.set_output(1, both);
    }
    return converted(c.builder, merge_heads(c, attend_padded(c, qkv, past, mask, bias).mixed), qkv[0].type);
}

Value attention(Call& c) {
    const auto project = [&](const Size& first, const Size& count) {
        return matrix_product(c.builder, c.floats(0), section(c.builder, c.input(1), 1, first, count));
    };
    return attend_projected(c, project, 3, 4, c.optional_input(5));
}

Value quantised_attention(Call& c) {
    const auto project = [&](const Size& first, const Size& count) {
        const auto columns = [&](size_t i) -> std::optional<Value> {
            if (!c.has_input(i) || c.input(i).count() == 1) return c.optional_input(i);
            require_shape("a scale or zero point", c.input(i), {c.input(1).shape[1]});
            return section(c.builder, c.input(i), 0, first, count);
        };
        const Value sums =
            c.hand_over("MatMulInteger", 10,
                        {c.input(0), section(c.builder, c.input(1), 1, first, count), c.optional_input(6), columns(7)});
        const Value scale = c.apply("Mul", {c.floats(3), columns(4).value()});
        require_broadcasts_to("a scale", scale, {count});
        return c.apply("Mul", {converted(c.builder, sums, scale.type), scale});
    };
    return attend_projected(c, project, 5, 8, std::nullopt);
}

/// Returns MultiHeadAttention's queries, keys and values by heads, with their biases.
std::array<Value, 3> unpacked_inputs(const Call& c) {
    const int64_t heads = c.integer("num_heads");
    std::array<Value, 3> qkv;
    Size first = 0;
    for (size_t i = 0; i < qkv.size(); ++i) {
        // An input of five axes is [batch, time, heads, parts, size], and also holds the inputs after it.
        size_t source = i;
        while (source > 0 && !c.has_input(source)) --source;
        Value x = c.floats(source);
        if (x.rank() == 5 || source != i) {
            require_rank(x, 5, 5);
            require_length("the packed axis", x.shape[3], 3 - source);
            x = reshape(c.builder, picked(c.builder, x, 3, static_cast<int64_t>(i - source)),
                        {x.shape[0], x.shape[1], x.shape[2] * x.shape[4]});
        }
        require_rank(x, 3, i == 0 ? 3 : 4);
        // Keys and values that come by heads have their biases already.
        if (x.rank() == 3 && c.has_input(3)) {
            require_rank(c.input(3), 1, 1);
            in_range("the length of the bias", c.input(3).shape[0], first + x.shape[2]);
            x = c.apply("Add", {x, section(c.builder, c.input(3), 0, first, x.shape[2])});
        }
        qkv[i] = x.rank() == 3 ? split_heads(c, x, heads) : x;
        first += qkv[i].shape[1] * qkv[i].shape[3];
    }
    return qkv;
}

Value multi_head_attention(Call& c) {
    refuse_input(c, 8, "past_sequence_length", "export it with caches that grow, and not for beam search");
    std::array<Value, 3> qkv = unpacked_inputs(c);
    if (c.has_input(6) != c.has_input(7)) fail(Fault::BadModel, "'past_key' and 'past_value' must come together");
    for (const size_t i : {1, 2}) {
        if (c.has_input(5 + i)) {
            require_rank(c.input(5 + i), 4, 4);
            qkv[i] = extended(c, c.input(5 + i), qkv[i], 2);
        }
        c.set_output(i, qkv[i]);
    }
    const Attended result =
        attend_padded(c, qkv, c.has_input(6) ? c.input(6).shape[2] : Size(0), 4, c.optional_input(5));
    if (c.has_output(3)) c.set_output(3, converted(c.builder, result.masked, qkv[0].type));
    return converted(c.builder, merge_heads(c, result.mixed), qkv[0].type);
}

/// Rotates by the tables in the input `cosines` and the one after it. The positions are [batch, time] or, with
/// `are_starts`, those of each batch entry's first time.
Value rotated_at(const Call& c, const Value& x, size_t cosines, bool interleaved, const Value& positions,
                 bool are_starts) {
    const Value& table = c.floats(cosines);
    require_rank(table, 2, 2);
    in_range("the length of the cache of cosines", table.shape[0], 1);
    require_broadcasts_to("the tensor of positions", positions,
                          are_starts ? Sizes{x.shape[0]} : Sizes{x.shape[0], x.shape[2]});
    return rotated(
        c, x, table, c.floats(cosines + 1), table.shape[1], interleaved, [&](const Index& batch, const Index& time) {
            const Index given = ir::to_index(
                load_broadcast(positions, are_starts ? Coords{batch} : Coords{batch, time}), 0, table.shape[0] - 1);
            return Coords{are_starts ? clamp(given + time, 0, table.shape[0] - 1) : given};
        });
}

Value rotary_embedding(Call& c) {
    const Value& x = c.floats(0);
    require_rank(x, 3, 4);
    require_rank(c.input(2), 2, 2);
    const Size channels = in_range("the number of rotated channels", 2 * c.input(2).shape[1], 2);
    if (c.flag("rotary_embedding_dim"))
        require_length("a row of cosines, doubled,", channels, c.integer("rotary_embedding_dim"));
    const Value heads =
        x.rank() == 4
            ? x
            : split_heads(c, x, c.flag("num_heads") ? c.integer("num_heads") : int64_t{x.shape[2] / channels});
    const Value y = rotated_at(c, heads, 2, c.flag("interleaved"), c.indices(1), c.input(1).rank() < 2);
    return x.rank() == 4 ? y : merge_heads(c, y);
}

class GroupQueryAttention {
public:
    explicit GroupQueryAttention(Call& c) : c_(c), queries_(c.floats(0).rank() == 3 ? c.input(0).shape[1] : Size(0)) {
        require_rank(c.input(0), 3, 3);
        refuse_input(c, 16, "query_seqlens", "export it without padded chunks");
        if (c.has_input(3) != c.has_input(4)) fail(Fault::BadModel, "'past_key' and 'past_value' must come together");
        require_length("'seqlens_k'", c.indices(5).count(), c.input(0).shape[0]);
        require_length("'total_sequence_length'", c.input(6).count(), 1);
        last_ = reshape(c.builder, c.input(5), {c.input(5).count()});
        keys_ = in_range("'total_sequence_length'", c.host_sizes(6)[0], queries_);
        if (c.has_input(3)) {
            require_rank(c.input(3), 4, 4);
            // A cache that has room for all the keys keeps its size.
            if (keys_ <= c.input(3).shape[2]) length_ = c.input(3).shape[2];
        }
        // All layers then share one list, and the GPU turns it into sizes only once.
        std::optional<Value>& shared =
            c.walker().shared_result(fmt::format("starts {} {}", queries_.key(), keys_.key()), c.input(5));
        if (!shared) {
            shared = c.builder.map(last_.shape, [&](const Coords& at) {
                return clamp(end(at[0]) - queries_, 0, keys_ - queries_).expr();
            });
        }
        starts_ = *shared;
    }

    Value run() {
        const Value q = positioned(part(0), 14, "q_norm_epsilon");
        const Value k = present(positioned(part(1), 15, "k_norm_epsilon"), 1);
        const Value v = present(part(2), 2);
        Scoring scoring{scale_of(c_, q), c_.real("softcap"), [this](const Value& scores) { return masked(scores); }};
        if (c_.integer("smooth_softmax") > 0) scoring.sinks = c_.builder.zeros(q.type, {q.shape[1]});
        if (c_.has_input(11)) {
            require_shape("'head_sink'", c_.floats(11), {q.shape[1]});
            scoring.sinks = c_.input(11);
        }
        return converted(c_.builder, merge_heads(c_, attend(c_, q, k, v, scoring).mixed), q.type);
    }

private:
    /// How many keys a batch entry has, with those of this run.
    Index end(const Index& batch) const { return ir::to_index(load(last_, {batch}), -1, keys_ - 1) + 1; }

    /// The new queries, keys or values by heads. They may be packed in the first input.
    Value part(size_t i) const {
        const int64_t heads = in_range("'num_heads'", c_.integer("num_heads"), 1);
        const int64_t shared = in_range("'kv_num_heads'", c_.integer("kv_num_heads"), 1);
        const int64_t count = i == 0 ? heads : shared;
        if (c_.has_input(1)) {
            const Value x = split_heads(c_, c_.floats(i), count);
            require_shape("an input, by heads,", x, {last_.shape[0], count, queries_, x.shape[3]});
            return x;
        }
        const Value all = split_heads(c_, c_.input(0), heads + 2 * shared);
        return section(c_.builder, all, 1, i == 0 ? 0 : i == 1 ? heads : heads + shared, count);
    }

    /// Applies any normalisation of each head, and then any rotation.
    Value positioned(Value x, size_t gain, const char* epsilon) const {
        if (c_.has_input(gain)) {
            const auto least = static_cast<float>(c_.real(epsilon, c_.real("qk_norm_epsilon", 1e-6)));
            x = c_.apply("RMSNormalization", {x, c_.input(gain)}, {{"epsilon", least}});
        }
        if (!c_.flag("do_rotary")) return x;
        return rotated_at(c_, x, 7, c_.flag("rotary_interleaved"), c_.has_input(9) ? c_.indices(9) : starts_,
                          !c_.has_input(9));
    }

    /// Adds new keys or values to the earlier ones, sets the output `i` to all of them, and returns the live ones.
    Value present(const Value& fresh, size_t i) const {
        Value past = c_.builder.zeros(fresh.type, spliced(fresh.shape, 2, {0}));
        // GenAI leaves a head's size free, so import tries the model with caches that are empty along every free axis.
        if (c_.has_input(i + 2) && !c_.input(i + 2).count().is(0)) {
            past = c_.input(i + 2);
            require_same_type(past, fresh);
            require_shape("a cache", past, spliced(fresh.shape, 2, {c_.input(3).shape[2]}));
        }
        const Value all = extended_at(c_, past, fresh, 2, length_.value_or(keys_), starts_);
        c_.set_output(i, all);
        return section(c_.builder, all, 2, 0, keys_);
    }

    Value masked(const Value& scores) const {
        const int64_t window = in_range("'local_window_size'", c_.integer("local_window_size", -1), -1, INT32_MAX);
        std::optional<Value> bias = c_.optional_input(10);
        if (bias) {
            require_rank(*bias, 4, 4);
            if (bias->shape[3] > keys_) bias = section(c_.builder, *bias, 3, 0, keys_);
        }
        return c_.builder.map(scores.shape, [&](const Coords& at) {
            const Index ahead = at[3] - at[2] - ir::to_index(load(starts_, {at[0]}), 0, keys_);
            Expr allowed = c_.flag("causal", true) ? !at_least(ahead, 1) : at_least(end(at[0]) - at[3], 1);
            if (window >= 0) allowed = allowed & at_least(ahead, 1 - window);
            return select(allowed, with_attention_bias(scores, bias, at), identity(Op::Max, scores.type));
        });
    }

    Call& c_;
    Size queries_;
    /// The most keys that any batch entry has, and the length of a cache of fixed size.
    Size keys_;
    std::optional<Size> length_;
    /// For each batch entry, the position of its last key, and that of its first new one.
    Value last_;
    Value starts_;
};

/// EmbedLayerNormalization, with `table` giving the real values of the inputs 2 to 6.
Value embed(Call& c, const std::function<Value(size_t i)>& table, const std::optional<Value>& positions) {
    const Value& ids = c.indices(0);
    require_rank(ids, 2, 2);
    const auto rows = [&](size_t i, const Value& indices) {
        require_rank(c.input(i), 2, 2);
        require_broadcasts_to("a tensor of indices", indices, ids.shape);
        return c.apply("Gather", {table(i), indices});
    };
    const Value in_order = c.builder.map({ids.shape[1]}, [](const Coords& at) { return at[0].expr(); });
    Value sum = c.apply("Add", {rows(2, ids), rows(3, positions.value_or(in_order))});
    if (!positions) in_range("the number of tokens", ids.shape[1], 0, c.input(3).shape[0]);
    if (c.has_input(1)) sum = c.apply("Add", {sum, rows(4, c.input(1))});
    c.set_output(2, sum);
    if (c.has_input(7)) require_shape("the mask", c.input(7), ids.shape);
    c.set_output(
        1, !c.has_input(7)
               ? c.builder.zeros(Int32, {ids.shape[0]})
               : c.builder.reduce(Op::Add, {ids.shape[0]}, {ids.shape[1]}, [&](const Coords& at, const Coords& over) {
                     return cast(equal(load(c.input(7), {at[0], over[0]}), 1), Int32);
                 }));
    return c.apply("LayerNormalization", {sum, table(5), table(6)},
                   {{"epsilon", static_cast<float>(c.real("epsilon", 1e-12))}});
}

Value embed_layer_normalization(Call& c) {
    return embed(
        c, [&](size_t i) { return c.input(i); }, c.optional_input(8));
}

Value quantised_embed_layer_normalization(Call& c) {
    return embed(
        c,
        [&](size_t i) {
            return c.apply("DequantizeLinear", {c.input(i), c.input(i + 6), c.input(i + 11)});
        },
        std::nullopt);
}

using namespace attr;

constexpr AttributeRule kHeads = integer("num_heads").required();
constexpr AttributeRule kScale = real("scale");
constexpr AttributeRule kFilter = real("mask_filter_value");
constexpr AttributeRule kCausal = flag("unidirectional");
constexpr std::array<AttributeRule, 9> kProjected{kHeads,
                                                  kScale,
                                                  kFilter,
                                                  kCausal,
                                                  integers("qkv_hidden_sizes"),
                                                  integer("do_rotary", "0"),
                                                  integer("rotary_embedding_dim"),
                                                  integer("past_present_share_buffer", "0")};
constexpr std::array kGrouped{kHeads,
                              integer("kv_num_heads").required(),
                              kScale,
                              real("softcap"),
                              flag("causal"),
                              integer("local_window_size"),
                              flag("do_rotary"),
                              flag("rotary_interleaved"),
                              integer("smooth_softmax"),
                              real("qk_norm_epsilon"),
                              real("q_norm_epsilon"),
                              real("k_norm_epsilon"),
                              integer("qk_output", "0"),
                              integer("sliding_window_cache", "0"),
                              text("k_quant_type", "NONE"),
                              text("v_quant_type", "NONE"),
                              integer("kv_cache_bit_width")};

constexpr Row kRows[] = {
    {"Attention", 1, {2, 6}, {1, 2}, attention, kProjected, kMicrosoft},
    {"QAttention", 1, {5, 9}, {1, 2}, quantised_attention, kProjected, kMicrosoft},
    {"MultiHeadAttention", 1, {1, 10}, {1, 4}, multi_head_attention, {kHeads, kScale, kFilter, kCausal}, kMicrosoft},
    {"GroupQueryAttention",
     1,
     {1, 17},
     {1, 3},
     [](Call& c) { return GroupQueryAttention(c).run(); },
     {},
     kMicrosoft,
     kGrouped},
    {"RotaryEmbedding",
     1,
     4,
     1,
     rotary_embedding,
     {flag("interleaved"), integer("num_heads"), integer("rotary_embedding_dim"), kScale,
      integer("is_packed_batching", "0")},
     kMicrosoft},
    {"EmbedLayerNormalization",
     1,
     {1, 9},
     {1, 3},
     embed_layer_normalization,
     {real("epsilon"), integer("mask_index_type")},
     kMicrosoft},
    {"QEmbedLayerNormalization",
     1,
     {1, 18},
     {1, 2},
     quantised_embed_layer_normalization,
     {real("epsilon")},
     kMicrosoft},
};

}  // namespace

Family transformer_family() {
    return {"Transformers, of ONNX Runtime", kRows};
}

}  // namespace tp::ops
