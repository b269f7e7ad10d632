#pragma once

#include "runtime/execute/context.hpp"

// Copies results from the GPU to the host's memory. Only read_now() waits. Both ways take the types and the parts of a
// tensor that tp_instance_read does.
namespace tp::execute {

/// Describes the tensor that was copied to the host.
struct ReadResult {
    /// The shape, with the true extent along a counted axis.
    std::array<int64_t, kMaxRank> dims{};
    int rank = 0;
    int64_t bytes = 0;
    uint64_t run = 0;
};

/// Copies a tensor to the host now, which waits for the GPU.
ReadResult read_now(Context& context, const std::string& name, const DeviceTensor& tensor, uint64_t run,
                    ElementType type, std::span<std::byte> bytes);

/// A fenced ring of copies of one tensor on their way to the host.
class Readback {
public:
    /// Starts a copy. Returns false if the ring is full. Later copies may have up to `capacity_bytes`.
    bool request(Context& context, const DeviceTensor& tensor, uint64_t run, int64_t capacity_bytes);

    /// Takes the oldest copy into `bytes` if it has arrived, and otherwise gives nothing.
    std::optional<ReadResult> poll(Context& context, const std::string& name, ElementType type,
                                   std::span<std::byte> bytes);

private:
    struct Copy {
        /// Holds the elements, followed by the count if there is one.
        SharedBuffer buffer;
        gl::Fence fence;
        compile::Form form;
        std::optional<int64_t> live_rows;
        uint64_t run = 0;
    };

    std::array<Copy, 4> ring_;
    size_t oldest_ = 0;
    size_t pending_ = 0;
};

}  // namespace tp::execute
