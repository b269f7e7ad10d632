#include "editor/importer/edits/graph_editing.hpp"

#include <algorithm>
#include <utility>

#include "runtime/model/scopes.hpp"

namespace tp::importer {
namespace {

template <typename Reference>
void each_attribute(Graph& graph, const std::function<void(uint32_t&)>& visit) {
    for (Operator& op : graph.operators) {
        for (Attribute& attribute : op.attributes) {
            if (auto* one = std::get_if<Reference>(&attribute.value)) visit(one->index);
            if (auto* list = std::get_if<std::vector<Reference>>(&attribute.value)) {
                for (Reference& each : *list) visit(each.index);
            }
        }
    }
}

bool is_needed(const Model& model, const Operator& op, const std::vector<bool>& needed) {
    return is_kept(model, op) || std::ranges::any_of(op.outputs, [&](TensorIndex output) {
               return needed[output] && model.tensors[output].kind != TensorKind::Empty;
           });
}

void mark_needed(const Model& model, const Graph& graph, std::vector<bool>& needed) {
    for (const TensorIndex output : graph.outputs) needed[output] = true;
    for (size_t i = graph.operators.size(); i-- > 0;) {
        const Operator& op = graph.operators[i];
        if (!is_needed(model, op, needed)) continue;
        for (const TensorIndex input : op.inputs) needed[input] = true;
        for (const GraphRef inner : subgraphs(op)) mark_needed(model, model.graphs[inner.index], needed);
    }
}

}  // namespace

void each_reference(Graph& graph, const std::function<void(TensorIndex&)>& visit) {
    const auto ends = [&](auto& owner) {
        std::ranges::for_each(owner.inputs, std::cref(visit));
        std::ranges::for_each(owner.outputs, std::cref(visit));
    };
    ends(graph);
    std::ranges::for_each(graph.operators, ends);
    each_attribute<TensorRef>(graph, visit);
}

void each_subgraph(Graph& graph, const std::function<void(uint32_t&)>& visit) {
    each_attribute<GraphRef>(graph, visit);
}

std::vector<bool> needed_tensors(const Model& model) {
    std::vector<bool> needed(model.tensors.size());
    mark_needed(model, model.main(), needed);
    return needed;
}

void drop_unneeded(Model& model) {
    const std::vector<bool> needed = needed_tensors(model);
    size_t dropped = 0;
    for (Graph& graph : model.graphs)
        dropped += std::erase_if(graph.operators, [&](const Operator& op) { return !is_needed(model, op, needed); });
    if (dropped == 0) return;
    std::vector<uint32_t> order{0};
    std::vector<Graph> graphs;
    while (graphs.size() < order.size()) {
        each_subgraph(graphs.emplace_back(std::move(model.graphs[order[graphs.size()]])), [&](uint32_t& index) {
            order.push_back(std::exchange(index, static_cast<uint32_t>(order.size())));
        });
    }
    model.graphs = std::move(graphs);
    compact(model);
}

Links::Links(Model& model)
    : writers(model.tensors.size()),
      places(model.tensors.size()),
      readers(model.tensors.size()),
      crossing(tensors_crossing(model)),
      exposed(crossing),
      model_(model) {
    for (const TensorIndex output : model.main().outputs) exposed[output] = true;
    for (Graph& graph : model.graphs) {
        for (Operator& op : graph.operators) {
            for (size_t slot = 0; slot < op.inputs.size(); ++slot) readers[op.inputs[slot]].push_back({&op, slot});
            for (size_t slot = 0; slot < op.outputs.size(); ++slot) {
                writers[op.outputs[slot]] = &op;
                places[op.outputs[slot]] = {&graph, slot};
            }
        }
    }
}

std::optional<TensorIndex> Links::constant(TensorIndex tensor) const {
    if (model_.tensors[tensor].kind == TensorKind::Initializer) return tensor;
    const auto* value =
        is(writers[tensor], "Constant") ? std::get_if<TensorRef>(writers[tensor]->attribute("value")) : nullptr;
    return value != nullptr ? std::optional(value->index) : std::nullopt;
}

bool Links::is(const Operator* op, std::string_view type) const {
    return op != nullptr && op->type == type && op->domain.empty() && !is_kept(model_, *op);
}

void compact(Model& model, const std::map<TensorIndex, Bytes>& replaced) {
    std::vector<bool> used(model.tensors.size());
    for (Graph& graph : model.graphs) each_reference(graph, [&](TensorIndex index) { used[index] = true; });
    std::vector<TensorIndex> rows(used.size());
    std::vector<Tensor> tensors;
    std::vector<std::byte> blob;
    for (TensorIndex index = 0; index < used.size(); ++index) {
        if (!used[index]) continue;
        rows[index] = static_cast<TensorIndex>(tensors.size());
        Tensor& tensor = tensors.emplace_back(std::move(model.tensors[index]));
        if (tensor.kind != TensorKind::Initializer) continue;
        const Bytes bytes =
            replaced.contains(index) ? replaced.at(index) : model.blob.slice(tensor.offset, tensor.size);
        blob.resize(round_up(std::ssize(blob), kTensorAlignment));
        tensor.offset = blob.size();
        tensor.size = bytes.size();
        blob.insert(blob.end(), bytes.span().begin(), bytes.span().end());
    }
    for (Graph& graph : model.graphs) each_reference(graph, [&](TensorIndex& index) { index = rows[index]; });
    model.tensors = std::move(tensors);
    model.blob = Bytes(std::move(blob));
}

}  // namespace tp::importer
