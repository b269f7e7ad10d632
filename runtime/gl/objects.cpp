#include "runtime/gl/objects.hpp"

#include <fmt/core.h>

#include <bit>

namespace tp::gl {

Buffer::Buffer(StateGuard& state, int64_t size, GLenum usage) : object_(state.gl()), size_(size) {
    // llvmpipe compiles a program again for a buffer texture whose buffer's size is a power of two.
    const int64_t allocated = size == 0 || std::has_single_bit(static_cast<uint64_t>(size)) ? size + 20 : size;
    state.bind_buffer(GL_COPY_WRITE_BUFFER, name());
    state.gl().BufferData(GL_COPY_WRITE_BUFFER, allocated, nullptr, usage);
    // glGetError would take the host's errors too, so the size tells whether it worked.
    if (buffer_size(state, name()) != allocated) {
        throw OutOfMemory(
            fmt::format("the GPU has no room for {} more bytes; free memory or use a smaller input", size));
    }
}

void Buffer::write(StateGuard& state, int64_t offset, std::span<const std::byte> bytes) const {
    state.bind_buffer(GL_COPY_WRITE_BUFFER, name());
    state.gl().BufferSubData(GL_COPY_WRITE_BUFFER, offset, static_cast<GLsizeiptr>(bytes.size()), bytes.data());
    state.bind_buffer(GL_COPY_WRITE_BUFFER, 0);
}

// Buffers are unbound again because the guard would not notice if one were deleted and its name given out anew.
int64_t buffer_size(StateGuard& state, GLuint buffer) {
    if (!state.gl().IsBuffer(buffer)) return -1;
    GLint64 size = 0;
    state.bind_buffer(GL_COPY_WRITE_BUFFER, buffer);
    state.gl().GetBufferParameteri64v(GL_COPY_WRITE_BUFFER, GL_BUFFER_SIZE, &size);
    state.bind_buffer(GL_COPY_WRITE_BUFFER, 0);
    return size;
}

void read_buffer(StateGuard& state, GLuint buffer, int64_t offset, std::span<std::byte> bytes) {
    state.bind_buffer(GL_COPY_READ_BUFFER, buffer);
    state.gl().GetBufferSubData(GL_COPY_READ_BUFFER, offset, static_cast<GLsizeiptr>(bytes.size()), bytes.data());
}

}  // namespace tp::gl
