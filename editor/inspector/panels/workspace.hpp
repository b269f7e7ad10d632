#pragma once

#include "../inspector.hpp"
#include "../probes/diagnosis.hpp"
#include "../probes/meanings.hpp"
#include "../probes/probe.hpp"
#include "../support/text.hpp"
#include "../support/widgets.hpp"

namespace tp::inspector {

/// The item that the user selected, with the operator, tensor and pass that go with it. An index of -1 means none.
struct Selection {
    enum class Kind { Model, Operator, Tensor };

    Kind kind = Kind::Model;
    int op = -1;
    int tensor = -1;
    int pass = -1;
    /// The element of the tensor that the viewer should pick.
    int64_t element = -1;
    /// Counts the selections made, so that each panel can scroll to a new one just once.
    int serial = 0;
};

/// The state that all panels share.
struct Workspace {
    Workspace(const Host& given, ModelView view, tp_instance live)
        : host(given),
          catalogue(std::move(view)),
          probe(live, catalogue),
          diagnosis(live, catalogue),
          meanings(catalogue, probe, given.results) {}

    void select_model();
    void select_operator(int op);
    void select_tensor(int tensor);
    void select_pass(int pass);

    /// Returns whether the selection has changed since `seen`, and updates `seen`.
    bool selection_is_new(int& seen) const { return std::exchange(seen, selection.serial) != selection.serial; }

    /// Returns an operator's type and name, such as "Conv stem".
    std::string describe_operator(int op) const;
    /// Returns a tensor's type and shape, such as "float32 1×3×8×8".
    std::string describe_tensor(int tensor) const;

    /// Each of these two draws a link that selects its item when clicked.
    void operator_link(int op);
    void tensor_link(int tensor);

    /// Draws why the run failed, if it did, with a link to the operator and any sizes that would fit.
    void draw_failure();

    /// Returns whether there is a plan. If there is none, it draws the reason in the current pane.
    bool require_plan() const;

    const Host& host;
    Catalogue catalogue;
    Probe probe;
    Diagnosis diagnosis;
    Meanings meanings;
    Selection selection;
    /// A request to bring a panel to the front, and to open a graph there.
    std::string wanted_panel;
    int wanted_graph = -1;
};

/// Returns the colour of the family that an operator type belongs to.
ImU32 family_colour(std::string_view type);

/// Lists the types of the operators that were fused into a pass, such as "Conv + Relu".
std::string pass_types(const Catalogue& catalogue, const tp_pass_view& pass);
/// Returns the name of a pass's heaviest operator, or its label if it has none.
std::string pass_name(const Catalogue& catalogue, const PlanFacts& plan, int pass);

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
std::unique_ptr<Panel> make_compare_panel(Workspace& workspace);
std::unique_ptr<Panel> make_details_panel(Workspace& workspace);
std::unique_ptr<Panel> make_viewer_panel(Workspace& workspace);
std::unique_ptr<Panel> make_search_box(Workspace& workspace);

}  // namespace tp::inspector
