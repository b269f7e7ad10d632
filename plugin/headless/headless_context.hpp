#pragma once

#include <cstdint>
#include <string>

#include "plugin/headless/platform.hpp"

namespace tp {

struct HeadlessOptions {
    /// A part of the device's name, in either case, or its one-digit number. If it is empty, the first hardware device
    /// that works is taken, or else a software one.
    std::string device;
    /// Keeps Mesa from warning about each device that it cannot open. That sets a variable of the environment, which a
    /// program may do and a library may not.
    bool quiet = true;
    /// OpenGL 4.3, OpenGL ES 3.1, or the first of those two that a device offers.
    enum class Api : uint8_t { Desktop, Es, Either } api = Api::Desktop;
    /// Asks the driver to report a reset of the GPU, if it can. Results after a reset would otherwise be silently
    /// wrong.
    bool hears_resets = false;
};

/// An OpenGL context with no window to be seen, and no default framebuffer to be used.
class HeadlessContext {
public:
    /// Makes the context current on this thread. Throws std::runtime_error, naming cause and remedy, if there is no
    /// such device.
    explicit HeadlessContext(const HeadlessOptions& options);
    HeadlessContext() : HeadlessContext(HeadlessOptions{}) {}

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

    /// Gives the calling thread a context that shares objects with this one, or destroys the one that it was given.
    /// That is the job of tp_context_desc.bind_shared_context. Returns whether it worked.
    bool bind_sharing(bool current) const noexcept;

    /// Looks up a GL function. Pass this as the loader to tp_context_desc and to glad.
    static void (*loader(const char* name))();

private:
    explicit HeadlessContext(const headless::Native& native) : native_(native) {}

    headless::Native native_;
};

}  // namespace tp
