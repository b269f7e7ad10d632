// What the importer's changes to a model's graphs have in common.
#pragma once

#include <map>

#include "runtime/model/model.hpp"

namespace tp::importer {

/// In the blob: enough for any element type, and for a vec4.
constexpr int64_t kTensorAlignment = 16;

/// Who writes and reads each tensor, in all graphs. It points into the model, and holds while no operator is added or
/// removed.
class Links {
public:
    struct Use {
        Operator* op = nullptr;
        size_t slot = 0;
    };

    /// Which of its writer's outputs a tensor is, and where that writer stands.
    struct Place {
        const Graph* graph = nullptr;
        size_t slot = 0;
    };

    explicit Links(Model& model);

    /// The initializer that a tensor is, or that a Constant gives it.
    std::optional<TensorIndex> constant(TensorIndex tensor) const;
    /// One of ONNX's own operators of this type, which the host does not replace.
    bool is(const Operator* op, std::string_view type) const;

    /// Null for inputs and initializers.
    std::vector<Operator*> writers;
    std::vector<Place> places;
    std::vector<std::vector<Use>> readers;
    /// By tensors_crossing().
    std::vector<bool> crossing;
    /// Crossing, or an output of the main graph: it must stay the row that it is.
    std::vector<bool> exposed;

private:
    const Model& model_;
};

/// Drops the tensors that nothing refers to, and makes a new blob, in which some initializers have the bytes given
/// here.
void compact(Model& model, const std::map<TensorIndex, Bytes>& replaced = {});

}  // namespace tp::importer
