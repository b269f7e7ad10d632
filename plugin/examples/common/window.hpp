#pragma once

#include <imgui.h>

#include <memory>

#include "plugin/demo/graphics.hpp"
#include "plugin/examples/common/options.hpp"

namespace tp::example {

class Surface;

/// An OpenGL 4.3 context with Dear ImGui: in a GLFW window, or off screen if there is no display or the options say
/// so. Off screen it always ends after some frames and saves the last, by default as NAME.png.
class Window {
public:
    /// Throws std::runtime_error if there is no OpenGL 4.3.
    explicit Window(Options options);
    ~Window();

    const demo::Gl& gl() const;
    GLADloadfunc loader() const;

    /// Makes a second context, which shares objects with the first, current on the calling thread, or releases it.
    bool bind_shared_context(bool current);

    /// Handles events and starts an ImGui frame. Returns false once the window is closed or the last frame has been
    /// shown.
    bool begin_frame();

    /// Binds the framebuffer that will be shown, and sets the viewport to all of it.
    void bind() const;

    /// Draws ImGui over the frame, saves the screenshot if this is the last frame, and shows it.
    void end_frame();

    /// Makes the frame that has begun the last.
    void make_last_frame() { options_.frames = frame_ + 1; }

    bool pressed_f1() const;

    /// Returns the size in pixels, which is never zero.
    demo::Size size() const { return size_; }

    /// Returns the seconds of animation since the last frame. That is 1/60 if the number of frames is fixed, so that
    /// such runs are repeatable.
    float time_step() const;

private:
    Options options_;
    std::unique_ptr<Surface> surface_;
    demo::Size size_;
    int frame_ = 0;
};

/// Begins an ImGui window that fits its contents. `pivot` says which of its corners lies at `place`.
void begin_box(const char* name, ImVec2 place, ImVec2 pivot, ImGuiWindowFlags flags = 0);

}  // namespace tp::example
