#pragma once

#include <map>
#include <optional>

#include "runtime/execute/context.hpp"
#include "runtime/execute/preparing/executable.hpp"

namespace tp::execute {

/// A tensor between segments: in a buffer of ours, on the host, or both.
struct SegmentTensor : DeviceTensor {
    std::optional<Array> values;
    /// Plans take its values as constants. As a rule, it follows from the model's constants alone.
    bool is_constant = false;
    /// See compile::Received.
    std::bitset<kMaxRank> free_axes;
    std::bitset<ir::ShapeValues::kMostElements> fixed_elements;

    static SegmentTensor constant(const Array& array) { return {{{array.type, array.shape}}, array, true}; }
};

/// The tensors that a run's segments have left so far, and the readbacks that tell the host about them.
class SegmentTensors {
public:
    explicit SegmentTensors(Context& context) : context_(context) {}

    void clear();

    /// Takes the outputs of a segment whose passes have been issued, and starts fetching their counts.
    void absorb(graph::Queue& queue, Executable& segment);

    /// Gives null if no segment has left the tensor.
    SegmentTensor* find(TensorIndex tensor);
    void set(TensorIndex tensor, SegmentTensor value) { tensors_[tensor] = std::move(value); }

    /// Gives the same tensor in a buffer, with its values hidden from the planner, so that one plan serves all values.
    SegmentTensor on_gpu(graph::Queue& queue, SegmentTensor value);

    /// Starts fetching a tensor's values, if it is small and they are not known. True if it did.
    bool fetch(graph::Queue& queue, TensorIndex tensor);

    /// Completes the fetches, and returns true. Without `block`, it returns false while the GPU has not finished them.
    bool settled(graph::Queue& queue, bool block);

private:
    struct Fetch {
        TensorIndex tensor = 0;
        SharedBuffer copy;
    };

    void start_fetch(graph::Queue& queue, TensorIndex tensor, const SharedBuffer& source, int64_t bytes);

    Context& context_;
    std::map<TensorIndex, SegmentTensor> tensors_;
    std::vector<Fetch> fetches_;
    gl::Fence fence_;
};

}  // namespace tp::execute
