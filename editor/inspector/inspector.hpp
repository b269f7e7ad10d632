#pragma once

#include <functional>
#include <string_view>

#include "results/hooks.hpp"
#include "views/picture.hpp"

// The inspector's full interface, which the editor uses. Games use the smaller one in include/tensorpass_inspector.hpp.
namespace tp::inspector {

struct KeptRun;
struct Workspace;

/// The fractions of the window that the left and top panes take.
struct Panes {
    float left = 0.54F;
    float top = 0.36F;
};

/// What the program that shows the panels supplies. Only the loader is required. If a function is missing, its button
/// is not shown.
struct Host {
    GlLoader gl_loader = nullptr;
    /// GPU time that inspection may take in a frame.
    float budget_ms = 4;
    ImFont* bold = nullptr;
    ImFont* monospace = nullptr;
    Panes panes;

    /// Draws the host's own run controls. A host that sets this must call refresh() itself. Without it, the panels
    /// follow the instance's runs.
    std::function<void()> toolbar;
    /// Draws a panel named Run.
    std::function<void(Workspace&)> run_panel;
    std::function<void(const std::string& name, const Values&)> save_values;
    std::function<void(const std::string& name, const Pixels&)> save_picture;
    /// Asks the user for a tensor file, and calls back if one is chosen while the inspector lives.
    std::function<void(std::function<void(Values)>)> open_values;
    /// Gives each input a shape, and runs the model again.
    std::function<void(const std::vector<Extents>&)> set_shapes;
    ResultHooks results;

    /// What to call the model beside another.
    std::string title;
    /// The run that the Compare panel has kept. Give it to the next inspector to compare two models.
    std::shared_ptr<KeptRun> kept;
    /// The other precisions that the model can be opened in, and the function that opens it in one of them.
    std::vector<std::string> precisions;
    std::function<void(const std::string& precision)> set_precision;
};

/// The panels for one model. The rules of tensorpass::Inspector apply to it too.
class Inspector {
public:
    /// Throws tensorpass::Error if the handle is stale.
    Inspector(tp_instance instance, Host host);
    /// Shows a model that cannot run, and so has no instance.
    Inspector(std::shared_ptr<const tp_model_view> model, Host host);
    ~Inspector();

    /// Fills the rest of the current ImGui window.
    void draw();

    /// Starts a run on the instance's current inputs, and shows its results.
    void refresh();
    /// Runs one more pass.
    void step();
    /// Times each pass.
    void measure();

    /// Selects the operator or tensor of that name. Returns false if there is none.
    bool select(std::string_view name);
    /// Brings "Graph", "Tensors", "Passes", "Memory", "Check", "Run" or "Compare" to the front. Returns false if there
    /// is no such panel.
    bool show_panel(std::string_view name);
    void focus_search();

    /// Whether work is in progress, so that more frames should be drawn even without input from the user.
    bool busy() const;
    /// Whether the results of the last refresh() are still to come.
    bool running() const;
    /// Returns why that run failed, and which sizes would fit. It is "" if it did not fail, or until that is known.
    std::string failure() const;

    /// Gives access to the host's settings, to read the panes' sizes or to set new fonts.
    Host& host() { return host_; }

private:
    struct State;

    Host host_;
    std::unique_ptr<State> state_;
};

}  // namespace tp::inspector
