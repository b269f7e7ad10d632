#pragma once

#include "runtime/compile/request.hpp"
#include "runtime/graph/graph.hpp"
#include "runtime/kernels/memory_layout.hpp"

namespace tp::compile {

/// The imported resources of a texture and of its view, unless no pass touches them.
struct TexturePort {
    std::optional<graph::ResourceId> texture;
    std::optional<graph::ResourceId> view;
};

/// What a buffer holds.
struct Form {
    ElementType type = ElementType::Undefined;
    Shape shape;
    /// The axis whose extent is only a bound, or -1. The elements are row-major for the true extent, and zeros follow.
    int counted_axis = -1;

    int64_t bytes() const { return element_count(shape) * element_size(type); }
};

/// An input or output: the model's tensor, and the imported resource of its buffer if a pass touches one.
struct Port : Form {
    std::optional<graph::ResourceId> resource;
    /// As the request lists them.
    std::vector<TexturePort> textures;
    /// For an input whose values decided a shape: the values that the plan holds for.
    std::optional<Array> assumed;
    /// For a counted output: the true extent, as an int32.
    std::optional<graph::ResourceId> count;
    /// For an output or a state input, if the request asks for partial batches: the axis that holds the batch, or -1.
    int batch_axis = -1;
};

/// How a segment ends, unless it ends the run.
struct Stop {
    /// The operator that it stops before, or the number of them in its subgraph.
    size_t end = 0;
    /// Why, if it stops short.
    std::string reason;
    /// What it leaves for later segments: the tensor that each output is, and those that are constant.
    std::vector<TensorIndex> outputs;
    std::vector<std::pair<TensorIndex, Array>> constants;
};

/// For the first `rows` of the batch, the item that each pass may stop before, by Pass::tag.
struct RowLimits {
    int64_t rows = 0;
    std::vector<int64_t> items;
};

/// A constant that passes read, before packing.
struct Weights {
    graph::ResourceId resource = 0;
    Array values;
    kernels::Placement placement;
    /// Equal for weights whose packed bytes are.
    std::pair<uint64_t, uint64_t> key;
};

/// What a pass is, for people and for the scheduler; Pass::tag is its index.
struct PassNote {
    std::string kernel;
    std::string variant;
    /// Of the main graph, in order.
    std::vector<int> operators;
    int64_t multiply_adds = 0;
    /// Of the tensors that it reads and writes.
    int64_t bytes = 0;
    /// The key under which a variant can be chosen for it, or "".
    std::string layer;
    /// Roughly how many scalar operations it does outside a tiled product.
    int64_t operations = 0;
};

/// The value that a resource holds, for tools that read it.
struct Content {
    graph::ResourceId resource = 0;
    /// The model's, if it has one.
    std::string name;
    ir::Value value;
    kernels::Placement placement;
};

/// A model for one request, as plain data: no GL object is needed to make or print one.
struct Plan {
    Request request;
    graph::Graph graph;
    std::vector<Port> inputs;
    /// The model's, then the pinned intermediates; or else those that `stop` lists.
    std::vector<Port> outputs;
    std::optional<Stop> stop;
    /// The key of the random operators, if there are any.
    Port random_key;
    std::vector<Weights> weights;
    std::vector<PassNote> notes;
    std::vector<Content> contents;
    /// By rising rows, if the request asks for them.
    std::vector<RowLimits> row_limits;
    /// The primitives that the passes came from, as text.
    std::string primitives;

    /// Counting inputs first, then outputs.
    const Port& port(size_t index) const {
        return index < inputs.size() ? inputs[index] : outputs[index - inputs.size()];
    }

    /// True if the plan can serve a request for the same model and limits.
    bool serves(const Request& other) const;
};

}  // namespace tp::compile
