#pragma once

#include <optional>

#include "runtime/kernels/kernel.hpp"

namespace tp::kernels {

/// Cuts the items into the fewest bands such that, within each band, every tensor's window fits in a storage block. A
/// band is a range of items, and a window is the part of a tensor that they touch. Returns nothing if that is
/// impossible, or takes too many bands.
std::optional<std::vector<Band>> cut_into_bands(int64_t items, const std::vector<Footprint>& footprints,
                                                const std::vector<int32_t>& uniforms, const Limits& limits);

}  // namespace tp::kernels
