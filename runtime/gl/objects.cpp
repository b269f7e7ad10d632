#include "runtime/gl/objects.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <chrono>

#include "runtime/gl/internal/api.hpp"

namespace tp::gl {
namespace {

/// By Object::Kind: the functions that make and delete such an object.
constexpr std::array kLifetimes{
    std::pair(&Api::GenBuffers, &Api::DeleteBuffers), std::pair(&Api::GenTextures, &Api::DeleteTextures),
    std::pair(&Api::GenSamplers, &Api::DeleteSamplers), std::pair(&Api::GenFramebuffers, &Api::DeleteFramebuffers),
    std::pair(&Api::GenQueries, &Api::DeleteQueries)};

GLenum usage_hint(BufferUsage usage) {
    switch (usage) {
        case BufferUsage::Weights: return GL_STATIC_DRAW;
        case BufferUsage::Parameters: return GL_DYNAMIC_DRAW;
        case BufferUsage::Upload: return GL_STREAM_DRAW;
        case BufferUsage::Readback: return GL_STREAM_READ;
        default: return GL_DYNAMIC_COPY;
    }
}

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

Object::Object(const Api& gl, Kind kind) : gl_(&gl), kind_(kind) {
    (gl.*kLifetimes[static_cast<size_t>(kind)].first)(1, &name_);
    gl.require_made(name_ != 0);
}

Object& Object::operator=(Object&& other) noexcept {
    std::swap(gl_, other.gl_);
    std::swap(kind_, other.kind_);
    std::swap(name_, other.name_);
    return *this;
}

Object::~Object() {
    if (name_ == 0 || gl_->lost) return;
    (gl_->*kLifetimes[static_cast<size_t>(kind_)].second)(1, &name_);
    ++gl_->deletions;
}

Buffer::Buffer(StateGuard& state, int64_t size, BufferUsage usage, std::string_view label)
    : object_(state.gl(), Object::Kind::Buffer), size_(size), usage_(usage) {
    // llvmpipe compiles a program again for a buffer texture whose buffer's size is a power of two.
    const int64_t allocated = size == 0 || std::has_single_bit(static_cast<uint64_t>(size)) ? size + 20 : size;
    state.bind_buffer(GL_COPY_WRITE_BUFFER, name());
    state.gl().BufferData(GL_COPY_WRITE_BUFFER, allocated, nullptr, usage_hint(usage));
    // glGetError would take the host's errors too, so the size tells whether it worked.
    if (buffer_size(state, name()) != allocated) {
        throw OutOfMemory(
            fmt::format("the GPU has no room for {} more bytes; free memory or use a smaller input", size));
    }
    state.gl().label(GL_BUFFER, name(), label);
}

Texture::Texture(StateGuard& state, TextureTarget target, FormatId format, int width, int height,
                 std::string_view label, int layers)
    : object_(state.gl(), Object::Kind::Texture) {
    const Api& gl = state.gl();
    const auto point = static_cast<GLenum>(target);
    state.bind_texture(0, point, name());
    if (target == TextureTarget::Plain2D) {
        gl.TexStorage2D(point, 1, format, width, height);
    } else {
        gl.TexStorage3D(point, 1, format, width, height, layers);
    }
    gl.TexParameteri(point, GL_TEXTURE_MIN_FILTER, GL_NEAREST);
    GLint made = 0;
    gl.GetTexLevelParameteriv(point, 0, GL_TEXTURE_WIDTH, &made);
    if (made != width) {
        throw OutOfMemory(fmt::format("the GPU has no room for a texture of {} by {}; free memory or use a smaller one",
                                      width, height));
    }
    gl.label(GL_TEXTURE, name(), label);
}

Sampler::Sampler(const Driver& driver, bool mipmaps) : object_(driver.api(), Object::Kind::Sampler) {
    driver.api().SamplerParameteri(name(), GL_TEXTURE_MIN_FILTER, mipmaps ? GL_NEAREST_MIPMAP_NEAREST : GL_NEAREST);
    driver.api().SamplerParameteri(name(), GL_TEXTURE_MAG_FILTER, GL_NEAREST);
}

void Fence::insert(StateGuard& state) {
    sync_ = {state.gl().FenceSync(GL_SYNC_GPU_COMMANDS_COMPLETE, 0), Deleter{&state.gl()}};
    state.gl().require_made(sync_ != nullptr);
}

bool Fence::passed(StateGuard& state) const {
    return state.gl().ClientWaitSync(static_cast<GLsync>(sync_.get()), GL_SYNC_FLUSH_COMMANDS_BIT, 0) !=
           GL_TIMEOUT_EXPIRED;
}

void Fence::Deleter::operator()(void* sync) const {
    if (!gl->lost) gl->DeleteSync(static_cast<GLsync>(sync));
}

bool Timestamp::is_native(const StateGuard& state) {
    return state.gl().has_timestamps;
}

void Timestamp::insert(StateGuard& state) const {
    if (is_native(state)) return state.gl().QueryCounter(query_.name(), GL_TIMESTAMP);
    state.gl().Finish();
    clock_ = std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

std::optional<uint64_t> Timestamp::read(StateGuard& state, bool wait) const {
    if (!is_native(state)) return clock_;
    state.prepare_query_results();
    GLuint available = GL_FALSE;
    if (!wait) state.gl().GetQueryObjectuiv(query_.name(), GL_QUERY_RESULT_AVAILABLE, &available);
    if (!wait && !available) return std::nullopt;
    GLuint64 time = 0;
    state.gl().GetQueryObjectui64v(query_.name(), GL_QUERY_RESULT, &time);
    return time;
}

DebugGroup::DebugGroup(StateGuard& state, std::string_view name) : state_(state) {
    const auto length = static_cast<GLsizei>(std::min(name.size(), kLongestLabel));
    change_debug_group(state_,
                       [&](const Api& gl) { gl.PushDebugGroup(GL_DEBUG_SOURCE_THIRD_PARTY, 0, length, name.data()); });
}

DebugGroup::~DebugGroup() {
    change_debug_group(state_, [](const Api& gl) { gl.PopDebugGroup(); });
}

int64_t buffer_size(StateGuard& state, Name buffer) {
    if (!state.gl().IsBuffer(buffer)) return -1;
    GLint64 size = 0;
    state.bind_buffer(GL_COPY_WRITE_BUFFER, buffer);
    state.gl().GetBufferParameteri64v(GL_COPY_WRITE_BUFFER, GL_BUFFER_SIZE, &size);
    return size;
}

}  // namespace tp::gl
