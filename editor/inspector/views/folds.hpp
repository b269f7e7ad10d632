#pragma once

#include "../probes/catalogue.hpp"

namespace tp::inspector {

/// One graph's operators in nested groups, each of which has few enough parts to be read at a glance. A group is a name
/// scope, a block that repeats, or a stretch between places that few tensors cross. It is always a range of `order`, so
/// wires between groups never form a cycle.
struct Folds {
    struct Group {
        std::string title;
        int parent = -1;
        /// The positions in `order` of its first operator, and of the one after its last.
        int first = 0;
        int end = 0;
        /// The groups directly inside it, in order. The operators between them are its own.
        std::vector<int> children;
    };

    Folds(const Catalogue& catalogue, int index);

    /// Returns the innermost group that holds an operator, or 0 if the operator is not in `order`.
    int group_of(int op) const;
    bool holds(int group, int op) const;
    /// Whether an operator after the group reads the tensor, or it is an output of the graph.
    bool leaves(int group, int tensor) const;

    int graph;
    /// The operators that are not hidden. Each comes after those whose results it reads.
    std::vector<int> order;
    /// The first is the whole graph.
    std::vector<Group> groups;
    std::unordered_map<int, int> position_of_operator;
    /// The position of the last operator that reads each tensor. For an output, it is past the end.
    std::unordered_map<int, int> last_read;
};

}  // namespace tp::inspector
