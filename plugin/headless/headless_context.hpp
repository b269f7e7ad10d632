#pragma once

namespace tp {

/// An OpenGL 4.3 core context with no window and no default framebuffer, through EGL.
class HeadlessContext {
public:
    /// Makes the context current on this thread. It takes a hardware device if one works, then a software one, then
    /// the surfaceless platform. Throws std::runtime_error, naming cause and remedy, if none offers OpenGL 4.3.
    HeadlessContext();

    /// A second context that shares buffers, textures and programs with `other`; either may outlive the other. It is
    /// not made current, since it is usually meant for another thread.
    static HeadlessContext sharing(const HeadlessContext& other);

    HeadlessContext(const HeadlessContext&) = delete;
    HeadlessContext& operator=(const HeadlessContext&) = delete;
    ~HeadlessContext();

    /// Makes it current on the calling thread. Throws if it is current on another.
    void make_current() const;

    /// Leaves the calling thread with no context, if this one is current there.
    void release() const;

    /// The gl_loader for tp_context_desc and for glad.
    static void (*loader(const char* name))();

private:
    HeadlessContext(void* display, void* context) : display_(display), context_(context) {}

    // EGLDisplay and EGLContext, so that users need no EGL headers.
    void* display_ = nullptr;
    void* context_ = nullptr;
};

}  // namespace tp
