#pragma once

#include <glad/gl.h>

#include <atomic>
#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>

namespace tp::gl {

/// GL_CLIENT_MAPPED_BUFFER_BARRIER_BIT, which only a context that has persistent maps accepts.
constexpr GLbitfield kPersistentMapBarrierBit = 0x4000;

/// The driver is missing something, or failed.
class Error : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

class OutOfMemory : public Error {
public:
    using Error::Error;
};

class ContextLost : public Error {
public:
    ContextLost();
};

/// The functions of the current context, and what it says of itself.
struct Api : GladGLContext {
    /// Throws unless a context of OpenGL 4.3 or later is current.
    explicit Api(GLADloadfunc loader);
    Api(const Api&) = delete;
    Api& operator=(const Api&) = delete;

    GLint integer(GLenum name) const;
    bool has_extension(std::string_view name) const;

    /// Throws ContextLost after a reset, and Error if no context is current. It asks the driver one or two questions.
    void require_context() const;
    /// For the result of making an object: throws as above, or else OutOfMemory.
    void require_made(bool made) const;
    /// The host asked to be told of resets.
    bool reports_resets() const { return reset_status_ != nullptr; }

    std::string renderer;
    std::string version;
    /// Shaders run on the CPU.
    bool software = false;
    int64_t block_bytes = 0;
    /// Suits both storage blocks and buffer textures.
    int64_t offset_alignment = 0;
    int64_t buffer_texels = 0;
    int64_t workgroups = 0;
    /// The host may have bound a GL_QUERY_BUFFER, which OpenGL 4.4 added.
    bool has_query_buffers = false;
    /// The host may map buffers persistently, which OpenGL 4.4 added too.
    bool has_persistent_maps = false;
    /// A graphics debugger such as RenderDoc is attached.
    bool has_debugger = false;
    /// Only a compatibility context has glPixelTransferf; in a core context this is null.
    void(GLAD_API_PTR* PixelTransferf)(GLenum name, GLfloat value) = nullptr;
    /// Counts objects deleted. Deleting unbinds, and frees a name for another object; a StateGuard must know of both.
    mutable std::atomic<uint64_t> deletions = 0;
    /// Once set, no object is deleted: its name may by then be one of the host's, in a new context.
    mutable std::atomic<bool> lost = false;

private:
    GLenum(GLAD_API_PTR* reset_status_)() = nullptr;
};

}  // namespace tp::gl
