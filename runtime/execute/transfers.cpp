#include "runtime/execute/transfers.hpp"

#include <algorithm>
#include <cstring>

#include "runtime/model/error.hpp"

namespace tp::execute {
namespace {

Outcome read_from(Context& context, const compile::Form& form, graph::Attachment elements, graph::Attachment count,
                  uint64_t run, std::span<std::byte> bytes) {
    Outcome outcome{.rank = static_cast<int>(form.shape.size()), .bytes = form.bytes(), .run = run};
    std::ranges::copy(form.shape, outcome.dims.begin());
    gl::StateGuard state = context.guard();
    gl::read_buffer(state, elements.name, elements.offset, bytes);
    if (form.counted_axis < 0) return outcome;
    int32_t extent = 0;
    gl::read_buffer(state, count.name, count.offset, std::as_writable_bytes(std::span(&extent, 1)));
    outcome.dims[form.counted_axis] = extent;
    outcome.bytes = outcome.bytes / form.shape[form.counted_axis] * extent;
    return outcome;
}

int64_t row_bytes(const HostImage& image) {
    return int64_t{image.width} * (image.order == GL_RED ? 1 : image.order == GL_RGB ? 3 : 4);
}

}  // namespace

Outcome read_now(Context& context, const std::string& name, const Held& held, uint64_t run, ElementType type,
                 std::span<std::byte> bytes) {
    require_match(name, held.type, held.shape, type, bytes.size());
    context.gl().MemoryBarrier(GL_BUFFER_UPDATE_BARRIER_BIT);
    return read_from(context, held, held.place, held.count ? held.count->attachment() : graph::Attachment{}, run,
                     bytes);
}

bool Readback::request(Context& context, const compile::Form& form, graph::Attachment place, const SharedBuffer& count,
                       uint64_t run) {
    if (pending_ == ring_.size()) return false;
    const int64_t bytes = form.bytes();
    const int64_t room = bytes + (count ? 4 : 0);
    gl::StateGuard state = context.guard();
    // All idle entries are made at once, so that later frames allocate nothing.
    for (size_t i = pending_; i < ring_.size(); ++i) {
        Copy& idle = ring_[(oldest_ + i) % ring_.size()];
        if (!idle.buffer || idle.buffer->buffer.size() < room)
            idle.buffer = context.memory().allocate(state, room, "readback", GL_STREAM_READ);
        idle.form = form;
    }
    Copy& copy = ring_[(oldest_ + pending_) % ring_.size()];
    state.gl().MemoryBarrier(GL_BUFFER_UPDATE_BARRIER_BIT);
    gl::copy_buffer(state, place.name, place.offset, copy.buffer->buffer.name(), 0, bytes);
    if (count) gl::copy_buffer(state, count->buffer.name(), 0, copy.buffer->buffer.name(), bytes, 4);
    copy.fence.insert(state.gl());
    copy.run = run;
    ++pending_;
    return true;
}

std::optional<Outcome> Readback::poll(Context& context, const std::string& name, ElementType type,
                                      std::span<std::byte> bytes) {
    if (pending_ == 0) return std::nullopt;
    const Copy& copy = ring_[oldest_];
    require_match(name, copy.form.type, copy.form.shape, type, bytes.size());
    if (!copy.fence.passed(context.gl())) return std::nullopt;
    oldest_ = (oldest_ + 1) % ring_.size();
    --pending_;
    const GLuint buffer = copy.buffer->buffer.name();
    return read_from(context, copy.form, {buffer}, {buffer, copy.form.bytes()}, copy.run, bytes);
}

SharedPicture ImageUpload::stage(Context& context, const std::string& name, const HostImage& image) {
    gl::StateGuard state = context.guard();
    const int largest = context.gl().integer(GL_MAX_TEXTURE_SIZE);
    if (image.width < 1 || image.height < 1 || image.width > largest || image.height > largest) {
        fail(Fault::Shape, "the picture for {} is {} by {}, but each side must be from 1 to {}", quote(name),
             image.width, image.height, largest);
    }
    if (image.row_pitch != 0 && image.row_pitch < row_bytes(image) && image.row_pitch > -row_bytes(image)) {
        fail(Fault::InvalidArgument, "the row pitch for {} is {}, but a row takes {} bytes", quote(name),
             image.row_pitch, row_bytes(image));
    }
    SharedPicture texture = texture_;
    context.memory().ensure_picture(state, texture, GL_TEXTURE_2D,
                                    *gl::find_format(image.order == GL_RED ? GL_R8 : GL_RGBA8), image.width,
                                    image.height);

    const int64_t row = row_bytes(image);
    const int64_t size = row * image.height;
    const gl::Api& gl = context.gl();
    for (SharedBuffer& buffer : ring_) {
        if (!buffer || buffer->buffer.size() < size)
            buffer = context.memory().allocate(state, size, "upload", GL_STREAM_DRAW);
    }
    state.bind_buffer(GL_PIXEL_UNPACK_BUFFER, ring_[next_ % ring_.size()]->buffer.name());
    auto* mapped = static_cast<std::byte*>(
        gl.MapBufferRange(GL_PIXEL_UNPACK_BUFFER, 0, size, GL_MAP_WRITE_BIT | GL_MAP_INVALIDATE_BUFFER_BIT));
    if (mapped == nullptr)
        throw gl::OutOfMemory("the driver has no room to map a buffer for a picture; free memory and try again");
    const int64_t pitch = image.row_pitch != 0 ? image.row_pitch : row;
    for (int64_t y = 0; y < image.height; ++y) std::memcpy(mapped + y * row, image.pixels + y * pitch, row);
    gl.UnmapBuffer(GL_PIXEL_UNPACK_BUFFER);
    return texture;
}

void ImageUpload::commit(Context& context, const HostImage& image, SharedPicture texture) {
    texture_ = std::move(texture);
    gl::StateGuard state = context.guard();
    state.bind_buffer(GL_PIXEL_UNPACK_BUFFER, ring_[next_++ % ring_.size()]->buffer.name());
    state.prepare_upload();
    state.bind_texture(0, GL_TEXTURE_2D, texture_->picture.name());
    state.gl().TexSubImage2D(GL_TEXTURE_2D, 0, 0, 0, image.width, image.height, image.order, GL_UNSIGNED_BYTE, nullptr);
}

}  // namespace tp::execute
