#include "runtime/kernels/windows.hpp"

#include <algorithm>

namespace tp::kernels {
namespace {

/// More bands than this mean that the kernel's order of work does not suit the tensor.
constexpr size_t kMaxBands = 4096;

Window window_for(const Footprint& footprint, int64_t first, int64_t end, int64_t alignment) {
    if (footprint.base_uniform < 0) return {0, footprint.bytes};
    const Window exact = footprint.window(first, end);
    return {exact.offset - exact.offset % alignment, exact.size + exact.offset % alignment};
}

}  // namespace

Window Footprint::window(int64_t first, int64_t end) const {
    if (units.empty()) return {0, bytes};
    const ir::Expr items = (ir::coordinate(0, end - first) + first).expr();
    int64_t low = bytes - unit_bytes;
    int64_t high = 0;
    for (const ir::Index& unit : units) {
        const ir::Expr bounded = ir::rewrite(unit.expr(), [&](const ir::Expr& leaf) -> std::optional<ir::Expr> {
            if (leaf->op == ir::Op::Coordinate && leaf->immediate.integer == 0) return items;
            return std::nullopt;
        });
        low = std::min(low, std::max<int64_t>(bounded->low, 0) * unit_bytes);
        high = std::max(high, (std::max<int64_t>(bounded->high, 0) + 1) * unit_bytes);
    }
    return {low, std::min(high, bytes) - low};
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
