#pragma once

#include "runtime/ops/call.hpp"

// What ONNX's and ONNX Runtime's attention operators share. A tensor "by heads" is [batch, heads, time, size].
namespace tp::ops {

/// Rearranges [batch, time, heads * size] by heads, and back.
Value split_heads(const Call& c, const Value& x, int64_t heads);
Value merge_heads(const Call& c, const Value& x);

/// Checks that the queries, keys and values fit together, and returns how many query heads share each key head.
int64_t heads_per_key(const Value& q, const Value& k, const Value& v);

/// Multiplies matrices head by head, where each `group` heads of `a` share one head of `b`. A group's rows are stacked,
/// so `b` is not copied.
Value grouped_product(const Call& c, const Value& a, const Value& b, int64_t group);

double default_scale(const Value& q);

struct Scoring {
    double scale = 1;
    /// If this is positive, a tanh keeps the scores within it.
    double cap = 0;
    /// Is given the scores, [batch, heads, queries, keys]. It adds any bias, and makes a score -infinity where the
    /// query may not attend to the key.
    std::function<Value(const Value& scores)> mask;
    bool in_doubles = false;
    /// For each head, the score of one more key, whose value is zero.
    std::optional<Value> sinks;
};

/// The stages of an attention, in real_type(). The last is its result, by heads.
struct Attended {
    Value scores;
    Value capped;
    Value masked;
    Value weights;
    Value mixed;
};

/// A query with no key to attend to gets zeros.
Attended attend(const Call& c, const Value& q, const Value& k, const Value& v, const Scoring& scoring);

/// Rotates pairs of the first channels of each head. The tables have a column for each pair. `row` gives the other
/// coordinates in them for a batch entry and a time.
Value rotated(const Call& c, const Value& x, const Value& cosines, const Value& sines, int64_t pairs, bool interleaved,
              const std::function<Coords(const Index& batch, const Index& time)>& row);

}  // namespace tp::ops
