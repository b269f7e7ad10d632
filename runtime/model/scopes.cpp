#include "runtime/model/scopes.hpp"

namespace tp {
namespace {

void mark(const Model& model, const Operator& op, bool written, std::vector<bool>& marks) {
    for (const TensorIndex index : written ? op.outputs : op.inputs) marks[index] = true;
    for (const GraphRef inner : subgraphs(op)) {
        const Graph& graph = model.graphs[inner.index];
        for (const TensorIndex index : written ? graph.inputs : graph.outputs) marks[index] = true;
        for (const Operator& each : graph.operators) mark(model, each, written, marks);
    }
}

std::vector<bool> touched(const Model& model, const Graph& graph, size_t first, size_t end, bool written) {
    std::vector<bool> marks(model.tensors.size());
    for (size_t i = first; i < end; ++i) mark(model, graph.operators[i], written, marks);
    return marks;
}

}  // namespace

std::vector<GraphRef> subgraphs(const Operator& op) {
    std::vector<GraphRef> found;
    for (const Attribute& attribute : op.attributes) {
        if (const auto* one = std::get_if<GraphRef>(&attribute.value)) found.push_back(*one);
        if (const auto* list = std::get_if<std::vector<GraphRef>>(&attribute.value))
            found.insert(found.end(), list->begin(), list->end());
    }
    return found;
}

std::vector<bool> tensors_read(const Model& model, const Graph& graph, size_t first, size_t end) {
    return touched(model, graph, first, end, false);
}

std::vector<bool> tensors_written(const Model& model, const Graph& graph, size_t first, size_t end) {
    return touched(model, graph, first, end, true);
}

std::vector<bool> tensors_needed(const Model& model, const Graph& graph, size_t first) {
    std::vector<bool> needed = tensors_read(model, graph, first, graph.operators.size());
    for (const TensorIndex index : graph.outputs) needed[index] = true;
    return needed;
}

std::vector<bool> tensors_crossing(const Model& model) {
    std::vector<bool> crossing(model.tensors.size());
    const auto mark_ends = [&](const auto& owner) {
        for (const TensorIndex index : owner.inputs) crossing[index] = true;
        for (const TensorIndex index : owner.outputs) crossing[index] = true;
    };
    for (const Graph& graph : model.graphs) {
        if (&graph != &model.main()) mark_ends(graph);
        for (const Operator& op : graph.operators) {
            if (!subgraphs(op).empty()) mark_ends(op);
        }
    }
    return crossing;
}

}  // namespace tp
