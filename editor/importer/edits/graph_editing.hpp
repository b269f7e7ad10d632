// Helpers for the edits that change a model's graphs.
#pragma once

#include <functional>
#include <map>

#include "runtime/model/model.hpp"

namespace tp::importer {

/// Each tensor in the blob starts at a multiple of this, which suits any element type and a vec4.
constexpr int64_t kTensorAlignment = 16;

/// Records which operators write and read each tensor, in all graphs. It points into the model, so it is valid only
/// until an operator is added or removed.
class Links {
public:
    struct Use {
        Operator* op = nullptr;
        size_t slot = 0;
    };

    /// The graph that a tensor's writer is in, and which of the writer's outputs the tensor is.
    struct Place {
        const Graph* graph = nullptr;
        size_t slot = 0;
    };

    explicit Links(Model& model);

    /// Returns the initializer that holds a tensor's values: the tensor itself, or the value of the Constant that
    /// writes it.
    std::optional<TensorIndex> constant(TensorIndex tensor) const;
    /// Whether `op` is ONNX's standard operator of this type, and the host does not replace it with its own.
    bool is(const Operator* op, std::string_view type) const;

    /// The operator that writes each tensor, or null for inputs and initializers.
    std::vector<Operator*> writers;
    std::vector<Place> places;
    std::vector<std::vector<Use>> readers;
    /// The result of tensors_crossing(), which marks the tensors that pass into or out of a subgraph.
    std::vector<bool> crossing;
    /// Marks the crossing tensors and the main graph's outputs. An edit must not replace these with other tensors.
    std::vector<bool> exposed;

private:
    const Model& model_;
};

/// Calls `visit` with each tensor index that a graph and its operators hold. It does not enter subgraphs.
void each_reference(Graph& graph, const std::function<void(TensorIndex&)>& visit);

/// The same for the indices of subgraphs.
void each_subgraph(Graph& graph, const std::function<void(uint32_t&)>& visit);

/// Marks the tensors that the outputs, or the operators that the host supplies, depend on.
std::vector<bool> needed_tensors(const Model& model);

/// Removes the operators that write none of needed_tensors(), and whatever only they used.
void drop_unneeded(Model& model);

/// Drops the tensors that nothing refers to, and rebuilds the blob. The initializers in `replaced` get those bytes.
void compact(Model& model, const std::map<TensorIndex, Bytes>& replaced = {});

}  // namespace tp::importer
