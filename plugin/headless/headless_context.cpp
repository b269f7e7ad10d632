#include "plugin/headless/headless_context.hpp"

#include <EGL/egl.h>
#include <EGL/eglext.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <stdexcept>
#include <string>
#include <vector>

namespace tp {
namespace {

template <typename Function>
Function extension(const char* name) {
    return reinterpret_cast<Function>(eglGetProcAddress(name));
}

/// Returns the EGL displays that are worth trying, best first.
std::vector<EGLDisplay> candidate_displays() {
    const auto query_devices = extension<PFNEGLQUERYDEVICESEXTPROC>("eglQueryDevicesEXT");
    const auto query_string = extension<PFNEGLQUERYDEVICESTRINGEXTPROC>("eglQueryDeviceStringEXT");

    std::vector<EGLDeviceEXT> devices(32);
    EGLint count = 0;
    if (!query_devices || !query_string ||
        !query_devices(static_cast<EGLint>(devices.size()), devices.data(), &count)) {
        count = 0;
    }
    devices.resize(count);
    std::stable_partition(devices.begin(), devices.end(), [&](EGLDeviceEXT device) {
        const char* extensions = query_string(device, EGL_EXTENSIONS);
        return !extensions || !std::strstr(extensions, "EGL_MESA_device_software");
    });

    std::vector<EGLDisplay> displays;
    displays.reserve(devices.size() + 1);
    for (EGLDeviceEXT device : devices) {
        displays.push_back(eglGetPlatformDisplay(EGL_PLATFORM_DEVICE_EXT, device, nullptr));
    }
    displays.push_back(eglGetPlatformDisplay(EGL_PLATFORM_SURFACELESS_MESA, EGL_DEFAULT_DISPLAY, nullptr));
    return displays;
}

EGLContext create_context(EGLDisplay display, EGLContext share) {
    // clang-format off
    const EGLint attributes[] = {EGL_CONTEXT_MAJOR_VERSION, 4, EGL_CONTEXT_MINOR_VERSION, 3,
                                 EGL_CONTEXT_OPENGL_PROFILE_MASK, EGL_CONTEXT_OPENGL_CORE_PROFILE_BIT, EGL_NONE};
    // clang-format on
    if (!eglBindAPI(EGL_OPENGL_API)) return EGL_NO_CONTEXT;
    return eglCreateContext(display, EGL_NO_CONFIG_KHR, share, attributes);
}

}  // namespace

HeadlessContext::HeadlessContext() {
    // Mesa warns on standard error about each device that it cannot open. Silence that, unless the user has set this
    // variable.
    setenv("EGL_LOG_LEVEL", "fatal", 0);

    bool found_driver = false;
    for (EGLDisplay display : candidate_displays()) {
        // EGL shares each display across the whole process and does not count its users, so it is never safe to
        // terminate one.
        if (display == EGL_NO_DISPLAY || !eglInitialize(display, nullptr, nullptr)) continue;
        found_driver = true;
        EGLContext context = create_context(display, EGL_NO_CONTEXT);
        if (context == EGL_NO_CONTEXT) continue;
        if (eglMakeCurrent(display, EGL_NO_SURFACE, EGL_NO_SURFACE, context)) {
            display_ = display;
            context_ = context;
            return;
        }
        eglDestroyContext(display, context);
    }
    throw std::runtime_error(std::string("OpenGL 4.3 is not available: ") +
                             (found_driver ? "the EGL driver offers no 4.3 core context" : "no EGL driver was found") +
                             ". Install or update the graphics driver; with no GPU, install Mesa's (on Debian, "
                             "libegl-mesa0 and libgl1-mesa-dri).");
}

HeadlessContext HeadlessContext::sharing(const HeadlessContext& other) {
    EGLContext context = create_context(other.display_, other.context_);
    if (context == EGL_NO_CONTEXT) {
        throw std::runtime_error("The EGL driver refused a second, shared OpenGL context. Update the graphics driver.");
    }
    return {other.display_, context};
}

HeadlessContext::~HeadlessContext() {
    release();
    eglDestroyContext(display_, context_);
}

void HeadlessContext::make_current() const {
    if (!eglBindAPI(EGL_OPENGL_API) || !eglMakeCurrent(display_, EGL_NO_SURFACE, EGL_NO_SURFACE, context_)) {
        throw std::runtime_error("The OpenGL context cannot be made current. Release it on its last thread first.");
    }
}

void HeadlessContext::release() const {
    if (eglGetCurrentContext() == context_) eglMakeCurrent(display_, EGL_NO_SURFACE, EGL_NO_SURFACE, EGL_NO_CONTEXT);
}

void (*HeadlessContext::loader(const char* name))() {
    return eglGetProcAddress(name);
}

}  // namespace tp
