#include "runtime/execute/transfers.hpp"

#include <algorithm>

#include "runtime/model/error.hpp"

namespace tp::execute {
namespace {

Outcome read_from(graph::Queue& queue, const compile::Form& form, graph::Attachment elements, graph::Attachment count,
                  uint64_t run, std::span<std::byte> bytes) {
    Outcome outcome{.rank = static_cast<int>(form.shape.size()), .bytes = form.bytes(), .run = run};
    std::ranges::copy(form.shape, outcome.dims.begin());
    queue.run(graph::Readback{elements, bytes});
    if (form.counted_axis < 0) return outcome;
    int32_t extent = 0;
    queue.run(graph::Readback{count, std::as_writable_bytes(std::span(&extent, 1))});
    outcome.dims[form.counted_axis] = extent;
    outcome.bytes = outcome.bytes / form.shape[form.counted_axis] * extent;
    return outcome;
}

}  // namespace

Outcome read_now(Context& context, const std::string& name, const Held& held, uint64_t run, ElementType type,
                 std::span<std::byte> bytes) {
    require_match(name, held.type, held.shape, type, bytes.size());
    graph::Queue queue = context.open_queue();
    return read_from(queue, held, held.place, held.count ? held.count->attachment() : graph::Attachment{}, run, bytes);
}

bool Readback::request(Context& context, const compile::Form& form, graph::Attachment place, const SharedBuffer& count,
                       uint64_t run) {
    if (pending_ == ring_.size()) return false;
    const int64_t bytes = form.bytes();
    const int64_t room = bytes + (count ? 4 : 0);
    graph::Queue queue = context.open_queue();
    // All idle entries are made at once, so that later frames allocate nothing.
    for (size_t i = pending_; i < ring_.size(); ++i) {
        Copy& idle = ring_[(oldest_ + i) % ring_.size()];
        if (!idle.buffer || idle.buffer->buffer.size() < room)
            idle.buffer = context.memory().allocate(queue, room, "readback", gl::BufferUsage::Readback);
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

std::optional<Outcome> Readback::poll(Context& context, const std::string& name, ElementType type,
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

SharedPicture ImageUpload::stage(Context& context, const std::string& name, const gl::HostImage& image) {
    graph::Queue queue = context.open_queue();
    const int largest = context.driver().info().texture_size;
    if (image.width < 1 || image.height < 1 || image.width > largest || image.height > largest) {
        fail(Fault::Shape, "the picture for {} is {} by {}, but each side must be from 1 to {}", quote(name),
             image.width, image.height, largest);
    }
    if (image.row_pitch != 0 && image.row_pitch < image.row_bytes() && image.row_pitch > -image.row_bytes()) {
        fail(Fault::InvalidArgument, "the row pitch for {} is {}, but a row takes {} bytes", quote(name),
             image.row_pitch, image.row_bytes());
    }
    SharedPicture texture = texture_;
    context.memory().ensure_picture(queue, texture, gl::TextureTarget::Plain2D, gl::format_for(image.order),
                                    image.width, image.height);

    const int64_t size = image.row_bytes() * image.height;
    for (SharedBuffer& buffer : ring_) {
        if (!buffer || buffer->buffer.size() < size)
            buffer = context.memory().allocate(queue, size, "upload", gl::BufferUsage::Upload);
    }
    queue.run(graph::UploadPixels{ring_[next_ % ring_.size()]->buffer.name(), image});
    return texture;
}

void ImageUpload::commit(Context& context, const gl::HostImage& image, SharedPicture texture) {
    texture_ = std::move(texture);
    graph::Queue queue = context.open_queue();
    queue.run(graph::UnpackPixels{ring_[next_++ % ring_.size()]->buffer.name(), texture_->picture.name(), image});
}

}  // namespace tp::execute
