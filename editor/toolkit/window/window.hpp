#pragma once

#include <imgui.h>
#include <tensorpass.h>

#include <array>
#include <deque>
#include <filesystem>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "plugin/demo/graphics.hpp"

struct GLFWwindow;

namespace tp::toolkit {

constexpr int kLeastWidth = 640;
constexpr int kLeastHeight = 400;

/// An OpenGL 4.3 context with Dear ImGui, and a second context for compiling shaders.
class Window {
public:
    /// Opens the window. With no display it draws off screen, if that is allowed. Throws std::runtime_error if it can
    /// do neither.
    Window(demo::Size size, bool allow_off_screen);
    Window(const Window&) = delete;
    Window& operator=(const Window&) = delete;
    ~Window();

    const demo::Gl& gl() const { return gl_; }
    /// Describes a Tensorpass context that compiles its shaders in the background, on the second GL context.
    tp_context_desc context_desc();

    /// Waits up to that long for events. Returns true if a frame should be drawn.
    bool wait(double seconds);
    void begin_frame();
    /// Shows the frame, and first saves it as a PNG file if a path is given.
    void end_frame(const std::filesystem::path& screenshot = {});

    /// Whether this GLFW key went down in this frame, with exactly these modifiers.
    bool pressed(int key, int modifiers = 0) const { return key_ == key && modifiers_ == modifiers; }
    /// Returns true once for each attempt to close the window.
    bool take_close_request();
    void set_title(const std::string& title);

    /// Returns the size in the units that the constructor takes, which do not depend on the desktop's scale.
    demo::Size size() const;
    /// Returns the desktop's scale, in Dear ImGui's units. pixel_density() gives the number of pixels in one such unit.
    float content_scale() const;
    float pixel_density() const;
    /// Whether there are events that no frame has seen yet.
    bool has_backlog() const { return !events_.empty(); }

    std::vector<std::filesystem::path> dropped;

private:
    struct OffScreen;
    struct Event {
        enum class Kind { Move, Button, Key, Character, Wheel };
        Kind kind;
        int code = 0;
        bool down = false;
        int modifiers = 0;
        ImVec2 amount;
    };

    void open(demo::Size size);
    void listen();
    void deliver_events();

    GLFWwindow* window_ = nullptr;
    GLFWwindow* compiler_ = nullptr;
    demo::Gl gl_{};
    GLADloadfunc loader_ = nullptr;
    std::unique_ptr<OffScreen> off_screen_;
    demo::Size pixels_;
    std::string title_;

    std::deque<Event> events_;
    ImVec2 mouse_{-FLT_MAX, -FLT_MAX};
    std::array<bool, 5> buttons_{};
    std::set<int> held_;
    int key_ = 0;
    int modifiers_ = 0;
    bool damaged_ = true;
};

}  // namespace tp::toolkit
