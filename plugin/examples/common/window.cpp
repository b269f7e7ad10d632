#include "plugin/examples/common/window.hpp"

#include <GLFW/glfw3.h>
#include <imgui.h>
#include <imgui_impl_glfw.h>
#include <imgui_impl_opengl3.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <stdexcept>
#include <utility>

#include "plugin/demo/screenshot.hpp"
#include "plugin/headless/headless_context.hpp"
#include "runtime/model/paths.hpp"

namespace tp::example {

/// A window or an off-screen target to draw frames in. Its GL and ImGui contexts are current for as long as it lives.
class Surface {
public:
    Surface() { ImGui::CreateContext(); }
    virtual ~Surface() { ImGui::DestroyContext(); }

    /// Gives ImGui its input, time and display size. Returns the size in pixels, which is empty once closed.
    virtual demo::Size poll() = 0;
    virtual GLuint framebuffer() const = 0;
    virtual void present() = 0;
    virtual bool bind_shared_context(bool current) = 0;

    demo::Gl gl{};
    GLADloadfunc loader = nullptr;
    bool pressed_f1 = false;

protected:
    const demo::Gl& load(GLADloadfunc function) {
        loader = function;
        gladLoadGLContext(&gl, loader);
        return gl;
    }
};

namespace {

/// A GLFW window. Call glfwInit() first; this class calls glfwTerminate().
class OnScreen : public Surface {
public:
    explicit OnScreen(const Options& options) {
        glfwWindowHint(GLFW_CONTEXT_VERSION_MAJOR, 4);
        glfwWindowHint(GLFW_CONTEXT_VERSION_MINOR, 3);
        glfwWindowHint(GLFW_OPENGL_PROFILE, GLFW_OPENGL_CORE_PROFILE);
        window_ = glfwCreateWindow(options.size.width, options.size.height, options.name.c_str(), nullptr, nullptr);
        if (!window_) {
            glfwTerminate();
            throw std::runtime_error(
                "The display offers no OpenGL 4.3 window. Update the graphics driver, or try --headless.");
        }
        glfwWindowHint(GLFW_VISIBLE, GLFW_FALSE);
        shared_ = glfwCreateWindow(1, 1, "", nullptr, window_);
        glfwMakeContextCurrent(window_);
        glfwSwapInterval(1);
        glfwSetInputMode(window_, GLFW_STICKY_KEYS, GLFW_TRUE);  // A slow frame must not miss a press of Escape.
        load(glfwGetProcAddress);
        glfwSetInputMode(window_, GLFW_STICKY_KEYS, GLFW_TRUE);
        ImGui_ImplGlfw_InitForOpenGL(window_, true);
    }

    ~OnScreen() override {
        ImGui_ImplGlfw_Shutdown();
        glfwTerminate();
    }

    demo::Size poll() override {
        for (glfwPollEvents(); !glfwWindowShouldClose(window_); glfwWaitEvents()) {
            if (glfwGetKey(window_, GLFW_KEY_ESCAPE) == GLFW_PRESS) break;
            demo::Size size;
            glfwGetFramebufferSize(window_, &size.width, &size.height);
            if (size.width == 0 || size.height == 0) continue;  // The window is minimised.
            ImGui_ImplGlfw_NewFrame();
#if IMGUI_VERSION_NUM < 18700
            // These versions miss a key that goes down and up within one frame. A sticky key stays down until it is
            // read.
            for (int key = GLFW_KEY_ENTER; key <= GLFW_KEY_END; ++key)
                ImGui::GetIO().KeysDown[key] = glfwGetKey(window_, key) == GLFW_PRESS;
#endif
            const bool was_down = std::exchange(f1_down_, glfwGetKey(window_, GLFW_KEY_F1) == GLFW_PRESS);
            pressed_f1 = f1_down_ && !was_down;
            return size;
        }
        return {};
    }

    GLuint framebuffer() const override {
        return 0;
    }
    void present() override {
        glfwSwapBuffers(window_);
    }

