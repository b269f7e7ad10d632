#pragma once

#include <string_view>
#include <vector>

#include "runtime/model/model.hpp"

// Shapes that the user sets for a model's inputs.
namespace tp::importer {

/// Converts a shape to dimensions. It is the inverse of fixed_shape().
std::vector<Dimension> fixed_dimensions(const Shape& shape);

/// Reads "NAME=1x3xheightx?": each dimension is a number, a symbol, or "?" or -1 for free and unnamed. Commas or
/// multiplication signs may separate them instead, and a list with commas may be in brackets. "NAME=scalar" has rank 0.
PinnedShape parse_pinned_shape(std::string_view text);

/// Finds the main graph's input of that name. If there is none, the error lists the inputs' names.
TensorIndex find_input(const Model& model, std::string_view name);

/// Replaces the shapes of the named inputs, whether free or fixed, and records that in the import settings. A symbol
/// that is replaced in one place is replaced wherever else it stands, unless the pins give it several values. If a
/// fixed dimension changes, the extents declared for outputs and intermediates no longer hold, and become free.
void pin_shapes(Model& model, const std::vector<PinnedShape>& pins);

}  // namespace tp::importer
