#pragma once

#include "../inspector.hpp"
#include "../probes/probe.hpp"
#include "../support/text.hpp"
#include "../support/widgets.hpp"

namespace tp::inspector {

/// One thing that the user chose, and those that go with it; -1 is none.
struct Selection {
    enum class Kind { Model, Operator, Tensor };

    Kind kind = Kind::Model;
    int op = -1;
    int tensor = -1;
    int pass = -1;
    /// An element of the tensor to pick.
    int64_t element = -1;
    /// Counts the choices, so that each panel can scroll to a new one once.
    int serial = 0;
};

/// What the panels share.
struct Workspace {
    Workspace(const Host& given, ModelView view, tp_instance live)
        : host(given), catalogue(std::move(view)), probe(live, catalogue) {}

    void select_model();
    void select_operator(int op);
    void select_tensor(int tensor);
    void select_pass(int pass);

    /// Whether the selection has changed since `seen`, which it brings up to date.
    bool selection_is_new(int& seen) const { return std::exchange(seen, selection.serial) != selection.serial; }

    /// "Conv stem".
    std::string describe_operator(int op) const;
    /// "float32 1×3×8×8".
    std::string describe_tensor(int tensor) const;

    /// Links that select.
    void operator_link(int op);
    void tensor_link(int tensor);

    /// If there is no plan, says why in the current pane and gives false.
    bool require_plan() const;

    const Host& host;
    Catalogue catalogue;
    Probe probe;
    Selection selection;
    /// A panel to bring to the front, and a graph to open there.
    std::string wanted_panel;
    int wanted_graph = -1;
};

/// The colour of an operator's family.
ImU32 family_colour(std::string_view type);

class Panel {
public:
    explicit Panel(Workspace& workspace)
        : workspace_(workspace), catalogue_(workspace.catalogue), selection_(workspace.selection) {}
    virtual ~Panel() = default;

    virtual void draw() = 0;
    /// Called in every frame, whether or not the panel is in front.
    virtual void update() {}
    virtual bool busy() const { return false; }

protected:
    Workspace& workspace_;
    const Catalogue& catalogue_;
    const Selection& selection_;
};

std::unique_ptr<Panel> make_graph_panel(Workspace& workspace);
std::unique_ptr<Panel> make_tensors_panel(Workspace& workspace);
std::unique_ptr<Panel> make_passes_panel(Workspace& workspace);
std::unique_ptr<Panel> make_memory_panel(Workspace& workspace);
std::unique_ptr<Panel> make_check_panel(Workspace& workspace);
std::unique_ptr<Panel> make_details_panel(Workspace& workspace);
std::unique_ptr<Panel> make_viewer_panel(Workspace& workspace);
std::unique_ptr<Panel> make_search_box(Workspace& workspace);

}  // namespace tp::inspector
