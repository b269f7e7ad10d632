#pragma once

#include "../probes/catalogue.hpp"
#include "../support/widgets.hpp"
#include "graph_layout.hpp"

namespace tp::inspector {

/// One graph of a model as boxes and wires, in units in which the font's size is kFont.
struct Diagram {
    static constexpr float kFont = 15;
    static constexpr float kSmallFont = 13;
    static constexpr float kHeader = 24;
    static constexpr float kLine = 18;
    /// Below each box, for the shapes of its outputs.
    static constexpr float kTag = 20;
    static constexpr float kPadding = 8;

    /// A weight, or a subgraph to open.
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
        /// The tensors that leave it.
        std::vector<int> tags;

        float height() const { return kHeader + (lines.empty() ? 0 : static_cast<float>(lines.size()) * kLine + 4); }
    };

    /// Measures text with the current font, and starts the layout on another thread.
    Diagram(const Catalogue& catalogue, int graph);

    /// True once, when the layout arrives.
    bool update();

    ImVec2 centre(int box) const;

    std::vector<Box> boxes;
    std::vector<int> tensor_of_wire;
    std::unordered_map<int, int> box_of_operator;
    std::unordered_map<int, int> box_of_tensor;
    Task<Layout> task;
    Layout layout;

    /// The whole graph in miniature: the colour of each cell that holds a box, by rows.
    static constexpr int kMapColumns = 24;
    static constexpr int kMapRows = 60;
    std::vector<ImU32> map;

    /// The view, in pixels. No zoom means that none is chosen yet.
    ImVec2 pan;
    float zoom = 0;
};

}  // namespace tp::inspector
