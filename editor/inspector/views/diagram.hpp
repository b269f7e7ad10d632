#pragma once

#include "../probes/probe.hpp"
#include "../support/widgets.hpp"
#include "folds.hpp"
#include "graph_layout.hpp"

namespace tp::inspector {

/// A graph of a model, a group in it or a plan, as boxes and wires. Lengths are in diagram units, in which the font's
/// size is kFont.
struct Diagram {
    static constexpr float kFont = 15;
    static constexpr float kSmallFont = 13;
    static constexpr float kHeader = 24;
    static constexpr float kLine = 18;
    /// The height of the strip below each box that shows the shapes of its outputs.
    static constexpr float kTag = 20;
    static constexpr float kPadding = 8;

    /// A line of text in a box. It may stand for a weight, or for a subgraph that can be opened.
    struct Line {
        std::string text;
        int tensor = -1;
        int graph = -1;
    };
    /// A result that leaves a box. Its shape is shown below the box, unless it has a text.
    struct Tag {
        int tensor = -1;
        std::string text;
    };
    struct Wire {
        int tensor = -1;
        /// The tag that it leaves from.
        int tag = 0;
    };
    /// An operator, a group or a pass. Otherwise it is a port, through which tensors enter or leave the diagram.
    struct Box {
        int op = -1;
        int group = -1;
        int pass = -1;
        int tensor = -1;
        std::string title;
        ImU32 colour = 0;
        std::vector<Line> lines;
        std::vector<Tag> tags;
        /// The tensors of a port that has several.
        std::vector<int> bundled;
        double milliseconds = -1;

        bool is_port() const { return op < 0 && group < 0 && pass < 0; }
        float height() const { return kHeader + (lines.empty() ? 0 : static_cast<float>(lines.size()) * kLine + 4); }
    };

    /// Shows the parts of a group, or every operator of the graph if `group` is -1. Both constructors measure text with
    /// the current font, and start the layout on another thread.
    Diagram(const Catalogue& catalogue, const Folds& folds, int group);
    Diagram(const Catalogue& catalogue, const PlanFacts& plan);

    /// Gives each box the time of its passes.
    void set_times(const PlanFacts& plan);

    /// Returns true in the frame in which the layout becomes ready.
    bool update();

    ImVec2 centre(int box) const;

    std::vector<Box> boxes;
    std::vector<Wire> wires;
    /// For an operator in a group, this is the group's box.
    std::unordered_map<int, int> box_of_operator;
    std::unordered_map<int, int> box_of_tensor;
    std::vector<int> box_of_pass;
    double slowest_ms = 0;
    Task<Layout> task;
    Layout layout;

    /// An overview of the whole graph, as a row-major grid. Each cell that contains a box has that box's colour.
    static constexpr int kMapColumns = 24;
    static constexpr int kMapRows = 60;
    std::vector<ImU32> map;

    /// The current view, in pixels. A zoom of 0 means that no view has been chosen yet.
    ImVec2 pan;
    float zoom = 0;
};

struct Workspace;

/// What is under the mouse. A tensor or a graph comes before the box that it is shown in.
struct Hit {
    int box = -1;
    int tensor = -1;
    int graph = -1;
};

/// Below this zoom, text would be too small to read, and is not drawn.
constexpr float kLeastLegibleZoom = 8.5F / Diagram::kSmallFont;

/// Draws the part of a diagram that is in sight. With `times`, it colours the boxes by their cost.
Hit paint(const Workspace& workspace, const Diagram& diagram, const ui::Canvas& canvas, bool times);

}  // namespace tp::inspector
