#pragma once

#include "runtime/compile/request.hpp"
#include "runtime/graph/graph.hpp"
#include "runtime/ir/primitives/deferred.hpp"
#include "runtime/kernels/memory_layout.hpp"
#include "runtime/kernels/sizing.hpp"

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

/// Says that an output is written into the buffer of the state input that it becomes, and that only some slices are.
struct InPlace {
    size_t input = 0;
    int axis = 0;
    /// The shape of the buffer, which has room for more slices if the state grows.
    ir::Sizes stored;
    /// The slices that a run writes: see ir::Update.
    ir::Sizes starts;
    ir::Size count;
};

/// An input or output of a plan. Its `shape` is for the lengths that the plan was made at.
struct Port : Form {
    /// Its shape in any run, with the limit in place of a count.
    ir::Sizes sizes;
    /// The room for the most that bytes() can be. For an output that is written in place, it is the size of the state's
    /// buffer.
    int64_t capacity_bytes = 0;
    /// If an input's values decided sizes, this is what each of them must be.
    ir::Sizes elements;
    /// For an output that goes to a texture, the height and the width that it must have.
    ir::Sizes picture;
    std::optional<InPlace> in_place;
    /// The imported resource of its buffer, if a pass touches one.
    std::optional<graph::ResourceId> resource;
    /// Its textures, in the order in which the request lists them.
    std::vector<TexturePort> textures;
    /// If lowering needed an input's values as numbers, these are the values for which the plan is right.
    std::optional<Array> assumed;
    /// For a counted output, the resource that receives the true extent as an int32. For an input, the one that gives
    /// the number of its rows.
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

    /// A few integers that follow from the sizes of a run, such as a shape.
    struct Known {
        TensorIndex tensor = 0;
        Form form;
        ir::Sizes elements;
    };
    std::vector<Known> known;
};

/// The sizes of one run of a plan.
struct RunSizes {
    ir::Lengths lengths;
    /// The inputs, and then the outputs.
    std::vector<Form> ports;
};

/// What a pass does in one run.
struct PassWork {
    int64_t items = 0;
    /// These are for all iterations together.
    int64_t multiply_adds = 0;
    int64_t iterations = 1;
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

/// Describes a pass for reports and for cost estimates. Pass::tag is the index of the pass's note. Its
/// numbers are for the capacities.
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
    /// The multiply-adds in any run, of this pass and of the other parts of its kernel.
    ir::Size all_multiply_adds;
    /// The capacity of Sizing::depth.
    int64_t depth = 1;
};

/// The value that a resource holds, for tools that read it.
struct Content {
    graph::ResourceId resource = 0;
    /// The model's name for the value, if it has one.
    std::string name;
    ir::Value value;
    kernels::Placement placement;
};

/// All that is needed to run a model for a request, and for all others that differ from it only in lengths which
/// meet its conditions and capacities. It is plain data, so making or printing one needs no GL object.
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
    /// Indexed by Pass::kernel.
    std::vector<kernels::Sizing> sizings;
    std::shared_ptr<const ir::Symbols> symbols;
    /// What each symbol stands for, by its number.
    std::vector<Source> sources;
    Capacities capacities;
    /// The sizes for `request`.
    RunSizes planned_sizes;
    /// The primitives that the passes came from, as text.
    std::string primitives;

    /// Numbers the ports with the inputs first, and then the outputs.
    const Port& port(size_t index) const {
        return index < inputs.size() ? inputs[index] : outputs[index - inputs.size()];
    }

    /// Whether this plan is right for another request, and if so with what sizes. That request must be for the same
    /// model and device limits. Once `sizes` has been used with this plan, this allocates nothing.
    bool serves(const Request& other, RunSizes& sizes) const;

    /// Works out the dispatches of a run.
    void size_passes(const ir::Lengths& lengths, graph::Dispatches& dispatches) const;

    PassWork work(const graph::Pass& pass, const ir::Lengths& lengths) const;
};

}  // namespace tp::compile
