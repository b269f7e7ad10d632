#pragma once

#include "runtime/execute/running/segment_tensors.hpp"

namespace tp::execute {

/// The most iterations that all of a run's loops may take together.
constexpr int64_t kMaxIterations = 65536;

/// Finds the way through a model that runs in segments. It takes the branches and iterations that the GPU decides, and
/// says where the next segment starts and what it is given.
class ControlFlow {
public:
    explicit ControlFlow(Context& context) : context_(context), tensors_(context) {}

    /// Takes over the outputs of a segment whose passes have been issued. The first call starts a run.
    void absorb(graph::Queue& queue, Executable& segment);
    void clear();

    /// Moves on to where the next segment starts. Returns false while that waits for a readback.
    bool advance(graph::Queue& queue, bool block);

    /// Fills in the next segment's start and inputs, and gives a binding for each input.
    std::vector<Binding> describe(compile::Request& request);

    /// The share of the main graph's operators that are done.
    float progress() const;

private:
    /// One of a loop's scan outputs so far: a slice for each iteration.
    struct Stack {
        compile::Form slice;
        SharedBuffer buffer;
        std::bitset<kMaxRank> free_axes;
    };

    /// The place that the run has reached in one graph. The frames are a stack, with the main graph at the bottom.
    struct Frame {
        uint32_t graph = 0;
        size_t next = 0;
        /// True if a segment is to start at the operator `next`, and false if one has stopped there.
        bool due = true;
        /// The inputs of the operator `next` have been fetched, so a second stop there would be a model that cannot go
        /// on.
        bool informed = false;
        // The rest is for a loop's body: the iterations done, the most that it may take, and its scan outputs.
        int64_t iterations = 0;
        int64_t trips = 0;
        std::vector<Stack> stacks;
    };

    const Operator& current(const Frame& frame) const { return model_->graphs[frame.graph].operators[frame.next]; }
    bool is_given(const Operator& op, size_t input) const;
    SegmentTensor tensor_of(TensorIndex tensor);
    int64_t decision(const char* what, TensorIndex tensor, ElementType type);
    uint32_t subgraph(const Operator& op, const char* name, size_t inputs, size_t outputs) const;

    void resume(graph::Queue& queue, const Operator& op);
    void enter_loop(graph::Queue& queue, const Operator& op);
    void skip_loop(const Operator& op);
    void end_body(graph::Queue& queue, const Operator& op);
    void iterate(graph::Queue& queue, const Operator& op, bool goes_on, std::vector<SegmentTensor> carried);
    void push_slice(graph::Queue& queue, Stack& stack, int64_t slices, const SegmentTensor& slice);
    static SegmentTensor stacked(const Stack& stack, int64_t slices);
    void leave(const Operator& op, std::vector<SegmentTensor> results);

    Context& context_;
    std::shared_ptr<const Model> model_;
    SegmentTensors tensors_;
    std::vector<Frame> frames_;
    int64_t iterations_ = 0;
};

}  // namespace tp::execute
