#pragma once

#include <optional>

#include "runtime/kernels/kernel.hpp"

namespace tp::kernels {

/// What a kernel touches through one binding.
struct Footprint {
    int64_t bytes = 0;
    int unit_bytes = 0;
    /// For a tensor too large to bind whole: the uniform that takes the number of its window's first unit, and the
    /// units touched, in terms of the item (variable 0). Otherwise -1 and nothing.
    int base_uniform = -1;
    std::vector<ir::Index> units;
};

/// Cuts the items into the fewest ranges whose windows fit a block; nothing if even one item's do not.
std::optional<std::vector<Band>> cut_into_bands(int64_t items, const std::vector<Footprint>& footprints,
                                                const std::vector<int32_t>& uniforms, const Limits& limits);

}  // namespace tp::kernels
