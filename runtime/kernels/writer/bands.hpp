#pragma once

#include <optional>

#include "runtime/kernels/kernel.hpp"

namespace tp::kernels {

/// Cuts the items into the fewest ranges whose windows fit a block; nothing if even one item's do not.
std::optional<std::vector<Band>> cut_into_bands(int64_t items, const std::vector<Footprint>& footprints,
                                                const std::vector<int32_t>& uniforms, const Limits& limits);

}  // namespace tp::kernels
