#pragma once

#include "runtime/ir/program.hpp"

namespace tp::ir {

/// Says where a value holds the batch. An element belongs to row (coordinate / stride) % capacity, where the coordinate
/// is the one along `axis`. A reshape that merges the batch with other axes gives a stride above 1, or an extent above
/// the capacity.
struct BatchAxis {
    int axis = 0;
    int64_t stride = 1;

    bool operator==(const BatchAxis&) const = default;
};

/// Follows a batch of `capacity` rows from the inputs through the program. `found` has an entry for each value: the
/// caller fills in those of the inputs, and this fills in the rest. A value gets an axis if each of its elements reads
/// only its own row of the operands that have one. For example, a transpose moves the batch and a reduction over it
/// loses it. An axis is never taken for the batch just because it has the same extent.
void follow_batch(const Program& program, int64_t capacity, std::vector<std::optional<BatchAxis>>& found);

}  // namespace tp::ir
