#pragma once

#include "runtime/compile/request.hpp"
#include "runtime/graph/graph.hpp"
#include "runtime/ir/primitives/deferred.hpp"
#include "runtime/kernels/memory_layout.hpp"

namespace tp::compile {

/// The imported resources of a texture and of its TextureView uniform block. Both are empty if no pass touches them.
struct TexturePort {
    std::optional<graph::ResourceId> texture;
    std::optional<graph::ResourceId> view;
};

/// The type and shape of the tensor in a buffer.
struct Form {
    ElementType type = ElementType::Undefined;
    Shape shape;
    /// The axis whose extent in `shape` is only an upper bound, or -1. The elements are row-major for the true extent,
    /// and the rest of the buffer holds zeros.
    int counted_axis = -1;

    int64_t bytes() const { return element_count(shape) * element_size(type); }
};

/// An input or output of a plan.
struct Port : Form {
    /// The imported resource of its buffer, if a pass touches one.
    std::optional<graph::ResourceId> resource;
    /// Its textures, in the order in which the request lists them.
    std::vector<TexturePort> textures;
    /// If an input's values decided a shape, these are the values for which the plan is right.
    std::optional<Array> assumed;
    /// For a counted output, the resource that receives the true extent as an int32.
    std::optional<graph::ResourceId> count;
    /// The axis that holds the batch, or -1. It is set only for outputs and state inputs, in a plan for partial
    /// batches.
    int batch_axis = -1;
};

/// Says where a plan ends if it does not reach the end of the model. The operators that one plan covers are a segment.
struct Stop {
    /// The index of the operator that it stops before. At the end of a subgraph, this is the number of operators there.
    size_t end = 0;
    /// Why it stops, unless it has reached the end of a subgraph.
    std::string reason;
    /// The model's tensor that each output of the plan holds for later segments.
    std::vector<TensorIndex> outputs;
    /// The tensors for later segments that were computed on the CPU instead.
    std::vector<std::pair<TensorIndex, Array>> constants;
};

/// Says how many items of each pass are needed for the first `rows` of the batch. `items` is indexed by Pass::tag.
struct RowLimits {
    int64_t rows = 0;
    std::vector<int64_t> items;
};

/// A constant that passes read.
struct Weights {
    graph::ResourceId resource = 0;
    ir::Deferred values;
    kernels::Placement placement;
    /// Weights with equal keys have equal packed bytes, so plans can share one upload.
    Digest key;

    /// Makes the bytes that the GPU holds, which may mean reading the asset's file.
    Bytes pack() const { return kernels::pack(values.compute(), placement); }
};

/// Describes a pass for reports and for cost estimates. Pass::tag is the index of the pass's note.
struct PassNote {
    std::string kernel;
    std::string variant;
    /// The operators of the main graph whose work it holds, in order.
    std::vector<int> operators;
    int64_t multiply_adds = 0;
    /// The total size of the tensors that it reads and writes.
    int64_t bytes = 0;
    /// The key under which a variant can be chosen for it, or "".
    std::string layer;
    /// Roughly how many scalar operations it does outside a tiled product.
    int64_t operations = 0;
    /// Its work depends on the data, and each period of its items does no more than the period before. `operations`
    /// is then the worst case.
    bool dwindles = false;
};

/// The value that a resource holds, for tools that read it.
struct Content {
    graph::ResourceId resource = 0;
    /// The model's name for the value, if it has one.
    std::string name;
    ir::Value value;
    kernels::Placement placement;
};

/// All that is needed to run a model for one request. It is plain data, so making or printing one needs no GL object.
struct Plan {
    Request request;
    graph::Graph graph;
    std::vector<Port> inputs;
    /// The model's outputs, followed by the pinned intermediates. A plan that has a `stop` has the outputs listed
    /// there.
    std::vector<Port> outputs;
    std::optional<Stop> stop;
    /// The key of the random operators, if there are any.
    Port random_key;
    /// The largest come first, so that their temporary copies exist while little else has been uploaded.
    std::vector<Weights> weights;
    std::vector<PassNote> notes;
    std::vector<Content> contents;
    /// Sorted by their number of rows. There are none unless the request asks for partial batches.
    std::vector<RowLimits> row_limits;
    /// The primitives that the passes came from, as text.
    std::string primitives;

    /// Numbers the ports with the inputs first, and then the outputs.
    const Port& port(size_t index) const {
        return index < inputs.size() ? inputs[index] : outputs[index - inputs.size()];
    }

    /// Whether this plan can be reused for another request. That request must be for the same model and device limits.
    bool serves(const Request& other) const;
};

}  // namespace tp::compile
