#pragma once

#include <glad/gl.h>

#include <atomic>

#include "runtime/gl/driver.hpp"

namespace tp::gl {

/// The functions of a context, and what the code that calls them must know of it. On OpenGL ES, an extension's function
/// has the name that it has on the desktop, and is null without the extension.
struct Api : GladGLContext, DriverInfo {
    /// This is as in Driver.
    Api(Loader loader, bool minimal);
    Api(const Api&) = delete;
    Api& operator=(const Api&) = delete;
    ~Api();

    GLint integer(GLenum name) const;
    bool has_extension(std::string_view name) const;

    /// These two are as in Driver.
    void require_context() const;
    bool reports_resets() const { return reset_status_ != nullptr; }

    /// Throws if an object could not be made: as require_context() does, or else OutOfMemory.
    void require_made(bool made) const;

    /// Names an object for graphics debuggers. `kind` is GL_BUFFER, GL_TEXTURE or GL_PROGRAM.
    void label(GLenum kind, GLuint name, std::string_view text) const;

    /// The host may have bound a GL_QUERY_BUFFER, which OpenGL 4.4 added.
    bool has_query_buffers = false;
    /// The host may map buffers persistently, which OpenGL 4.4 added too.
    bool has_persistent_maps = false;
    /// The driver compiles on threads of its own, and can say whether it has finished.
    bool has_parallel_compile = false;
    /// A graphics debugger such as RenderDoc is attached.
    bool has_debugger = false;
    /// Float textures can be attached to framebuffers.
    bool has_float_attachments = true;
    /// GL_FRAMEBUFFER_SRGB exists, so a blit can be kept from encoding colours.
    bool has_srgb_switch = true;
    /// Only a compatibility context has glPixelTransferf; in a core context this is null.
    void(GLAD_API_PTR* PixelTransferf)(GLenum name, GLfloat value) = nullptr;

    /// Counts the objects deleted. Deleting one unbinds it and frees its name for another, so a StateGuard cannot trust
    /// what it knew of a binding before.
    mutable std::atomic<uint64_t> deletions = 0;
    /// A buffer of zeros, which zero_buffer() makes on OpenGL ES when it is first needed.
    mutable GLuint zeros = 0;
    /// See Driver::is_lost().
    mutable std::atomic<bool> lost = false;

private:
    /// These find what only one of the two kinds of OpenGL has. The second is in es.cpp.
    void examine_desktop(Loader loader);
    void examine_es(Loader loader, bool minimal);
    /// Loads the function of this name, if the host made its context so that resets are reported.
    void watch_resets(Loader loader, const char* function);

    GLenum(GLAD_API_PTR* reset_status_)() = nullptr;
};

/// Every driver takes labels and names of debug groups up to this length.
constexpr size_t kLongestLabel = 255;

}  // namespace tp::gl