    bool bind_shared_context(bool current) override {
        glfwMakeContextCurrent(current ? shared_ : nullptr);
        return !current || glfwGetCurrentContext() != nullptr;
    }

private:
    GLFWwindow* window_;
    GLFWwindow* shared_;
    bool f1_down_ = false;
};

class OffScreen : public Surface {
public:
    explicit OffScreen(demo::Size size) : target_(load(HeadlessContext::loader)) { target_.resize(size); }

    demo::Size poll() override {
        const auto now = std::chrono::steady_clock::now();
        const demo::Size size = target_.size();
        ImGuiIO& io = ImGui::GetIO();
        io.DeltaTime = std::max(std::chrono::duration<float>(now - std::exchange(last_frame_, now)).count(), 1e-6F);
        io.DisplaySize = ImVec2(size.width, size.height);
        return size;
    }

    GLuint framebuffer() const override { return target_.framebuffer(); }

    /// Waits for the GPU. With no buffer swap to pace them, frames would otherwise queue without limit.
    void present() override { gl.Finish(); }

    bool bind_shared_context(bool current) override {
        current ? shared_.make_current() : shared_.release();
        return true;
    }

private:
    HeadlessContext context_;
    HeadlessContext shared_ = HeadlessContext::sharing(context_);
    demo::Target target_;
    std::chrono::steady_clock::time_point last_frame_ = std::chrono::steady_clock::now();
};

}  // namespace

Window::Window(Options options) : options_(std::move(options)) {
    if (!options_.headless && glfwInit()) {
        surface_ = std::make_unique<OnScreen>(options_);
    } else {
        surface_ = std::make_unique<OffScreen>(options_.size);
        if (options_.screenshot.empty()) options_.screenshot = options_.name + ".png";
    }
    if (!options_.screenshot.empty() && options_.frames == 0) options_.frames = options_.screenshot_frames;

    ImGui_ImplOpenGL3_Init("#version 430 core");
    ImGui::GetIO().IniFilename = nullptr;
    ImGuiStyle& style = ImGui::GetStyle();
    style.WindowRounding = 6;
    style.FrameRounding = 3;
    style.WindowBorderSize = 0;
    style.Colors[ImGuiCol_WindowBg].w = 0.8F;
}

Window::~Window() {
    ImGui_ImplOpenGL3_Shutdown();
}

const demo::Gl& Window::gl() const {
    return surface_->gl;
}

GLADloadfunc Window::loader() const {
    return surface_->loader;
}

bool Window::bind_shared_context(bool current) {
    return surface_->bind_shared_context(current);
}

bool Window::begin_frame() {
    if (options_.frames > 0 && frame_ == options_.frames) return false;
    const demo::Size size = surface_->poll();
    if (size == demo::Size{}) return false;
    size_ = size;
    ImGui_ImplOpenGL3_NewFrame();
    ImGui::NewFrame();
    return true;
}

void Window::bind() const {
    gl().BindFramebuffer(GL_FRAMEBUFFER, surface_->framebuffer());
    gl().Viewport(0, 0, size_.width, size_.height);
}

void Window::end_frame() {
    bind();
    ImGui::Render();
    ImGui_ImplOpenGL3_RenderDrawData(ImGui::GetDrawData());
    if (++frame_ == options_.frames && !options_.screenshot.empty()) {
        const std::filesystem::path path = absolute_path(path_from_utf8(options_.screenshot));
        demo::save_screenshot(gl(), surface_->framebuffer(), size_, path);
        std::printf("Wrote %s, drawn %s.\n", to_utf8(path).c_str(),
                    surface_->framebuffer() == 0 ? "in a window" : "headless");
    }
    surface_->present();
}

bool Window::pressed_f1() const {
    return surface_->pressed_f1;
}

float Window::time_step() const {
    return options_.frames > 0 ? 1.0F / 60 : ImGui::GetIO().DeltaTime;
}

void begin_box(const char* name, ImVec2 place, ImVec2 pivot, ImGuiWindowFlags flags) {
    ImGui::SetNextWindowPos(place, ImGuiCond_Always, pivot);
    ImGui::Begin(name, nullptr, flags | ImGuiWindowFlags_NoDecoration | ImGuiWindowFlags_AlwaysAutoResize);
}

}  // namespace tp::example
