#pragma once

#include <vector>

#include "../support/task.hpp"

// Lays out a directed acyclic graph in rows from the top down, in time that is about linear in its size.
namespace tp::inspector {

struct Sketch {
    struct Node {
        float width = 0;
        float height = 0;
    };
    /// Connects the node that writes a value to all the nodes that read it.
    struct Wire {
        int from = 0;
        std::vector<int> to;
    };

    /// The nodes in topological order: each comes after those that it reads.
    std::vector<Node> nodes;
    std::vector<Wire> wires;
    /// Whether it matters more that all rows fit in a window than that the wires bend gently.
    bool compact = false;
};

struct Layout {
    /// A node's place in a row, or a gap that a wire passes through.
    struct Slot {
        int node = -1;
        int row = 0;
        float width = 0;
        /// The position of the slot's centre.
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
        /// The links from this row to the next.
        std::vector<Link> links;
    };

    /// The first slots belong to the nodes, in the same order. The rest are gaps.
    std::vector<Slot> slots;
    std::vector<Row> rows;
    /// The links that are too long to be routed through gaps. They are drawn as straight lines.
    std::vector<Link> leaps;
    float width = 0;
    float height = 0;
};

constexpr float kSlotSpacing = 22;

/// Lays out the graph. If it is cancelled, it returns an unfinished layout.
Layout lay_out(const Sketch& sketch, Progress& progress);

/// Orders and places the slots of the rows `first` to `last` with Graphviz's dot. Returns false if that fails, or if
/// TENSORPASS_GRAPHVIZ is not defined.
bool place_with_graphviz(Layout& layout, int first, int last);

}  // namespace tp::inspector
