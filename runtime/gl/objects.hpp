#pragma once

#include <memory>
#include <span>
#include <string_view>
#include <utility>

#include "runtime/gl/state.hpp"

// GL objects that are deleted with their owners. The context must be current then.
namespace tp::gl {

/// An object made by a glGen* function and deleted by its glDelete*.
template <auto generate, auto destroy>
class Object {
public:
    Object() = default;
    explicit Object(const Api& gl) : gl_(&gl) {
        (gl.*generate)(1, &name_);
        gl.require_made(name_ != 0);
    }
    Object(Object&& other) noexcept : gl_(other.gl_), name_(std::exchange(other.name_, 0)) {}
    Object& operator=(Object&& other) noexcept {
        std::swap(gl_, other.gl_);
        std::swap(name_, other.name_);
        return *this;
    }
    ~Object() {
        if (name_ == 0 || gl_->lost) return;
        (gl_->*destroy)(1, &name_);
        ++gl_->deletions;
    }

    GLuint name() const { return name_; }

private:
    const Api* gl_ = nullptr;
    GLuint name_ = 0;
};

using Texture = Object<&Api::GenTextures, &Api::DeleteTextures>;
using Sampler = Object<&Api::GenSamplers, &Api::DeleteSamplers>;
using Framebuffer = Object<&Api::GenFramebuffers, &Api::DeleteFramebuffers>;
using Query = Object<&Api::GenQueries, &Api::DeleteQueries>;

class Buffer {
public:
    Buffer() = default;

    /// The contents are undefined. Throws OutOfMemory.
    Buffer(StateGuard& state, int64_t size, GLenum usage);

    GLuint name() const { return object_.name(); }
    int64_t size() const { return size_; }

private:
    Object<&Api::GenBuffers, &Api::DeleteBuffers> object_;
    int64_t size_ = 0;
};

/// A texture of one level and one layer.
class Picture {
public:
    /// Throws OutOfMemory.
    Picture(StateGuard& state, GLenum target, GLenum format, int width, int height);

    GLuint name() const { return texture_.name(); }

private:
    Texture texture_;
};

class Fence {
public:
    /// Is passed when the commands before it are complete.
    void insert(const Api& gl) {
        sync_ = {gl.FenceSync(GL_SYNC_GPU_COMMANDS_COMPLETE, 0), Deleter{&gl}};
        gl.require_made(sync_ != nullptr);
    }

    /// Never waits.
    bool passed(const Api& gl) const {
        return gl.ClientWaitSync(sync_.get(), GL_SYNC_FLUSH_COMMANDS_BIT, 0) != GL_TIMEOUT_EXPIRED;
    }

private:
    struct Deleter {
        const Api* gl;
        void operator()(GLsync sync) const {
            if (!gl->lost) gl->DeleteSync(sync);
        }
    };
    std::unique_ptr<std::remove_pointer_t<GLsync>, Deleter> sync_{nullptr, Deleter{nullptr}};
};

/// Names the commands of a scope, for RenderDoc and its like. The host's debug callback and log hear nothing of it.
class DebugGroup {
public:
    DebugGroup(StateGuard& state, std::string_view name);
    DebugGroup(const DebugGroup&) = delete;
    DebugGroup& operator=(const DebugGroup&) = delete;
    ~DebugGroup();

private:
    StateGuard& state_;
};

/// `kind` is GL_BUFFER, GL_TEXTURE or GL_PROGRAM.
void label(const Api& gl, GLenum kind, GLuint name, std::string_view text);

void copy_buffer(StateGuard& state, GLuint source, int64_t source_offset, GLuint target, int64_t target_offset,
                 int64_t size);
/// Only for our own buffers: the host's may be immutable, and then GL allows nothing but copies into them.
void write_buffer(StateGuard& state, GLuint buffer, int64_t offset, std::span<const std::byte> bytes);
void zero_buffer(StateGuard& state, GLuint buffer, int64_t offset, int64_t size);

/// Of any buffer; -1 if the name is not a buffer's.
int64_t buffer_size(StateGuard& state, GLuint buffer);

/// The time of a GL_TIMESTAMP query in nanoseconds. Without `wait`, nothing while the GPU has not reached it.
std::optional<uint64_t> timestamp(StateGuard& state, const Query& query, bool wait);

/// Waits for the GPU.
void read_buffer(StateGuard& state, GLuint buffer, int64_t offset, std::span<std::byte> bytes);

}  // namespace tp::gl
