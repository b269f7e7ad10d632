#include "editor/importer/fitting/decoder_ports.hpp"

#include <algorithm>
#include <set>

#include "editor/importer/edits/state_pairs.hpp"
#include "editor/importer/fitting/ports.hpp"
#include "runtime/model/error.hpp"

namespace tp::importer {
namespace {

bool has(std::string_view name, std::string_view part) {
    return name.find(part) != std::string_view::npos;
}

bool is_for_source(std::string_view name) {
    return has(name, "encoder") || has(name, "cross");
}

size_t growing_axis(const Tensor& cache, const Tensor& tokens) {
    std::vector<size_t> free;
    for (size_t axis = 0; cache.shape && axis < cache.shape->size(); ++axis) {
        if ((*cache.shape)[axis].is_free()) free.push_back(axis);
    }
    const Dimension batch = tokens.shape->front();
    if (!free.empty() && tokens.shape->size() == 2 && batch.is_free() &&
        (free.size() > 1 || (names_one_extent(batch) && (*cache.shape)[free[0]] == batch)))
        free.erase(free.begin());
    if (free.size() == 2 && free[0] == 0) free.erase(free.begin());
    if (free.size() == 1) return free[0];
    fail(
        Fault::Unsupported, "the cache {} has the shape {}, but must have one free axis to grow along; {}",
        quote(cache.name), cache.shape ? to_string(*cache.shape) : "unknown",
        free.empty() ? "a cache of a fixed size and recurrent state are not supported" : "fix the others with --shape");
}

/// Returns the pairs that the user gave, then those with the usual names, and then pairs "past" inputs in order.
std::vector<StatePair> cache_pairs(const Model& model) {
    std::vector<StatePair> pairs = model.settings.state_pairs;
    for (const StateSuggestion& suggestion : suggest_state_pairs(model))
        pairs.insert(pairs.end(), suggestion.pairs.begin(), suggestion.pairs.end());
    if (!pairs.empty()) return pairs;
    for (const TensorIndex input : model.main().inputs) {
        const std::string& name = model.tensors[input].name;
        if (name.starts_with("past") && pairs.size() + 1 < model.main().outputs.size())
            pairs.push_back({model.tensors[model.main().outputs[pairs.size() + 1]].name, name});
    }
    if (pairs.size() + 1 != model.main().outputs.size()) pairs.clear();
    return pairs;
}

/// The operators that make keys and values for the encoder's positions ask the decoder's own tensors for the size of
/// the batch. This has them ask the encoder's result instead, so that nothing else of their half is needed.
std::vector<Operator> for_source_alone(Model& model, std::vector<Operator> operators) {
    const Tensors& inputs = model.main().inputs;
    const auto source =
        std::ranges::find(inputs, "encoder_hidden_states", [&](TensorIndex i) { return model.tensors[i].name; });
    if (source == inputs.end()) return {};
    const TensorIndex copy = GraphWriter(model).intermediate("first_source");
    std::set<TensorIndex> from_tokens(inputs.begin(), inputs.end());
    from_tokens.erase(*source);
    for (Operator& op : operators) {
        std::ranges::replace(op.inputs, *source, copy);
        if (std::ranges::none_of(op.inputs, [&](TensorIndex input) { return from_tokens.contains(input); })) continue;
        if (op.type == "Shape") {
            op.inputs = {copy};
        } else {
            from_tokens.insert(op.outputs.begin(), op.outputs.end());
        }
    }
    operators.insert(operators.begin(), {"", "Identity", "", GraphWriter::kOpset, {*source}, {copy}});
    return operators;
}

}  // namespace

std::optional<std::map<std::string, TensorIndex>> unmerge(Model& model) {
    std::vector<Operator>& operators = model.graphs[0].operators;
    const auto merge = std::ranges::find_if(operators, [&](const Operator& op) {
        return op.type == "If" && !op.inputs.empty() && model.tensors[op.inputs[0]].name == "use_cache_branch";
    });
    if (merge == operators.end()) return std::nullopt;
    const Operator& choice = *merge;
    const auto take_branch = [&](const char* name) {
        const auto* branch = std::get_if<GraphRef>(choice.attribute(name));
        if (branch == nullptr || model.graphs[branch->index].outputs.size() != choice.outputs.size())
            fail(Fault::BadModel, "{} has no fitting {}", describe(model, choice), name);
        return std::exchange(model.graphs[branch->index], {});
    };
    const Graph first = take_branch("else_branch");
    const Graph later = take_branch("then_branch");
    std::vector<Operator> inlined = for_source_alone(model, first.operators);
    inlined.insert(inlined.end(), later.operators.begin(), later.operators.end());
    std::map<std::string, TensorIndex> slices;
    for (size_t i = 0; i < choice.outputs.size(); ++i) {
        const std::string& name = model.tensors[choice.outputs[i]].name;
        if (is_for_source(name)) slices[name] = first.outputs[i];
        inlined.push_back({"", "Identity", "", GraphWriter::kOpset, {later.outputs[i]}, {choice.outputs[i]}});
    }
    for (const Graph* branch : {&first, &later}) {
        for (const TensorIndex output : branch->outputs) {
            if (model.tensors[output].kind == TensorKind::Output) model.tensors[output].kind = TensorKind::Intermediate;
        }
    }
    operators.insert(operators.erase(merge), inlined.begin(), inlined.end());
    return slices;
}

DecoderPorts find_decoder_ports(const Model& model) {
    const auto name_of = [&](TensorIndex index) -> const std::string& { return model.tensors[index].name; };
    const Tensors& inputs = model.main().inputs;
    const Tensors& outputs = model.main().outputs;
    auto tokens =
        std::ranges::find_if(inputs, [&](TensorIndex input) { return name_of(input).ends_with("input_ids"); });
    if (tokens == inputs.end()) tokens = inputs.begin();
    if (tokens == inputs.end() || outputs.empty() || !model.tensors[*tokens].shape ||
        model.tensors[*tokens].shape->size() != 2 || !is_integer(model.tensors[*tokens].type))
        fail(Fault::Unsupported, "the model takes no batch of tokens, such as 'input_ids', so it is not a decoder");
    const Dimension length = model.tensors[*tokens].shape->back();
    if (!length.is_free() && length.size != 1)
        fail(Fault::Unsupported, "{} always has {} tokens; export it with a free length", quote(name_of(*tokens)),
             length.size);
    const auto logits =
        std::ranges::find_if(outputs, [&](TensorIndex output) { return has(name_of(output), "logits"); });
    if (logits == outputs.end() && has(name_of(outputs[0]), "hidden"))
        fail(Fault::Unsupported, "the model gives {} and no logits, so it cannot pick tokens",
             quote(name_of(outputs[0])));

    DecoderPorts ports{*tokens, logits != outputs.end() ? *logits : outputs[0]};
    ports.takes_one_token = !length.is_free();
    const std::vector<StatePair> pairs = cache_pairs(model);
    for (const TensorIndex input : inputs) {
        const std::string& name = name_of(input);
        if (const auto pair = std::ranges::find(pairs, name, &StatePair::input); pair != pairs.end()) {
            ports.caches.push_back({input, find_tensor(model, pair->output),
                                    growing_axis(model.tensors[input], model.tensors[*tokens]), is_for_source(name)});
        } else if (name == "encoder_hidden_states") {
            ports.source = input;
        } else if (input != *tokens) {
            ports.others.push_back(input);
        }
    }
    return ports;
}

}  // namespace tp::importer
