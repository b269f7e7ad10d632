#pragma once

#include "runtime/execute/running/segment_tensors.hpp"

namespace tp::execute {

/// The turns that all of a run's loops may take together.
constexpr int64_t kMaxTurns = 65536;

/// Finds the way through a model that runs in segments. It takes the branches and turns that the GPU decides, and says
/// where the next segment starts and what it is given.
class Flow {
public:
    explicit Flow(Context& context) : context_(context), scope_(context) {}

    /// After a segment's passes have been issued. The first one starts the flow.
    void absorb(graph::Queue& queue, Executable& segment);
    void clear();

    /// Moves on to where the next segment starts. False while that waits for a readback.
    bool advance(graph::Queue& queue, bool block);

    /// Fills in the next segment's start and inputs, and gives a binding for each input.
    std::vector<Binding> describe(compile::Request& request);

    /// The share of the main graph's operators that are done.
    float progress() const;

private:
    /// One of a loop's scan outputs so far.
    struct Stack {
        compile::Form layer;
        SharedBuffer buffer;
    };

    struct Frame {
        uint32_t graph = 0;
        size_t next = 0;
        /// A segment starts at `next`. Otherwise one has stopped there.
        bool due = true;
        /// The host knows all that it can about the inputs of the operator `next`.
        bool informed = false;
        // For a loop's body.
        int64_t turns = 0;
        int64_t trips = 0;
        std::vector<Stack> stacks;
    };

    const Operator& current(const Frame& frame) const { return model_->graphs[frame.graph].operators[frame.next]; }
    bool is_given(const Operator& op, size_t input) const;
    Kept value(TensorIndex tensor);
    int64_t decision(const char* what, TensorIndex tensor, ElementType type);
    uint32_t subgraph(const Operator& op, const char* name, size_t inputs, size_t outputs) const;

    void resume(graph::Queue& queue, const Operator& op);
    void enter_loop(graph::Queue& queue, const Operator& op);
    void skip_loop(const Operator& op);
    void end_body(graph::Queue& queue, const Operator& op);
    void take_turn(graph::Queue& queue, const Operator& op, bool goes_on, std::vector<Kept> carried);
    void push_layer(graph::Queue& queue, Stack& stack, int64_t layers, const Kept& layer);
    static Kept stacked(const Stack& stack, int64_t layers);
    void leave(const Operator& op, std::vector<Kept> results);

    Context& context_;
    std::shared_ptr<const Model> model_;
    Scope scope_;
    std::vector<Frame> frames_;
    int64_t turns_ = 0;
};

}  // namespace tp::execute
