#pragma once

#include <array>

#include "editor/importer/edits/graph_writer.hpp"

// Writes the operators that turn a detector's raw outputs into boxes. Nothing here has a batch axis, and the order of x
// and y is whatever the operands have.
namespace tp::importer {

/// Makes [boxes, 4] of opposite corners, from centres and sizes that are each [boxes, 2].
TensorIndex box_corners(GraphWriter& w, TensorIndex centres, TensorIndex sizes);

/// Decodes SSD's offsets, whose rows start with two for the centre and two logarithms for the size. Each is first
/// multiplied by its factor. An anchor is a centre and a size.
TensorIndex anchored_corners(GraphWriter& w, TensorIndex offsets, TensorIndex anchors,
                             const std::array<double, 4>& factors);

struct Suppression {
    /// A box must score more than this.
    float score = 0;
    /// A box is dropped if its intersection with a better one is more than this share of their union.
    float overlap = 0;
    int64_t most = 0;
};

/// Suppresses within each row of `scores`, which is [classes, boxes]. Gives [picks, 3], with a 0, a class and a box.
TensorIndex suppress_by_class(GraphWriter& w, TensorIndex corners, TensorIndex scores, const Suppression& suppression);

/// Gives the numbers of the boxes that remain, best first. `scores` is a list.
TensorIndex suppress(GraphWriter& w, TensorIndex corners, TensorIndex scores, const Suppression& suppression);

}  // namespace tp::importer
