#include "runtime/gl/objects.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

namespace tp::gl {
namespace {

/// Pushes or pops a debug group, with no message to the host.
template <typename Command>
void change_debug_group(StateGuard& state, Command command) {
    const StateGuard::DebugGroups how = state.debug_groups();
    if (how == StateGuard::DebugGroups::Omitted) return;
    if (how == StateGuard::DebugGroups::Muted) state.gl().Disable(GL_DEBUG_OUTPUT);
    command(state.gl());
    if (how == StateGuard::DebugGroups::Muted) state.gl().Enable(GL_DEBUG_OUTPUT);
}

}  // namespace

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

Picture::Picture(StateGuard& state, GLenum target, GLenum format, int width, int height) : texture_(state.gl()) {
    const Api& gl = state.gl();
    state.bind_texture(0, target, name());
    if (target == GL_TEXTURE_2D) {
        gl.TexStorage2D(target, 1, format, width, height);
    } else {
        gl.TexStorage3D(target, 1, format, width, height, 1);
    }
    gl.TexParameteri(target, GL_TEXTURE_MIN_FILTER, GL_NEAREST);
    GLint made = 0;
    gl.GetTexLevelParameteriv(target, 0, GL_TEXTURE_WIDTH, &made);
    if (made != width)
        throw OutOfMemory(fmt::format("the GPU has no room for a texture of {} by {}; free memory or use a smaller one",
                                      width, height));
}

// 256 is the least limit on the length of a label; a group's is no less.
DebugGroup::DebugGroup(StateGuard& state, std::string_view name) : state_(state) {
    const auto length = static_cast<GLsizei>(std::min<size_t>(name.size(), 255));
    change_debug_group(state_,
                       [&](const Api& gl) { gl.PushDebugGroup(GL_DEBUG_SOURCE_THIRD_PARTY, 0, length, name.data()); });
}

DebugGroup::~DebugGroup() {
    change_debug_group(state_, [](const Api& gl) { gl.PopDebugGroup(); });
}

void label(const Api& gl, GLenum kind, GLuint name, std::string_view text) {
    gl.ObjectLabel(kind, name, static_cast<GLsizei>(std::min<size_t>(text.size(), 255)), text.data());
}

void copy_buffer(StateGuard& state, GLuint source, int64_t source_offset, GLuint target, int64_t target_offset,
                 int64_t size) {
    if (size == 0) return;
    state.bind_buffer(GL_COPY_READ_BUFFER, source);
    state.bind_buffer(GL_COPY_WRITE_BUFFER, target);
    state.gl().CopyBufferSubData(GL_COPY_READ_BUFFER, GL_COPY_WRITE_BUFFER, source_offset, target_offset, size);
}

void write_buffer(StateGuard& state, GLuint buffer, int64_t offset, std::span<const std::byte> bytes) {
    if (bytes.empty()) return;
    state.bind_buffer(GL_COPY_WRITE_BUFFER, buffer);
    state.gl().BufferSubData(GL_COPY_WRITE_BUFFER, offset, static_cast<GLsizeiptr>(bytes.size()), bytes.data());
}

void zero_buffer(StateGuard& state, GLuint buffer, int64_t offset, int64_t size) {
    if (size == 0) return;
    state.bind_buffer(GL_COPY_WRITE_BUFFER, buffer);
    state.gl().ClearBufferSubData(GL_COPY_WRITE_BUFFER, GL_R8UI, offset, size, GL_RED_INTEGER, GL_UNSIGNED_BYTE,
                                  nullptr);
}

int64_t buffer_size(StateGuard& state, GLuint buffer) {
    if (!state.gl().IsBuffer(buffer)) return -1;
    GLint64 size = 0;
    state.bind_buffer(GL_COPY_WRITE_BUFFER, buffer);
    state.gl().GetBufferParameteri64v(GL_COPY_WRITE_BUFFER, GL_BUFFER_SIZE, &size);
    return size;
}

std::optional<uint64_t> timestamp(StateGuard& state, const Query& query, bool wait) {
    state.prepare_query_results();
    GLuint available = GL_FALSE;
    if (!wait) state.gl().GetQueryObjectuiv(query.name(), GL_QUERY_RESULT_AVAILABLE, &available);
    if (!wait && !available) return std::nullopt;
    GLuint64 time = 0;
    state.gl().GetQueryObjectui64v(query.name(), GL_QUERY_RESULT, &time);
    return time;
}

void read_buffer(StateGuard& state, GLuint buffer, int64_t offset, std::span<std::byte> bytes) {
    if (bytes.empty()) return;
    state.bind_buffer(GL_COPY_READ_BUFFER, buffer);
    state.gl().GetBufferSubData(GL_COPY_READ_BUFFER, offset, static_cast<GLsizeiptr>(bytes.size()), bytes.data());
    // A reset during the wait leaves the bytes unwritten.
    if (state.gl().reports_resets()) state.gl().require_context();
}

}  // namespace tp::gl
