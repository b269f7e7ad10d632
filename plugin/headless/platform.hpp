#pragma once

#include <vector>

// What HeadlessContext needs from the window system. egl.cpp and wgl.cpp each provide it, and load their libraries at
// run time, so that a host which lends its own context needs neither.
namespace tp::headless {

struct Native {
    /// An EGLDisplay, or the context's hidden window.
    void* display = nullptr;
    /// An EGLContext or an HGLRC.
    void* context = nullptr;
    bool es = false;
    bool hears_resets = false;
};

/// Says what to install when no device works.
const char* remedy(bool needs_es);

/// Lists the devices that are worth trying, with hardware first. It is empty if there is no driver.
std::vector<void*> devices();

/// Makes an OpenGL 4.3 core context, or one of OpenGL ES 3.1, on one of devices(). Its `context` is null if that fails.
Native create(void* device, bool es, bool hears_resets);
Native create_sharing(const Native& other);
void destroy(const Native& native);

bool make_current(const Native& native);
/// Leaves the calling thread with no context, if this one is current there.
void release(const Native& native);

using Function = void (*)();
Function find_function(const char* name);

}  // namespace tp::headless
