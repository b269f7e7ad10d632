#include "runtime/execute/running/readback.hpp"

#include <algorithm>

#include "runtime/execute/bindings/checks.hpp"

namespace tp::execute {
namespace {

ReadResult read_from(graph::Queue& queue, const compile::Form& form, graph::Attachment elements,
                     graph::Attachment count, uint64_t run, std::span<std::byte> bytes) {
    ReadResult result{.rank = static_cast<int>(form.shape.size()), .bytes = form.bytes(), .run = run};
    std::ranges::copy(form.shape, result.dims.begin());
    queue.run(graph::Readback{elements, bytes});
    if (form.counted_axis < 0) return result;
    int32_t extent = 0;
    queue.run(graph::Readback{count, std::as_writable_bytes(std::span(&extent, 1))});
    result.dims[form.counted_axis] = checked_count(extent, form);
    result.bytes = result.bytes / std::max<int64_t>(form.shape[form.counted_axis], 1) * extent;
    return result;
}

}  // namespace

ReadResult read_now(Context& context, const std::string& name, const DeviceTensor& tensor, uint64_t run,
                    ElementType type, std::span<std::byte> bytes) {
    require_match(name, tensor.type, tensor.shape, type, bytes.size());
    graph::Queue queue = context.open_queue();
    return read_from(queue, tensor, tensor.place, tensor.count ? tensor.count->attachment() : graph::Attachment{}, run,
                     bytes);
}

bool Readback::request(Context& context, const compile::Form& form, graph::Attachment place, const SharedBuffer& count,
                       uint64_t run, int64_t capacity_bytes) {
    if (pending_ == ring_.size()) return false;
    const int64_t bytes = form.bytes();
    const int64_t room = bytes + (count ? 4 : 0);
    graph::Queue queue = context.open_queue();
    // All idle entries are made at once, so that later frames allocate nothing.
    for (size_t i = pending_; i < ring_.size(); ++i) {
        Copy& idle = ring_[(oldest_ + i) % ring_.size()];
        if (!idle.buffer || idle.buffer->buffer.size() < room)
            idle.buffer = context.memory().allocate(queue, std::max({room, capacity_bytes, int64_t{4}}), "readback",
                                                    gl::BufferUsage::Readback);
        idle.form = form;
    }
    Copy& copy = ring_[(oldest_ + pending_) % ring_.size()];
    queue.run(graph::Copy{place, copy.buffer->attachment(), bytes});
    if (count) queue.run(graph::Copy{count->attachment(), copy.buffer->attachment() + bytes, 4});
    copy.fence.insert(queue.state());
    copy.run = run;
    ++pending_;
    return true;
}

std::optional<ReadResult> Readback::poll(Context& context, const std::string& name, ElementType type,
                                         std::span<std::byte> bytes) {
    if (pending_ == 0) return std::nullopt;
    const Copy& copy = ring_[oldest_];
    require_match(name, copy.form.type, copy.form.shape, type, bytes.size());
    graph::Queue queue = context.open_queue();
    if (!copy.fence.passed(queue.state())) return std::nullopt;
    oldest_ = (oldest_ + 1) % ring_.size();
    --pending_;
    const graph::Attachment place = copy.buffer->attachment();
    return read_from(queue, copy.form, place, place + copy.form.bytes(), copy.run, bytes);
}

}  // namespace tp::execute
