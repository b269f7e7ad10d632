#pragma once

namespace tp {

/// An OpenGL 4.3 core context with no window and no default framebuffer, through EGL.
class HeadlessContext {
public:
    /// Makes the context current on this thread. It takes a hardware device if one works, then a software one, then
    /// the surfaceless platform. Throws std::runtime_error, naming cause and remedy, if none offers OpenGL 4.3.
    HeadlessContext();

    /// Creates a second context that shares buffers, textures and programs with `other`. Either may outlive the other.
    /// It is not made current, since it is usually meant for another thread.
    static HeadlessContext sharing(const HeadlessContext& other);

    HeadlessContext(const HeadlessContext&) = delete;
    HeadlessContext& operator=(const HeadlessContext&) = delete;
    ~HeadlessContext();

    /// Makes it current on the calling thread. Throws if it is current on another.
    void make_current() const;

    /// Leaves the calling thread with no context, if this one is current there.
    void release() const;

    /// Looks up a GL function. Pass this as the loader to tp_context_desc and to glad.
    static void (*loader(const char* name))();

private:
    HeadlessContext(void* display, void* context) : display_(display), context_(context) {}

    // These are an EGLDisplay and an EGLContext, stored as void* so that users need no EGL headers.
    void* display_ = nullptr;
    void* context_ = nullptr;
};

}  // namespace tp
