// Top-k and top-p each keep the scores above some threshold. Searching for that is exact for any k and p, and much
// cheaper than sorting the vocabulary.
#include "editor/importer/fitting/sampler.hpp"

#include <cmath>

namespace tp::importer {
namespace {

using enum ElementType;

/// Each round narrows the range by the number of probes, so these rounds reach the 24 bits of a float.
constexpr int kProbes = 8;
constexpr int kRounds = 8;
/// A token that scores this far below the best is never drawn.
constexpr double kNegligible = -32;

TensorIndex penalised(GraphWriter& w, TensorIndex logits, TensorIndex history, TensorIndex penalty) {
    const TensorIndex seen = w.reshape(history, {-1});
    const TensorIndex scores = w.op("Gather", {logits, seen});
    const TensorIndex lowered = w.op(
        "Where", {w.op("Less", {scores, w.number(0)}), w.op("Mul", {scores, penalty}), w.op("Div", {scores, penalty})});
    return w.op("ScatterElements", {logits, seen, lowered});
}

TensorIndex restricted(GraphWriter& w, TensorIndex scores, TensorIndex allowed) {
    const TensorIndex is_free = w.op("Equal", {w.op("Shape", {allowed}), w.integers({0})});
    const TensorIndex others = w.op("Where", {is_free, scores, w.number(-INFINITY)});
    return w.op("ScatterElements", {others, allowed, w.op("Gather", {scores, allowed})});
}

/// Finds the highest threshold, from `low` up to 0, for which the scores that reach it have a total weight of `target`.
TensorIndex threshold(GraphWriter& w, TensorIndex scores, TensorIndex weights, TensorIndex target, TensorIndex low,
                      TensorIndex probes) {
    const TensorIndex steps = w.op("Mul", {probes, w.op("Neg", {low})});
    for (int round = 0; round < kRounds; ++round) {
        const TensorIndex tried = w.op("Add", {low, w.op("Mul", {steps, w.number(std::pow(kProbes, -round))})});
        const TensorIndex reaches = w.op("GreaterOrEqual", {scores, w.unsqueeze(tried, {1})});
        const TensorIndex totals = w.reduce("ReduceSum", w.op("Where", {reaches, weights, w.number(0)}), 1);
        const TensorIndex good = w.op("Where", {w.op("GreaterOrEqual", {totals, target}), tried, low});
        low = w.op("ReduceMax", {w.concat({low, good}, 0)});
    }
    return low;
}

/// The token whose score is the highest once this noise is added is a draw from the scores' softmax.
TensorIndex gumbel_noise(GraphWriter& w, TensorIndex like) {
    const TensorIndex u = w.op("RandomUniformLike", {like});
    // Near 1, a GPU's logarithm may even have the wrong sign. But -ln u is always between 1 - u and (1 - u) / u.
    const TensorIndex rest = w.op("Sub", {w.number(1), u});
    const TensorIndex bounded =
        w.op("Min", {w.op("Max", {w.op("Neg", {w.op("Log", {u})}), rest}), w.op("Div", {rest, u})});
    return w.op("Neg", {w.op("Log", {bounded})});
}

}  // namespace

TensorIndex write_sampler(GraphWriter& w, const SamplerInputs& inputs) {
    const TensorIndex penalty = w.pick(inputs.settings, 0, 0);
    const TensorIndex temperature = w.pick(inputs.settings, 0, 1);
    const TensorIndex top_k = w.pick(inputs.settings, 0, 2);
    const TensorIndex top_p = w.pick(inputs.settings, 0, 3);
    const TensorIndex noise = w.pick(inputs.settings, 0, 4);

    const TensorIndex all = penalised(w, inputs.logits, inputs.history, penalty);
    const TensorIndex allowed = restricted(w, all, inputs.allowed);
    const TensorIndex best = w.op("ReduceMax", {allowed});
    const auto scaled = [&](TensorIndex x) { return w.op("Div", {w.op("Sub", {x, best}), temperature}); };
    const TensorIndex scores = scaled(allowed);
    const auto where_above = [&](TensorIndex low, TensorIndex values, double otherwise) {
        return w.op("Where", {w.op("GreaterOrEqual", {scores, low}), values, w.number(otherwise)});
    };

    TensorIndex low = w.op("Max", {scaled(w.op("ReduceMin", {all})), w.number(kNegligible)});
    low = threshold(w, scores, w.number(1), top_k, low, inputs.top_k_probes);
    const TensorIndex weights = where_above(low, w.op("Exp", {scores}), 0);
    low = threshold(w, scores, weights, w.op("Mul", {w.op("ReduceSum", {weights}), top_p}), low, inputs.top_p_probes);
    const TensorIndex noisy = w.op("Add", {scores, w.op("Mul", {gumbel_noise(w, scores), noise})});
    return w.cast(w.op("ArgMax", {where_above(low, noisy, -INFINITY)}), Int32);
}

}  // namespace tp::importer
