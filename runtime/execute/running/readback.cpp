#include "runtime/execute/running/readback.hpp"

#include <algorithm>

#include "runtime/execute/bindings/checks.hpp"
#include "runtime/execute/bindings/host_data.hpp"

namespace tp::execute {
namespace {

/// The bytes at the start of a tensor that hold results.
int64_t live_bytes(const compile::Form& form, std::optional<int64_t> live_rows) {
    return live_rows ? Box(form.shape).with(0, *live_rows).count() * element_size(form.type) : form.bytes();
}

/// One copy of a tensor to the host's memory, which has been checked against it.
class Reader {
public:
    Reader(const std::string& name, const compile::Form& form, std::optional<int64_t> live_rows, ElementType type,
           std::span<std::byte> bytes)
        : name_(name),
          form_(form),
          type_(type),
          bytes_(bytes),
          part_(part_held(name, held_type(form.type, type), form.shape, type, bytes.size(),
                          live_rows ? std::optional<int64_t>(0) : std::nullopt)) {}

    /// The buffer holds only the first `available` bytes of the elements, and zeros are given for the rest.
    ReadResult read(Context& context, graph::Queue& queue, graph::Attachment elements, int64_t available,
                    graph::Attachment count, uint64_t run) const {
        const std::span<std::byte> own =
            type_ == form_.type ? bytes_ : context.scratch(part_.count() * element_size(form_.type), form_.bytes());
        available = std::min(available, static_cast<int64_t>(own.size()));
        queue.run(graph::Readback{elements, own.first(available)});
        std::ranges::fill(own.subspan(available), std::byte{});
        if (type_ != form_.type) convert_elements(name_, form_.type, own, type_, bytes_);

        Box shape = part_;
        if (form_.counted_axis >= 0) {
            int32_t extent = 0;
            queue.run(graph::Readback{count, std::as_writable_bytes(std::span(&extent, 1))});
            shape = shape.with(form_.counted_axis, checked_count(extent, form_));
        }
        return {shape.along, static_cast<int>(shape.rank), shape.count() * element_size(type_), run};
    }

private:
    const std::string& name_;
    const compile::Form& form_;
    ElementType type_;
    std::span<std::byte> bytes_;
    Box part_;
};

}  // namespace

ReadResult read_now(Context& context, const std::string& name, const DeviceTensor& tensor, uint64_t run,
                    ElementType type, std::span<std::byte> bytes) {
    const Reader reader(name, tensor, tensor.live_rows, type, bytes);
    graph::Queue queue = context.open_queue();
    // Rows that were not computed may hold anything, which must not fail a conversion.
    const int64_t available = type == tensor.type ? tensor.bytes() : live_bytes(tensor, tensor.live_rows);
    return reader.read(context, queue, tensor.place, available,
                       tensor.count ? tensor.count->attachment() : graph::Attachment{}, run);
}

bool Readback::request(Context& context, const DeviceTensor& tensor, uint64_t run, int64_t capacity_bytes) {
    if (pending_ == ring_.size()) return false;
    const SharedBuffer& count = tensor.count;
    const int64_t bytes = tensor.bytes();
    const int64_t room = bytes + (count ? 4 : 0);
    graph::Queue queue = context.open_queue();
    // All idle entries are made at once, so that later frames allocate nothing.
    for (size_t i = pending_; i < ring_.size(); ++i) {
        Copy& idle = ring_[(oldest_ + i) % ring_.size()];
        if (!idle.buffer || idle.buffer->buffer.size() < room)
            idle.buffer = context.memory().allocate(queue, std::max({room, capacity_bytes, int64_t{4}}), "readback",
                                                    gl::BufferUsage::Readback);
        idle.form = static_cast<const compile::Form&>(tensor);
    }
    Copy& copy = ring_[(oldest_ + pending_) % ring_.size()];
    queue.run(graph::Copy{tensor.place, copy.buffer->attachment(), live_bytes(tensor, tensor.live_rows)});
    if (count) queue.run(graph::Copy{count->attachment(), copy.buffer->attachment() + bytes, 4});
    copy.fence.insert(queue.state());
    copy.live_rows = tensor.live_rows;
    copy.run = run;
    ++pending_;
    return true;
}

std::optional<ReadResult> Readback::poll(Context& context, const std::string& name, ElementType type,
                                         std::span<std::byte> bytes) {
    if (pending_ == 0) return std::nullopt;
    const Copy& copy = ring_[oldest_];
    const Reader reader(name, copy.form, copy.live_rows, type, bytes);
    graph::Queue queue = context.open_queue();
    if (!copy.fence.passed(queue.state())) return std::nullopt;
    const graph::Attachment place = copy.buffer->attachment();
    const ReadResult result =
        reader.read(context, queue, place, live_bytes(copy.form, copy.live_rows), place + copy.form.bytes(), copy.run);
    oldest_ = (oldest_ + 1) % ring_.size();
    --pending_;
    return result;
}

}  // namespace tp::execute
