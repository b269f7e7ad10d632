#pragma once

#include "../probes/catalogue.hpp"
#include "../support/widgets.hpp"
#include "graph_layout.hpp"

namespace tp::inspector {

/// One graph of a model, as boxes and wires. Lengths are in diagram units, in which the font's size is kFont.
struct Diagram {
    static constexpr float kFont = 15;
    static constexpr float kSmallFont = 13;
    static constexpr float kHeader = 24;
    static constexpr float kLine = 18;
    /// The height of the strip below each box that shows the shapes of its outputs.
    static constexpr float kTag = 20;
    static constexpr float kPadding = 8;

    /// A line of text in a box. It stands for a weight, or for a subgraph that can be opened.
    struct Line {
        std::string text;
        int tensor = -1;
        int graph = -1;
    };
    /// An operator, or else a tensor that enters or leaves the graph.
    struct Box {
        int op = -1;
        int tensor = -1;
        std::string title;
        ImU32 colour = 0;
        std::vector<Line> lines;
        /// The tensors that leave the box, whose shapes are shown below it.
        std::vector<int> tags;

        float height() const { return kHeader + (lines.empty() ? 0 : static_cast<float>(lines.size()) * kLine + 4); }
    };

    /// Measures text with the current font, and starts the layout on another thread.
    Diagram(const Catalogue& catalogue, int graph);

    /// Returns true in the frame in which the layout becomes ready.
    bool update();

    ImVec2 centre(int box) const;

    std::vector<Box> boxes;
    std::vector<int> tensor_of_wire;
    std::unordered_map<int, int> box_of_operator;
    std::unordered_map<int, int> box_of_tensor;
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

}  // namespace tp::inspector
