#include "runtime/kernels/writer/bands.hpp"

#include <algorithm>

namespace tp::kernels {
namespace {

/// A kernel that needs more bands than this works in an order that does not suit the tensor, and is rejected.
constexpr size_t kMaxBands = 4096;

Window window_for(const Footprint& footprint, int64_t first, int64_t end, int64_t alignment) {
    if (footprint.base_uniform < 0) return {0, footprint.bytes};
    const int64_t offset = footprint.low(first, end) / alignment * alignment;
    return {offset, footprint.high(first, end) - offset};
}

}  // namespace

int64_t Footprint::low(int64_t first, int64_t end) const {
    return units.empty() ? 0 : std::clamp<int64_t>(units.least(first, end) * unit_bytes, 0, bytes - unit_bytes);
}

int64_t Footprint::high(int64_t first, int64_t end) const {
    return units.empty() ? bytes
                         : std::clamp<int64_t>((units.greatest(first, end) + 1) * unit_bytes, unit_bytes, bytes);
}

int64_t Footprint::items_for(int64_t needed, int64_t items) const {
    int64_t too_few = 0;
    int64_t enough = items;
    while (enough - too_few > 1 && needed < bytes) {
        const int64_t middle = (too_few + enough) / 2;
        (low(middle, items) >= needed ? enough : too_few) = middle;
    }
    return enough;
}

std::optional<std::vector<Band>> cut_into_bands(int64_t items, const std::vector<Footprint>& footprints,
                                                const std::vector<int32_t>& uniforms, const Limits& limits) {
    const auto band_for = [&](int64_t first, int64_t end) -> std::optional<Band> {
        Band band{first, end, {}, uniforms};
        for (const Footprint& footprint : footprints) {
            band.windows.push_back(window_for(footprint, first, end, limits.offset_alignment));
            if (footprint.base_uniform < 0) continue;
            if (band.windows.back().size > limits.block_bytes) return std::nullopt;
            band.uniforms[footprint.base_uniform] =
                static_cast<int32_t>(band.windows.back().offset / footprint.unit_bytes);
        }
        return band;
    };
    std::vector<Band> bands;
    for (int64_t first = 0; first < items; first = bands.back().end) {
        std::optional<Band> longest = band_for(first, items);
        for (int64_t fits = longest ? items : first, too_far = items; too_far - fits > 1;) {
            const int64_t middle = (fits + too_far) / 2;
            std::optional<Band> band = band_for(first, middle);
            (band ? fits : too_far) = middle;
            if (band) longest = std::move(band);
        }
        if (!longest || bands.size() == kMaxBands) return std::nullopt;
        bands.push_back(std::move(*longest));
    }
    return bands;
}

}  // namespace tp::kernels
