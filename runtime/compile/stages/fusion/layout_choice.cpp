#include "runtime/compile/stages/fusion/layout_choice.hpp"

#include <algorithm>

namespace tp::compile {
namespace {

/// The cost of storing a vec4, counted in loads.
constexpr int kStoreCost = 3;
/// The cost of the conversion that a reader may need if its preferred axis is not innermost.
constexpr int kUnpreferredCost = 4;

}  // namespace

int loads_per_vec4(const kernels::Target& target, const ir::Value& value, const ir::Expr& body,
                   const kernels::Layout& layout) {
    // The variables of a reduction come after the element's coordinates. Only the coordinates are replaced.
    ir::Coords variables(value.shape.size(), 0);
    for (const ir::Expr& node : ir::post_order({body})) {
        if (node->op != ir::Op::Coordinate) continue;
        variables.resize(std::max<size_t>(variables.size(), node->immediate.integer + 1), 0);
        variables[node->immediate.integer] = ir::Index(node);
    }
    const ir::Size vec4_count = ceil_div(element_count(stored_shape(value.shape, layout)), 4);
    const ir::Index vec4 = ir::coordinate(static_cast<int64_t>(variables.size()), vec4_count);
    const int64_t run = (layout.is_plain() ? value.count() : value.shape[layout.order.back()]).typical();
    std::vector<ir::Coords> lanes(std::min<int64_t>(run, 4), variables);
    for (size_t lane = 0; lane < lanes.size(); ++lane) {
        std::ranges::copy(element_at(vec4 * 4 + static_cast<int64_t>(lane), value.shape, layout), lanes[lane].begin());
    }
    return kernels::count_loads(target, body, lanes);
}

kernels::Layout choose_layout(const kernels::Target& target, const Usage& usage, const ir::Value& value,
                              const ir::Expr& body) {
    if (usage.demanded) return *usage.demanded;
    if (target.by_rows && kernels::is_planar(value.shape) && value.shape[2].typical() > 1 &&
        value.count().capacity() <= kMaxElements / 4)
        return kernels::Layout::packed(4, 1);
    const auto cost = [&](const kernels::Layout& layout, int axis) {
        const bool unpreferred = usage.preferred_axis >= 0 && usage.preferred_axis != axis;
        return element_count(stored_shape(value.shape, layout)).typical() *
               (loads_per_vec4(target, value, body, layout) + kStoreCost + (unpreferred ? kUnpreferredCost : 0));
    };
    kernels::Layout best;
    int64_t least = cost(best, -1);
    for (int axis = 0; axis < value.rank(); ++axis) {
        // Skip an axis whose padding would waste more than padding three channels to four does, unless readers prefer
        // it.
        const int64_t extent = value.shape[axis].typical();
        if (3 * round_up(extent, 4) > 4 * extent && (axis != usage.preferred_axis || extent == 1)) continue;
        if (value.count().capacity() > kMaxElements / 2) break;
        const kernels::Layout layout = kernels::Layout::packed(value.rank(), axis);
        if (const int64_t next = cost(layout, axis); next < least) {
            least = next;
            best = layout;
        }
    }
    return best;
}

}  // namespace tp::compile
