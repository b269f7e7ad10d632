// Shows the editor's panels inside any program that uses Dear ImGui with OpenGL. The sources in the folder above this
// one compile as C++20 against the program's own ImGui. This is their only public header.
#ifndef TENSORPASS_INSPECTOR_HPP
#define TENSORPASS_INSPECTOR_HPP

#include <functional>
#include <memory>
#include <tensorpass.hpp>

namespace tensorpass {

/// Shows the panels for one instance. It does all its work inside draw(), so it costs nothing while it is not drawn. It
/// never runs, replans or changes that instance. Use it on the GL thread, and destroy it before the Tensorpass context.
class Inspector {
public:
    /// `budget_ms` is the GPU time that the inspector may take in a frame. Throws Error if the handle is stale.
    Inspector(tp_instance instance, tp_gl_function (*gl_loader)(const char*), float budget_ms = 4);
    /// This form takes a loader that returns void*, as SDL 2's does. All inspectors made this way use the latest such
    /// loader.
    Inspector(tp_instance instance, void* (*gl_loader)(const char*), float budget_ms = 4);
    ~Inspector();

    /// Fills the rest of the current ImGui window.
    void draw();

    /// Gives waveforms a Play button. `play` is called inside draw(). It should copy the samples, which are one channel
    /// from -1 to 1, and play them in place of the last ones. A count of 0 means stop.
    void set_loudspeaker(std::function<void(const float* samples, size_t count, int rate)> play);

private:
    struct Panels;
    std::unique_ptr<Panels> panels_;
};

}  // namespace tensorpass

#endif
