#include "editor/importer/edits/graph_editing.hpp"

#include <algorithm>

#include "runtime/model/scopes.hpp"

namespace tp::importer {
namespace {

template <typename Visit>
void each_reference(Model& model, Visit visit) {
    const auto ends = [&](auto& owner) {
        std::ranges::for_each(owner.inputs, visit);
        std::ranges::for_each(owner.outputs, visit);
    };
    for (Graph& graph : model.graphs) {
        ends(graph);
        for (Operator& op : graph.operators) {
            ends(op);
            for (Attribute& attribute : op.attributes) {
                if (auto* one = std::get_if<TensorRef>(&attribute.value)) visit(one->index);
                if (auto* list = std::get_if<std::vector<TensorRef>>(&attribute.value)) {
                    for (TensorRef& each : *list) visit(each.index);
                }
            }
        }
    }
}

}  // namespace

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
    each_reference(model, [&](TensorIndex index) { used[index] = true; });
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
    each_reference(model, [&](TensorIndex& index) { index = rows[index]; });
    model.tensors = std::move(tensors);
    model.blob = Bytes(std::move(blob));
}

}  // namespace tp::importer
