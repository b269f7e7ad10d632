#include "editor/toolkit/window/window.hpp"

#include <GLFW/glfw3.h>
#include <imgui_impl_glfw.h>
#include <imgui_impl_opengl3.h>

#include <algorithm>
#include <thread>
#include <utility>

#include "plugin/demo/screenshot.hpp"
#include "plugin/headless/headless_context.hpp"
#include "runtime/model/file.hpp"

namespace tp::toolkit {
namespace {

Window& owner(GLFWwindow* window) {
    return *static_cast<Window*>(glfwGetWindowUserPointer(window));
}

/// Sets Dear ImGui's input state. This overrides what its back end read from the devices, which may be ahead of our
/// queue of events.
void set_input(ImVec2 mouse, const std::array<bool, 5>& buttons, ImVec2 wheel, bool control, bool shift) {
    ImGuiIO& io = ImGui::GetIO();
#if IMGUI_VERSION_NUM >= 18900
    io.ConfigInputTrickleEventQueue = false;
    io.AddMousePosEvent(mouse.x, mouse.y);
    for (int button = 0; button < std::ssize(buttons); ++button) io.AddMouseButtonEvent(button, buttons[button]);
    io.AddMouseWheelEvent(wheel.x, wheel.y);
    io.AddKeyEvent(ImGuiMod_Ctrl, control);
    io.AddKeyEvent(ImGuiMod_Shift, shift);
#else
    io.MousePos = mouse;
    std::ranges::copy(buttons, io.MouseDown);
    io.MouseWheelH = wheel.x;
    io.MouseWheel = wheel.y;
    io.KeyCtrl = control;
    io.KeyShift = shift;
#endif
}

}  // namespace

struct Window::OffScreen {
    HeadlessContext context;
    HeadlessContext compiler = HeadlessContext::sharing(context);
    std::unique_ptr<demo::Target> target;
};

Window::Window(demo::Size size, bool allow_off_screen) : pixels_(size) {
    if (glfwInit()) {
        open(size);
    } else if (allow_off_screen) {
        off_screen_ = std::make_unique<OffScreen>();
    } else {
        throw std::runtime_error("there is no display; start the editor on a desktop, or give --screenshot OUT.png");
    }
    loader_ = window_ != nullptr ? glfwGetProcAddress : HeadlessContext::loader;
    gladLoadGLContext(&gl_, loader_);
    ImGui::CreateContext();
    ImGui::GetIO().IniFilename = nullptr;
    if (window_ != nullptr) {
        ImGui_ImplGlfw_InitForOpenGL(window_, false);
        listen();
    } else {
        off_screen_->target = std::make_unique<demo::Target>(gl_);
        off_screen_->target->resize(size);
    }
    ImGui_ImplOpenGL3_Init("#version 430 core");
    ImGui_ImplOpenGL3_CreateDeviceObjects();
}

Window::~Window() {
    ImGui_ImplOpenGL3_Shutdown();
    if (window_ != nullptr) ImGui_ImplGlfw_Shutdown();
    ImGui::DestroyContext();
    glfwTerminate();
}

void Window::open(demo::Size size) {
    glfwWindowHint(GLFW_OPENGL_PROFILE, GLFW_OPENGL_CORE_PROFILE);
    glfwWindowHint(GLFW_CONTEXT_VERSION_MAJOR, 4);
    glfwWindowHint(GLFW_CONTEXT_VERSION_MINOR, 3);
    glfwWindowHint(GLFW_SCALE_TO_MONITOR, GLFW_TRUE);
    window_ = glfwCreateWindow(size.width, size.height, "Tensorpass", nullptr, nullptr);
    glfwWindowHint(GLFW_VISIBLE, GLFW_FALSE);
    if (window_ != nullptr) compiler_ = glfwCreateWindow(1, 1, "", nullptr, window_);
    if (compiler_ == nullptr) {
        glfwTerminate();
        throw std::runtime_error("the display offers no OpenGL 4.3 window; update the graphics driver");
    }
    glfwSetWindowSizeLimits(window_, kLeastWidth, kLeastHeight, GLFW_DONT_CARE, GLFW_DONT_CARE);
    glfwMakeContextCurrent(window_);
    glfwSwapInterval(1);
}

void Window::listen() {
    using Kind = Event::Kind;
    glfwSetWindowUserPointer(window_, this);
    glfwSetCursorPosCallback(window_, [](GLFWwindow* window, double x, double y) {
        owner(window).events_.push_back({.kind = Kind::Move, .amount = ImVec2(x, y)});
    });
    glfwSetCursorEnterCallback(window_, [](GLFWwindow* window, int entered) {
        if (entered || glfwGetMouseButton(window, GLFW_MOUSE_BUTTON_LEFT) == GLFW_PRESS) return;
        owner(window).events_.push_back({.kind = Kind::Move, .amount = {-FLT_MAX, -FLT_MAX}});
    });
    glfwSetMouseButtonCallback(window_, [](GLFWwindow* window, int button, int action, int) {
        if (button < 5) owner(window).events_.push_back({Kind::Button, button, action == GLFW_PRESS});
    });
    glfwSetKeyCallback(window_, [](GLFWwindow* window, int key, int, int action, int modifiers) {
        if (key < 0 || action == GLFW_REPEAT) return;
        owner(window).events_.push_back({Kind::Key, key, action == GLFW_PRESS, modifiers});
    });
    glfwSetCharCallback(window_, [](GLFWwindow* window, unsigned code) {
        owner(window).events_.push_back({Kind::Character, static_cast<int>(code)});
    });
    glfwSetScrollCallback(window_, [](GLFWwindow* window, double x, double y) {
        owner(window).events_.push_back({.kind = Kind::Wheel, .amount = ImVec2(x, y)});
    });
    glfwSetDropCallback(window_, [](GLFWwindow* window, int count, const char** paths) {
        for (int i = 0; i < count; ++i) owner(window).dropped.push_back(path_from_utf8(paths[i]));
    });
    glfwSetWindowRefreshCallback(window_, [](GLFWwindow* window) { owner(window).damaged_ = true; });
    glfwSetFramebufferSizeCallback(window_, [](GLFWwindow* window, int, int) { owner(window).damaged_ = true; });
}

tp_context_desc Window::context_desc() {
    tp_context_desc desc = TP_INIT(tp_context_desc);
    desc.gl_loader = loader_;
    desc.user = this;
    desc.prepare_mode = TP_PREPARE_SHARED_CONTEXT;
    desc.bind_shared_context = [](void* user, int current) {
        const Window& self = *static_cast<Window*>(user);
        if (self.window_ != nullptr) {
            glfwMakeContextCurrent(current ? self.compiler_ : nullptr);
            return static_cast<int>(glfwGetCurrentContext() != nullptr);
        }
        current ? self.off_screen_->compiler.make_current() : self.off_screen_->compiler.release();
        return 1;
    };
    return desc;
}

bool Window::wait(double seconds) {
    if (window_ == nullptr) {
        std::this_thread::sleep_for(std::chrono::duration<double>(seconds));
        return false;
    }
    // Dear ImGui does its own key repeat, so it needs frames for as long as a key is down.
    const bool held = !held_.empty();
    seconds > 0 && events_.empty() && !held ? glfwWaitEventsTimeout(seconds) : glfwPollEvents();
    return std::exchange(damaged_, false) || held || !events_.empty() || !dropped.empty() ||
           glfwWindowShouldClose(window_);
}

// Dear ImGui 1.86 and pressed() both sample the input once a frame, and would miss a press and release within one
// frame. So events wait in a queue, and each frame takes only as many as it can tell apart.
void Window::deliver_events() {
    using Kind = Event::Kind;
    ImGuiIO& io = ImGui::GetIO();
    key_ = 0;
    bool moved = false;
    bool typed = false;
    ImVec2 wheel;
    for (bool full = false; !events_.empty() && !full; events_.pop_front()) {
        const Event& event = events_.front();
        const bool printing = event.code <= GLFW_KEY_WORLD_2 && (event.modifiers & ~GLFW_MOD_SHIFT) == 0;
        const bool shift = event.code == GLFW_KEY_LEFT_SHIFT || event.code == GLFW_KEY_RIGHT_SHIFT;
        const bool decisive = event.kind == Kind::Button || (event.kind == Kind::Key && !printing && !shift);
        if (decisive && (moved || typed)) break;
        full = decisive;
        switch (event.kind) {
            case Kind::Move:
                mouse_ = event.amount;
                moved = true;
                break;
            case Kind::Button: buttons_[event.code] = event.down; break;
            case Kind::Key:
                ImGui_ImplGlfw_KeyCallback(window_, event.code, 0, event.down ? GLFW_PRESS : GLFW_RELEASE,
                                           event.modifiers);
                held_.erase(event.code);
                if (event.down) held_.insert(event.code);
                if (event.down && decisive) std::tie(key_, modifiers_) = std::pair(event.code, event.modifiers);
                break;
            case Kind::Character:
                io.AddInputCharacter(event.code);
                typed = true;
                full = !io.WantTextInput;
                break;
            case Kind::Wheel:
                wheel.x += event.amount.x;
                wheel.y += event.amount.y;
                break;
        }
    }
    set_input(mouse_, buttons_, wheel, held_.contains(GLFW_KEY_LEFT_CONTROL) || held_.contains(GLFW_KEY_RIGHT_CONTROL),
              held_.contains(GLFW_KEY_LEFT_SHIFT) || held_.contains(GLFW_KEY_RIGHT_SHIFT));
}

void Window::begin_frame() {
    ImGuiIO& io = ImGui::GetIO();
    ImGui_ImplOpenGL3_NewFrame();
    if (window_ != nullptr) {
        ImGui_ImplGlfw_NewFrame();
        demo::Size pixels;
        glfwGetFramebufferSize(window_, &pixels.width, &pixels.height);
        if (pixels.width > 0 && pixels.height > 0) pixels_ = pixels;  // On Windows, a minimised window has none.
        deliver_events();
        // A slow frame must not make a short press look held.
        if (has_backlog()) io.DeltaTime = std::min(io.DeltaTime, 0.05F);
    } else {
        io.DisplaySize = ImVec2(pixels_.width, pixels_.height);
    }
    ImGui::NewFrame();
}

void Window::end_frame(const std::filesystem::path& screenshot) {
    const GLuint framebuffer = off_screen_ ? off_screen_->target->framebuffer() : 0;
    ImGui::Render();
    gl_.BindFramebuffer(GL_FRAMEBUFFER, framebuffer);
    const ImVec4& background = ImGui::GetStyleColorVec4(ImGuiCol_WindowBg);
    gl_.ClearColor(background.x, background.y, background.z, 1);
    gl_.Clear(GL_COLOR_BUFFER_BIT);
    ImGui_ImplOpenGL3_RenderDrawData(ImGui::GetDrawData());
    if (!screenshot.empty()) demo::save_screenshot(gl_, framebuffer, pixels_, screenshot);
    window_ != nullptr ? glfwSwapBuffers(window_) : gl_.Finish();
}

bool Window::take_close_request() {
    if (window_ == nullptr || !glfwWindowShouldClose(window_)) return false;
    glfwSetWindowShouldClose(window_, GLFW_FALSE);
    return true;
}

void Window::set_title(const std::string& title) {
    if (window_ != nullptr && std::exchange(title_, title) != title) glfwSetWindowTitle(window_, title.c_str());
}

demo::Size Window::size() const {
    const float scale = content_scale() * pixel_density();
    return {static_cast<int>(pixels_.width / scale), static_cast<int>(pixels_.height / scale)};
}

float Window::pixel_density() const {
    int units = 0;
    int pixels = 0;
    if (window_ != nullptr) {
        glfwGetWindowSize(window_, &units, nullptr);
        glfwGetFramebufferSize(window_, &pixels, nullptr);
    }
    return units > 0 && pixels > 0 ? static_cast<float>(pixels) / static_cast<float>(units) : 1;
}

float Window::content_scale() const {
    float scale = 1;
    if (window_ != nullptr) glfwGetWindowContentScale(window_, &scale, nullptr);
    return scale / pixel_density();
}

}  // namespace tp::toolkit
