// Contexts through WGL. Each needs a window, which is never shown. Windows gives no choice of device.
#ifdef _WIN32
#include <windows.h>

#include <array>

#include "plugin/headless/platform.hpp"

namespace tp::headless {
namespace {

// From WGL_ARB_create_context.
constexpr int kMajorVersion = 0x2091;
constexpr int kMinorVersion = 0x2092;
constexpr int kProfileMask = 0x9126;
constexpr int kCoreProfile = 1;

/// The libraries are never unloaded, because drivers leave threads in them.
Function exported(const wchar_t* library, const char* name) {
    HMODULE module = GetModuleHandleW(library);
    if (module == nullptr) module = LoadLibraryW(library);
    return module != nullptr ? reinterpret_cast<Function>(GetProcAddress(module, name)) : nullptr;
}

#define TP_SYSTEM(library, name) reinterpret_cast<decltype(&name)>(exported(L##library ".dll", #name))

/// A window of the system's class "STATIC" has no device context of its own, so one is taken and kept.
struct Window {
    HWND handle = TP_SYSTEM("user32", CreateWindowExW)(0, L"STATIC", L"", WS_POPUP, 0, 0, 1, 1, nullptr, nullptr,
                                                       nullptr, nullptr);
    HDC device = TP_SYSTEM("user32", GetDC)(handle);

    ~Window() {
        TP_SYSTEM("user32", ReleaseDC)(handle, device);
        TP_SYSTEM("user32", DestroyWindow)(handle);
    }
};

/// The function that makes a core context can be found only while an old kind of context is current.
HGLRC create_core(HDC device, HGLRC share) {
    const auto make_current = TP_SYSTEM("opengl32", wglMakeCurrent);
    HDC device_before = TP_SYSTEM("opengl32", wglGetCurrentDC)();
    HGLRC before = TP_SYSTEM("opengl32", wglGetCurrentContext)();
    HGLRC old = TP_SYSTEM("opengl32", wglCreateContext)(device);
    if (old == nullptr) return nullptr;
    using Create = HGLRC(WINAPI*)(HDC, HGLRC, const int*);
    const auto create =
        make_current(device, old) ? reinterpret_cast<Create>(find_function("wglCreateContextAttribsARB")) : nullptr;
    constexpr std::array kAttributes{kMajorVersion, 4, kMinorVersion, 3, kProfileMask, kCoreProfile, 0};
    HGLRC core = create != nullptr ? create(device, share, kAttributes.data()) : nullptr;
    make_current(device_before, before);
    TP_SYSTEM("opengl32", wglDeleteContext)(old);
    return core;
}

}  // namespace

const char* remedy() {
    return "Install the graphics driver from the GPU's maker; with no GPU, put Mesa's opengl32.dll beside the program.";
}

std::vector<void*> devices() {
    return std::vector<void*>(exported(L"opengl32.dll", "wglCreateContext") != nullptr ? 1 : 0);
}

Native create(void* /*device*/, bool es) {
    return es ? Native{} : create_sharing({});
}

Native create_sharing(const Native& other) {
    const PIXELFORMATDESCRIPTOR format{sizeof format, 1, PFD_DRAW_TO_WINDOW | PFD_SUPPORT_OPENGL, PFD_TYPE_RGBA, 32};
    auto* window = new Window;
    const int number = TP_SYSTEM("gdi32", ChoosePixelFormat)(window->device, &format);
    if (window->handle != nullptr && TP_SYSTEM("gdi32", SetPixelFormat)(window->device, number, &format)) {
        if (HGLRC context = create_core(window->device, static_cast<HGLRC>(other.context))) return {window, context};
    }
    delete window;
    return {};
}

void destroy(const Native& native) {
    TP_SYSTEM("opengl32", wglDeleteContext)(static_cast<HGLRC>(native.context));
    delete static_cast<Window*>(native.display);
}

bool make_current(const Native& native) {
    return TP_SYSTEM("opengl32", wglMakeCurrent)(static_cast<Window*>(native.display)->device,
                                                 static_cast<HGLRC>(native.context));
}

void release(const Native& native) {
    if (TP_SYSTEM("opengl32", wglGetCurrentContext)() == native.context)
        TP_SYSTEM("opengl32", wglMakeCurrent)(nullptr, nullptr);
}

// opengl32.dll has the functions of OpenGL 1.1, and the driver has the rest.
Function find_function(const char* name) {
    const Function old = exported(L"opengl32.dll", name);
    return old != nullptr ? old : reinterpret_cast<Function>(TP_SYSTEM("opengl32", wglGetProcAddress)(name));
}

}  // namespace tp::headless
#endif
