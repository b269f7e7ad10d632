#include "editor/importer/fitting/tails.hpp"

#include <fmt/ranges.h>

#include "editor/importer/fitting/ports.hpp"
#include "editor/importer/fitting/tail.hpp"
#include "editor/importer/text.hpp"

namespace tp::importer {
namespace {

int64_t axis_of(const Tail& tail, int64_t fallback) {
    return tail.integer("axis", fallback, -kMaxRank, kMaxRank - 1);
}

void softmax(Tail& tail) {
    tail.add_result("probabilities", tail.w.op("Softmax", {tail.source()}, {{"axis", axis_of(tail, -1)}}), true);
}

void argmax(Tail& tail) {
    tail.add_result(
        "class", tail.w.op("ArgMax", {tail.source()}, {{"axis", axis_of(tail, -1)}, {"keepdims", int64_t{0}}}), true);
}

void top_k(Tail& tail) {
    const Tensors best = tail.w.op_with_outputs(2, "TopK", {tail.source(), tail.w.integers({tail.integer("k", 5, 1)})},
                                                {{"axis", axis_of(tail, -1)}});
    tail.add_result("scores", best[0]);
    tail.add_result("classes", best[1], true);
}

void last_position(Tail& tail) {
    tail.add_result("last", write_last_position(tail.w, tail.source(), axis_of(tail, 1)), true);
}

void masked_mean(Tail& tail) {
    GraphWriter& w = tail.w;
    const TensorIndex x = tail.source();
    const Tensors& inputs = w.model.main().inputs;
    const auto found = std::ranges::find_if(
        inputs, [&](TensorIndex input) { return w.model.tensors[input].name.find("mask") != std::string::npos; });
    TensorIndex mean = 0;
    if (tail.has("mask") || found != inputs.end()) {
        const TensorIndex mask = tail.has("mask") ? find_tensor(w.model, tail.text("mask")) : *found;
        const TensorIndex weights = w.unsqueeze(w.op("CastLike", {mask, x}), {-1});
        const TensorIndex count =
            w.op("Max", {w.reduce("ReduceSum", weights, -2), w.op("CastLike", {w.number(1e-4), x})});
        mean = w.op("Div", {w.reduce("ReduceSum", w.op("Mul", {x, weights}), -2), count});
    } else {
        mean = w.reduce("ReduceMean", x, -2);
    }
    tail.add_result("embedding", tail.has("normalise") ? w.op("LpNormalization", {mean}) : mean);
}

constexpr std::array kKinds{
    TailKind{"softmax", "Probabilities from scores", "axis", softmax},
    TailKind{"argmax", "The best class", "axis", argmax},
    TailKind{"topk", "The best few classes, and their scores", "k axis", top_k},
    TailKind{"last", "Only the last position of a sequence", "axis", last_position},
    TailKind{"mean", "An embedding, as the mean of the unmasked positions", "mask normalise", masked_mean},
    TailKind{"yolo", "Boxes from a YOLO detector", "score overlap most agnostic classes objectness strides",
             write_yolo_tail},
    TailKind{"ssd", "Boxes from a detector with anchors, such as MediaPipe's",
             "score overlap most agnostic scores activation background strides anchors variances yx", write_ssd_tail},
    TailKind{"crops", "Transforms that cut a detector's boxes out for another model", "scale aspect shift points angle",
             write_crops_tail},
    TailKind{"generate", "The next token of a language model, for a generator", "", write_generate_tail},
};

constexpr std::array kHeads{
    TailKind{"logmel", "Whisper's spectrogram, from samples", "rate window hop bands frames", write_log_mel_head},
    TailKind{"batch", "A free batch, for a model that was exported for a batch of one", "name", write_batch_head},
};

void write_each(Model& model, const std::vector<std::string>& texts, const std::filesystem::path& folder,
                std::span<const TailKind> kinds, const char* noun) {
    for (const std::string& text : texts) {
        const std::vector<std::string_view> items = split(text, ',');
        const auto kind = std::ranges::find(kinds, items[0], &TailKind::name);
        if (kind == kinds.end()) {
            std::vector<const char*> names(kinds.size());
            std::ranges::transform(kinds, names.begin(), &TailKind::name);
            fail(Fault::InvalidArgument, "there is no {} {}; give one of {}", noun, quote(items[0]),
                 fmt::join(names, ", "));
        }
        try {
            Tail tail(model, *kind, std::span(items).subspan(1), folder);
            kind->write(tail);
            tail.finish();
        } catch (const Error& error) {
            fail(error.fault(), "the {} {}: {}", noun, quote(text), error.what());
        }
    }
}

}  // namespace

TensorIndex write_last_position(GraphWriter& w, TensorIndex source, int64_t axis) {
    const auto writer_of = [&](TensorIndex tensor) -> std::optional<Operator> {
        const std::vector<Operator>& operators = w.model.main().operators;
        const auto found = std::ranges::find(operators, Tensors{tensor}, &Operator::outputs);
        if (found == operators.end() || found->inputs.empty() || is_kept(w.model, *found)) return std::nullopt;
        return *found;
    };
    const auto has_rank = [&](TensorIndex tensor, size_t rank) {
        return w.model.tensors[tensor].shape && w.model.tensors[tensor].shape->size() == rank;
    };
    std::optional<Operator> dense = writer_of(source);
    const std::optional<Operator> cast = dense && dense->type == "Cast" ? dense : std::nullopt;
    if (cast) dense = writer_of(cast->inputs[0]);
    if (!dense || dense->inputs.size() < 2 || axis != 1 || !has_rank(source, 3)) return w.pick(source, axis, -1);
    // Weights that are shared with the embedding are transposed first.
    const std::optional<Operator> turn = writer_of(dense->inputs[1]);
    const TensorIndex weights = turn && turn->type == "Transpose" ? turn->inputs[0] : dense->inputs[1];
    if (dense->type != "MatMulNBits" && (dense->type != "MatMul" || !has_rank(weights, 2)))
        return w.pick(source, 1, -1);
    dense->inputs[0] = w.pick(dense->inputs[0], 1, -1);
    dense->outputs = {w.intermediate(dense->type)};
    w.append(*dense);
    return cast ? w.op("Cast", dense->outputs, cast->attributes) : dense->outputs[0];
}

std::span<const TailKind> tail_kinds() {
    return kKinds;
}

std::span<const TailKind> head_kinds() {
    return kHeads;
}

void append_tails(Model& model, const std::vector<std::string>& texts, const std::filesystem::path& folder) {
    write_each(model, texts, folder, kKinds, "tail");
}

void prepend_heads(Model& model, const std::vector<std::string>& texts) {
    write_each(model, texts, {}, kHeads, "head");
}

}  // namespace tp::importer
