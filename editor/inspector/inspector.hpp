#pragma once

#include <functional>
#include <string_view>

#include "views/picture.hpp"

// The panels with all that the editor needs of them. Games use include/tensorpass_inspector.hpp.
namespace tp::inspector {

struct Workspace;

/// How the window is shared between the panes.
struct Panes {
    float left = 0.54F;
    float top = 0.36F;
};

/// What the program around the panels supplies. Only the loader is required; a button is left out if its function is.
struct Host {
    GlLoader gl_loader = nullptr;
    /// GPU time that inspection may take in a frame.
    float budget_ms = 4;
    ImFont* bold = nullptr;
    ImFont* monospace = nullptr;
    Panes panes;

    /// Draws the host's own run controls. It then calls refresh() itself; otherwise the panels follow the instance.
    std::function<void()> toolbar;
    /// Draws a panel named Run.
    std::function<void(Workspace&)> run_panel;
    std::function<void(const std::string& name, const Values&)> save_values;
    std::function<void(const std::string& name, const Pixels&)> save_picture;
    /// Asks the user for a tensor file, and calls back if one is chosen while the inspector lives.
    std::function<void(std::function<void(Values)>)> open_values;
};

/// It keeps the contract of tensorpass::Inspector.
class Inspector {
public:
    /// Throws tensorpass::Error if the handle is stale.
    Inspector(tp_instance instance, Host host);
    /// For a model that cannot run.
    Inspector(std::shared_ptr<const tp_model_view> model, Host host);
    ~Inspector();

    /// Fills the rest of the current ImGui window.
    void draw();

    /// Shows a run on the instance's present inputs.
    void refresh();
    /// Runs one more pass.
    void step();
    /// Times each pass.
    void measure();

    /// Selects the operator or tensor of that name. False if there is none.
    bool select(std::string_view name);
    /// Brings "Graph", "Tensors", "Passes", "Memory", "Run" or "Check" to the front. False if there is none.
    bool show_panel(std::string_view name);
    void focus_search();

    /// True while further frames would show more without any input from the user.
    bool busy() const;
    /// True while the last refresh() is not yet on show.
    bool running() const;
    /// Why that run failed, or "".
    const std::string& failure() const;

    /// To read the panes' sizes, or to give new fonts.
    Host& host() { return host_; }

private:
    struct State;

    Host host_;
    std::unique_ptr<State> state_;
};

}  // namespace tp::inspector
