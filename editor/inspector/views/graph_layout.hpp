#pragma once

#include <vector>

#include "../support/task.hpp"

// Draws a directed acyclic graph in rows, from the top down, in time about linear in its size.
namespace tp::inspector {

struct Sketch {
    struct Node {
        float width = 0;
        float height = 0;
    };
    /// One value on its way to all who read it.
    struct Wire {
        int from = 0;
        std::vector<int> to;
    };

    /// Each follows the nodes that it reads.
    std::vector<Node> nodes;
    std::vector<Wire> wires;
};

struct Layout {
    /// A node's place in a row, or a gap that a wire passes through.
    struct Slot {
        int node = -1;
        int row = 0;
        float width = 0;
        /// Of its middle.
        float x = 0;
    };
    struct Link {
        int wire = 0;
        int from = 0;
        int to = 0;
    };
    struct Row {
        float top = 0;
        float bottom = 0;
        std::vector<int> slots;
        /// To the next row.
        std::vector<Link> links;
    };

    /// The first ones are the nodes', in their order.
    std::vector<Slot> slots;
    std::vector<Row> rows;
    /// Those too long to be given gaps, which are drawn straight.
    std::vector<Link> leaps;
    float width = 0;
    float height = 0;
};

constexpr float kSlotSpacing = 22;

/// Gives an unfinished layout if it is cancelled.
Layout lay_out(const Sketch& sketch, Progress& progress);

/// Orders and places the slots of the rows `first` to `last` with Graphviz's dot. False if that fails, or if the build
/// lacks TENSORPASS_GRAPHVIZ.
bool place_with_graphviz(Layout& layout, int first, int last);

}  // namespace tp::inspector
