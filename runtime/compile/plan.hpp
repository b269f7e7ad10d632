#pragma once

#include "runtime/compile/request.hpp"
#include "runtime/graph/graph.hpp"
#include "runtime/kernels/layout.hpp"

namespace tp::compile {

/// An input or output: the model's tensor, and the imported resource that holds it, unless no pass touches it.
struct Port {
    ElementType type = ElementType::Undefined;
    Shape shape;
    std::optional<graph::ResourceId> resource;
    /// For an input whose values decided a shape: the values that the plan holds for.
    std::optional<Array> assumed;
};

/// A constant that passes read, before packing.
struct Weights {
    graph::ResourceId resource = 0;
    Array values;
    kernels::Layout layout;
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
};

/// A model for one request, as plain data: no GL object is needed to make or print one.
struct Plan {
    Request request;
    graph::Graph graph;
    std::vector<Port> inputs;
    /// The model's, then the pinned intermediates.
    std::vector<Port> outputs;
    std::vector<Weights> weights;
    std::vector<PassNote> notes;
    /// The primitives that the passes came from, as text.
    std::string primitives;

    /// True if the plan can serve a request for the same device.
    bool serves(const Request& other) const;
};

}  // namespace tp::compile
