#include "runtime/compile/stages/fusion/layout_choice.hpp"

#include <algorithm>

namespace tp::compile {
namespace {

/// In loads: storing a quad, and the conversion that a reader may need if its wish is not met.
constexpr int kStoreCost = 3;
constexpr int kUnpreferredCost = 4;

}  // namespace

int loads_per_vec4(const Work& work, const ir::Value& value, const ir::Expr& body, const kernels::Layout& layout) {
    // A reduction's own variables follow the element's, and stay as they are.
    ir::Coords variables(value.shape.size(), 0);
    for (const ir::Expr& node : ir::post_order({body})) {
        if (node->op != ir::Op::Coordinate) continue;
        variables.resize(std::max<size_t>(variables.size(), node->immediate.integer + 1), 0);
        variables[node->immediate.integer] = ir::Index(node);
    }
    const int64_t quads = ceil_div(element_count(stored_shape(value.shape, layout)), 4);
    const ir::Index quad = ir::coordinate(static_cast<int64_t>(variables.size()), quads);
    const int64_t run = layout.is_plain() ? value.count() : value.shape[layout.order.back()];
    std::vector<ir::Coords> lanes(std::min<int64_t>(run, 4), variables);
    for (size_t lane = 0; lane < lanes.size(); ++lane) {
        std::ranges::copy(element_at(quad * 4 + static_cast<int64_t>(lane), value.shape, layout), lanes[lane].begin());
    }
    return kernels::count_loads(work.target(work.request.device), body, lanes);
}

kernels::Layout choose_layout(const Work& work, const Usage& usage, const ir::Value& value, const ir::Expr& body) {
    if (!work.request.options.pack_channels) return {};
    if (usage.demanded) return *usage.demanded;
    if (work.by_rows && kernels::is_planar(value.shape) && value.shape[2] > 1 && value.count() <= kMaxElements / 4)
        return kernels::Layout::packed(4, 1);
    const auto cost = [&](const kernels::Layout& layout, int axis) {
        const bool unpreferred = usage.preferred_axis >= 0 && usage.preferred_axis != axis;
        return element_count(stored_shape(value.shape, layout)) *
               (loads_per_vec4(work, value, body, layout) + kStoreCost + (unpreferred ? kUnpreferredCost : 0));
    };
    kernels::Layout best;
    int64_t least = cost(best, -1);
    for (int axis = 0; axis < value.rank(); ++axis) {
        // Padding a short axis may waste no more than padding three channels does.
        const int64_t extent = value.shape[axis];
        if (3 * round_up(extent, 4) > 4 * extent && (axis != usage.preferred_axis || extent == 1)) continue;
        if (value.count() > kMaxElements / 2) break;
        const kernels::Layout layout = kernels::Layout::packed(value.rank(), axis);
        if (const int64_t next = cost(layout, axis); next < least) {
            least = next;
            best = layout;
        }
    }
    return best;
}

}  // namespace tp::compile
