// Contexts with no window, through EGL. The few names that this needs are declared here, so that the plugin builds
// without EGL's headers.
#ifndef _WIN32
#include <dlfcn.h>

#include <algorithm>
#include <cstdint>
#include <cstring>

#include "plugin/headless/platform.hpp"

namespace tp::headless {
namespace {

constexpr int32_t kNone = 0x3038;
constexpr int32_t kExtensions = 0x3055;
constexpr int32_t kMajorVersion = 0x3098;
constexpr int32_t kMinorVersion = 0x30FB;
constexpr int32_t kProfileMask = 0x30FD;
constexpr int32_t kCoreProfile = 1;
constexpr int32_t kResetStrategy = 0x31BD;
constexpr int32_t kLoseContextOnReset = 0x31BF;
constexpr unsigned kOpenGlApi = 0x30A2;
constexpr unsigned kOpenGlEsApi = 0x30A0;
constexpr unsigned kDevicePlatform = 0x313F;
constexpr unsigned kSurfacelessPlatform = 0x31DD;

/// The library is never unloaded, because drivers leave threads and exit handlers in it.
void* library() {
    static void* const loaded = dlopen("libEGL.so.1", RTLD_NOW | RTLD_LOCAL);
    return loaded;
}

/// Calls a function of EGL. One that the driver lacks fails as the others do, by returning zero.
template <typename Result, typename... Arguments>
Result egl(const char* name, Arguments... arguments) {
    const auto function = reinterpret_cast<Result (*)(Arguments...)>(find_function(name));
    return function != nullptr ? function(arguments...) : Result{};
}

bool bind_api(bool es) {
    return egl<unsigned>("eglBindAPI", es ? kOpenGlEsApi : kOpenGlApi) != 0;
}

Native create_on(void* display, void* share, bool es, bool hears_resets) {
    std::vector<int32_t> attributes{kMajorVersion, es ? 3 : 4, kMinorVersion, es ? 1 : 3};
    if (!es) attributes.insert(attributes.end(), {kProfileMask, kCoreProfile});
    if (hears_resets) attributes.insert(attributes.end(), {kResetStrategy, kLoseContextOnReset});
    attributes.push_back(kNone);
    if (!bind_api(es)) return {};
    return {display, egl<void*>("eglCreateContext", display, nullptr, share, attributes.data()), es, hears_resets};
}

}  // namespace

const char* remedy(bool /*needs_es*/) {
    return "Install or update the graphics driver and its EGL library; with no GPU, install Mesa's (on Debian, "
           "libegl1, libegl-mesa0 and libgl1-mesa-dri).";
}

std::vector<void*> devices() {
    std::vector<void*> found(32);
    int32_t count = 0;
    egl<unsigned>("eglQueryDevicesEXT", static_cast<int32_t>(found.size()), found.data(), &count);
    found.resize(count);
    std::stable_partition(found.begin(), found.end(), [](void* device) {
        const char* extensions = egl<const char*>("eglQueryDeviceStringEXT", device, kExtensions);
        return extensions == nullptr || std::strstr(extensions, "EGL_MESA_device_software") == nullptr;
    });
    for (void*& device : found) device = egl<void*>("eglGetPlatformDisplay", kDevicePlatform, device, nullptr);
    found.push_back(egl<void*>("eglGetPlatformDisplay", kSurfacelessPlatform, nullptr, nullptr));
    std::erase(found, nullptr);
    return found;
}

Native create(void* device, bool es, bool hears_resets) {
    // EGL shares each display across the whole process and does not count its users, so it is never safe to terminate
    // one.
    return egl<unsigned>("eglInitialize", device, nullptr, nullptr) != 0 ? create_on(device, nullptr, es, hears_resets)
                                                                         : Native{};
}

Native create_sharing(const Native& other) {
    return create_on(other.display, other.context, other.es, other.hears_resets);
}

void destroy(const Native& native) {
    egl<unsigned>("eglDestroyContext", native.display, native.context);
}

bool make_current(const Native& native) {
    return bind_api(native.es) &&
           egl<unsigned>("eglMakeCurrent", native.display, nullptr, nullptr, native.context) != 0;
}

void release(const Native& native) {
    if (egl<void*>("eglGetCurrentContext") == native.context)
        egl<unsigned>("eglMakeCurrent", native.display, nullptr, nullptr, nullptr);
}

Function find_function(const char* name) {
    if (library() == nullptr) return nullptr;
    static const auto find = reinterpret_cast<Function (*)(const char*)>(dlsym(library(), "eglGetProcAddress"));
    return find != nullptr ? find(name) : nullptr;
}

}  // namespace tp::headless
#endif
