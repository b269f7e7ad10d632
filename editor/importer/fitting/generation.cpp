// The `generate` tail. It gives any decoder the same inputs and outputs, which docs/reference/generator.md lists.
#include <algorithm>

#include "editor/importer/fitting/decoder_ports.hpp"
#include "editor/importer/fitting/ports.hpp"
#include "editor/importer/fitting/sampler.hpp"
#include "editor/importer/fitting/tail.hpp"
#include "runtime/model/error.hpp"

namespace tp::importer {
namespace {

using enum ElementType;

Dimension named(const char* symbol) {
    return {Dimension::kFree, symbol};
}

class StepWriter {
public:
    explicit StepWriter(GraphWriter& writer)
        : w_(writer), model_(writer.model), slices_(unmerge(model_)), ports_(find_decoder_ports(model_)) {}

    void write() {
        const std::vector<std::string> earlier = port_names(model_);
        // What is written from here on comes before the decoder's own operators.
        decoder_ = std::exchange(model_.graphs[0].operators, {});
        model_.graphs[0].inputs.clear();
        model_.settings.state_pairs.clear();
        model_.settings.reservations.clear();
        for (Tensor& tensor : model_.tensors) forget_symbols(tensor);
        take_tokens();
        if (ports_.source) take_source(*ports_.source);
        for (const TensorIndex input : ports_.others) supply(input, value_for(input));
        for (const Cache& cache : ports_.caches) keep_cache(cache);
        for (const Operator& op : decoder_) append_decoder_operator(op);

        // Logits with two axes have one row, or a row for each position.
        const auto shape = model_.tensors[ports_.logits].shape;
        const TensorIndex last = write_last_position(w_, ports_.logits, shape && shape->size() == 2 ? 0 : 1);
        const TensorIndex logits = w_.reshape(w_.cast(last, Float32), {-1});
        const TensorIndex token = write_sampler(
            w_, {logits, history_, input("allowed", Int32, {named("allowed")}), input("sampling", Float32, {{5}}),
                 input("top_k_probes", Float32, {named("top_k_probes")}),
                 input("top_p_probes", Float32, {named("top_p_probes")})});
        pair(rename(w_.op("Identity", {token}), "next_picked"), picked_);
        outputs_.insert(outputs_.begin(), {rename(token, "token"), rename(logits, "logits")});
        set_outputs(model_, outputs_);
        forget_lost_ports(model_, earlier);
    }

private:
    /// The exporter's names for extents no longer mean anything, and might be the same as ours.
    static void forget_symbols(Tensor& tensor) {
        if (!tensor.shape) return;
        for (Dimension& dimension : *tensor.shape) dimension.symbol.clear();
    }

    TensorIndex rename(TensorIndex tensor, const std::string& name) {
        std::string unused = w_.unused_name(name);
        const auto holder = std::ranges::find(model_.tensors, name, &Tensor::name);
        if (holder != model_.tensors.end()) holder->name = std::move(unused);
        model_.tensors[tensor].name = name;
        return tensor;
    }

    TensorIndex input(const char* name, ElementType type, const std::vector<Dimension>& shape) {
        const TensorIndex tensor = rename(w_.add({w_.stem, TensorKind::Input, type, shape}), name);
        model_.graphs[0].inputs.push_back(tensor);
        return tensor;
    }

    void pair(TensorIndex output, TensorIndex state) {
        outputs_.push_back(output);
        model_.tensors[output].type = model_.tensors[state].type;
        model_.tensors[output].shape = model_.tensors[state].shape;
        forget_symbols(model_.tensors[output]);
        model_.settings.state_pairs.push_back({model_.tensors[output].name, model_.tensors[state].name});
    }

    /// Computes what was an input of the decoder.
    void supply(TensorIndex former, TensorIndex value) {
        Tensor& tensor = model_.tensors[former];
        tensor.kind = TensorKind::Intermediate;
        tensor.shape.reset();
        w_.append(
            {"", "Cast", "", GraphWriter::kOpset, {value}, {former}, {{"to", static_cast<int64_t>(tensor.type)}}});
    }

    TensorIndex extent(TensorIndex tensor, int64_t axis) { return w_.pick(w_.op("Shape", {tensor}), 0, axis); }
    TensorIndex row_of(int64_t value, TensorIndex length) {
        return w_.op("Expand", {w_.integer(value), w_.concat({w_.integers({1}), w_.unsqueeze(length, {0})}, 0)});
    }

