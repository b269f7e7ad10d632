// Contexts through WGL. Each needs a window, which is never shown. Windows gives no choice of device.
#ifdef _WIN32
#include <windows.h>

#include <future>
#include <memory>
#include <mutex>
#include <thread>

#include "plugin/headless/platform.hpp"

namespace tp::headless {
namespace {

// From WGL_ARB_create_context.
constexpr int kMajorVersion = 0x2091;
constexpr int kMinorVersion = 0x2092;
constexpr int kProfileMask = 0x9126;
constexpr int kCoreProfile = 1;
// From WGL_ARB_create_context_robustness.
constexpr int kResetStrategy = 0x8256;
constexpr int kLoseContextOnReset = 0x8252;

/// The libraries are never unloaded, because drivers leave threads in them.
Function exported(const wchar_t* library, const char* name) {
    HMODULE module = GetModuleHandleW(library);
    if (module == nullptr) module = LoadLibraryW(library);
    return module != nullptr ? reinterpret_cast<Function>(GetProcAddress(module, name)) : nullptr;
}

#define TP_SYSTEM(library, name) reinterpret_cast<decltype(&name)>(exported(L"" library ".dll", #name))

/// The contexts that share their objects. Some drivers refuse to share with a context that is current on another
/// thread, so each new one shares with `first`, which is never current.
struct ShareGroup {
    std::mutex mutex;
    HGLRC first = nullptr;

    ~ShareGroup() {
        if (first != nullptr) TP_SYSTEM("opengl32", wglDeleteContext)(first);
    }
};

/// A hidden window, with a thread that answers its messages. Programs that broadcast a message wait for every window,
/// and the context's own thread is usually asleep or in the driver.
class Window {
public:
    Window() {
        std::promise<void> promise;
        const std::future<void> made = promise.get_future();
        thread_ = std::thread(&Window::serve, this, std::move(promise));
        made.wait();
    }

    ~Window() {
        group.reset();
        if (handle != nullptr) TP_SYSTEM("user32", PostThreadMessageW)(thread_id_, WM_QUIT, 0, 0);
        thread_.join();
    }

    HWND handle = nullptr;
    /// A window of the system's class "STATIC" has no device context of its own, so one is taken and kept.
    HDC device = nullptr;
    std::shared_ptr<ShareGroup> group;

private:
    /// No other program may close the window under its context.
    static LRESULT CALLBACK answer(HWND window, UINT message, WPARAM first, LPARAM second) {
        return message == WM_CLOSE ? 0 : TP_SYSTEM("user32", DefWindowProcW)(window, message, first, second);
    }

    void serve(std::promise<void> made) {
        handle = TP_SYSTEM("user32", CreateWindowExW)(0, L"STATIC", L"", WS_POPUP, 0, 0, 1, 1, nullptr, nullptr,
                                                      nullptr, nullptr);
        if (handle == nullptr) return made.set_value();
        TP_SYSTEM("user32", SetWindowLongPtrW)(handle, GWLP_WNDPROC, reinterpret_cast<LONG_PTR>(answer));
        device = TP_SYSTEM("user32", GetDC)(handle);
        thread_id_ = GetCurrentThreadId();
        made.set_value();
        for (MSG message; TP_SYSTEM("user32", GetMessageW)(&message, nullptr, 0, 0) > 0;)
            TP_SYSTEM("user32", DispatchMessageW)(&message);
        TP_SYSTEM("user32", ReleaseDC)(handle, device);
        TP_SYSTEM("user32", DestroyWindow)(handle);
    }

    DWORD thread_id_ = 0;
    std::thread thread_;
};

/// The function that makes a core context can be found only while an old kind of context is current.
HGLRC create_core(HDC device, HGLRC share, bool hears_resets) {
    const auto make_current = TP_SYSTEM("opengl32", wglMakeCurrent);
    HDC device_before = TP_SYSTEM("opengl32", wglGetCurrentDC)();
    HGLRC before = TP_SYSTEM("opengl32", wglGetCurrentContext)();
    HGLRC old = TP_SYSTEM("opengl32", wglCreateContext)(device);
    if (old == nullptr) return nullptr;
    using Create = HGLRC(WINAPI*)(HDC, HGLRC, const int*);
    const auto create =
        make_current(device, old) ? reinterpret_cast<Create>(find_function("wglCreateContextAttribsARB")) : nullptr;
    std::vector<int> attributes{kMajorVersion, 4, kMinorVersion, 3, kProfileMask, kCoreProfile};
    if (hears_resets) attributes.insert(attributes.end(), {kResetStrategy, kLoseContextOnReset});
    attributes.push_back(0);
    HGLRC core = create != nullptr ? create(device, share, attributes.data()) : nullptr;
    make_current(device_before, before);
    TP_SYSTEM("opengl32", wglDeleteContext)(old);
    return core;
}

}  // namespace

const char* remedy(bool needs_es) {
    if (needs_es) return "On Windows, a hidden context is always one of desktop OpenGL; try OpenGL ES on Linux.";
    return "Install the graphics driver from the GPU's maker; with no GPU, put Mesa's opengl32.dll beside the program.";
}

std::vector<void*> devices() {
    return std::vector<void*>(exported(L"opengl32.dll", "wglCreateContext") != nullptr ? 1 : 0);
}

Native create(void* /*device*/, bool es, bool hears_resets) {
    return es ? Native{} : create_sharing({.hears_resets = hears_resets});
}

Native create_sharing(const Native& other) {
    const PIXELFORMATDESCRIPTOR format{sizeof format, 1, PFD_DRAW_TO_WINDOW | PFD_SUPPORT_OPENGL, PFD_TYPE_RGBA, 32};
    auto window = std::make_unique<Window>();
    if (window->handle == nullptr) return {};
    const int number = TP_SYSTEM("gdi32", ChoosePixelFormat)(window->device, &format);
    if (!TP_SYSTEM("gdi32", SetPixelFormat)(window->device, number, &format)) return {};

    const auto group =
        other.display != nullptr ? static_cast<Window*>(other.display)->group : std::make_shared<ShareGroup>();
    window->group = group;
    const std::lock_guard lock(group->mutex);
    if (group->first == nullptr) group->first = create_core(window->device, nullptr, other.hears_resets);
    HGLRC context = group->first != nullptr ? create_core(window->device, group->first, other.hears_resets) : nullptr;
    return context != nullptr ? Native{window.release(), context, false, other.hears_resets} : Native{};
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
