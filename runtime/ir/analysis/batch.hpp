#pragma once

#include "runtime/ir/program.hpp"

namespace tp::ir {

/// Where a value holds a batch: an element belongs to the row (coordinate along `axis` / `stride`) % capacity. A
/// reshape that merges the batch with other axes gives a stride above 1, or an extent above the capacity.
struct BatchAxis {
    int axis = 0;
    int64_t stride = 1;

    bool operator==(const BatchAxis&) const = default;
};

/// Follows a batch of `capacity` rows from the inputs through the program. `found` has an entry for each value, and
/// those of the inputs are given. A value gets an axis if every element of it reads only its own row of those operands
/// that have one. So a transpose moves the batch, a reduction over it loses it, and extents alone decide nothing.
void follow_batch(const Program& program, int64_t capacity, std::vector<std::optional<BatchAxis>>& found);

}  // namespace tp::ir