    void take_tokens() {
        const bool has_cache = !ports_.caches.empty();
        // The later half of a merged decoder has no causal mask.
        const bool is_single = ports_.takes_one_token || slices_;
        if (is_single && !has_cache) fail(Fault::Unsupported, "the model takes one token, but has no cache");
        const TensorIndex tokens = input("tokens", Int32, {is_single ? Dimension{1} : named("new")});
        picked_ = input("picked", Int32, {{1}});
        const TensorIndex past = input("history", Int32, {{1}, named("past")});
        const TensorIndex is_picked = w_.op("Less", {tokens, w_.number(0, Int32)});
        const TensorIndex row = w_.unsqueeze(w_.op("Where", {is_picked, picked_, tokens}), {0});
        history_ = rename(w_.concat({past, row}, 1), "next_history");
        pair(history_, past);
        // A model with no cache takes the whole conversation in each run.
        first_ = has_cache ? extent(past, 1) : w_.integer(0);
        total_ = extent(history_, 1);
        supply(ports_.tokens, has_cache ? row : history_);
    }

    /// The encoder's result arrives in the first run, and is empty in later ones. Caches keep what is needed of it.
    void take_source(TensorIndex former) {
        const Tensor declared = model_.tensors[former];
        if (!declared.shape || declared.shape->size() != 3 || declared.shape->back().is_free())
            fail(Fault::Shape, "the width of {} is not known; give it with --shape", quote(declared.name));
        const Dimension width = declared.shape->back();
        const TensorIndex fresh = input("source", declared.type, {{1}, named("source_new"), width});
        const TensorIndex past = input("source_history", declared.type, {{1}, named("source_past"), width});
        const TensorIndex whole = rename(w_.concat({past, fresh}, 1), "next_source_history");
        pair(whole, past);
        source_length_ = extent(whole, 1);
        supply(former, slices_ ? fresh : whole);
        // Where the decoder asks only for the shape, it means that of the whole.
        for (Operator& op : decoder_) {
            if (op.type == "Shape") std::ranges::replace(op.inputs, former, whole);
        }
    }

    TensorIndex value_for(TensorIndex former) {
        const Tensor declared = model_.tensors[former];
        const std::string& name = declared.name;
        const size_t rank = declared.shape ? declared.shape->size() : 0;
        const auto positions = [&] { return w_.op("Range", {first_, total_, w_.integer(1)}); };
        if (name == "encoder_attention_mask" && rank == 2 && source_length_) return row_of(1, *source_length_);
        if (name.ends_with("attention_mask") && rank == 2) return row_of(1, total_);
        if (name == "position_ids" && rank == 2) return w_.unsqueeze(positions(), {0});
        if (name == "cache_position" && rank == 1) return positions();
        if (name == "token_type_ids" && rank == 2) return row_of(0, w_.op("Sub", {total_, first_}));
        if (name.ends_with("logits_to_keep") || (name == "use_cache_branch" && slices_))
            return rank == 0 ? w_.integer(1) : w_.integers({1});
        fail(Fault::Unsupported, "it cannot tell what to give the input {}; {}", quote(name),
             name.starts_with("past") ? "pair it with --state, or import the merged decoder if there is an encoder"
                                      : "fix it with --constant, or pair it with --state");
    }

    void keep_cache(const Cache& cache) {
        Tensor& tensor = model_.tensors[cache.input];
        if (cache.is_for_source && (!slices_ || !ports_.source))
            fail(Fault::Unsupported, "nothing fills the cache {}; import the merged decoder", quote(tensor.name));
        std::vector<Dimension>& shape = tensor.shape.value();
        for (Dimension& dimension : shape) dimension.size = dimension.is_free() ? 1 : dimension.size;
        shape[cache.axis] = named(cache.is_for_source ? "source_past" : "past");
        model_.graphs[0].inputs.push_back(cache.input);
        pair(cache.output, cache.input);
    }

    /// A cache for the encoder grows as soon as its new slices have been computed, and the decoder reads the result.
    void append_decoder_operator(Operator op) {
        for (const Cache& cache : ports_.caches) {
            if (!cache.is_for_source) continue;
            if (op.outputs == Tensors{cache.output}) return;
            std::ranges::replace(op.inputs, cache.input, cache.output);
        }
        w_.append(op);
        for (const Cache& cache : ports_.caches) {
            if (!cache.is_for_source) continue;
            const TensorIndex slices = slices_.value().at(model_.tensors[cache.output].name);
            if (std::ranges::count(op.outputs, slices) == 0) continue;
            w_.append({"",
                       "Concat",
                       "",
                       GraphWriter::kOpset,
                       {cache.input, slices},
                       {cache.output},
                       {{"axis", static_cast<int64_t>(cache.axis)}}});
        }
    }

    GraphWriter& w_;
    Model& model_;
    const std::optional<std::map<std::string, TensorIndex>> slices_;
    const DecoderPorts ports_;
    std::vector<Operator> decoder_;
    Tensors outputs_;
    TensorIndex picked_ = 0;
    TensorIndex history_ = 0;
    /// The position of the first token that the decoder takes, and one past that of the last.
    TensorIndex first_ = 0;
    TensorIndex total_ = 0;
    std::optional<TensorIndex> source_length_;
};

}  // namespace

void write_generate_tail(Tail& tail) {
    StepWriter(tail.w).write();
}

}  // namespace tp::importer
