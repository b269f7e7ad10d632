#include <fmt/format.h>

#include <algorithm>

#include "runtime/kernels/families.hpp"

// Maps and reductions: kernels that walk their result in memory order, a quad at a time.
namespace tp::kernels {
namespace {

using ir::Coords;
using ir::Expr;
using ir::Index;

/// Pooling windows up to this size are unrolled whole, so that their coordinates are literals.
constexpr int64_t kUnrolledTerms = 16;

class QuadWalk {
public:
    /// `by_planes` finishes one quad of the innermost axis everywhere before starting the next.
    QuadWalk(const Target& target, const Task& task, bool by_planes)
        : value_(target.program.value(task.result)),
          layout_(target.placements[task.result].layout),
          order_(target.by_rows && !by_planes && layout_.is_plain() && is_planar(value_.shape) &&
                         (value_.shape[3] % 4 == 0 || element_size(value_.type) >= 4)
                     ? Layout{{0, 2, 1, 3}}
                     : layout_),
          stored_(stored_shape(value_.shape, order_)),
          by_planes_(by_planes && !layout_.is_plain()) {}

    int64_t quads() const { return ceil_div(element_count(stored_), 4); }

    Index position(const Index& quad, int lane) const {
        const int64_t depth = by_planes_ ? stored_.back() / 4 : 1;
        const int64_t plane = quads() / depth;
        const Index stored = by_planes_ ? quad % plane * depth + quad / plane : quad;
        return stored * 4 + lane;
    }

    Coords coords(const Index& quad, int lane) const { return element_at(position(quad, lane), value_.shape, order_); }

    template <typename Element>
    std::vector<StoredElement> elements(const Index& quad, Element element) const {
        std::vector<StoredElement> lanes;
        lanes.reserve(4);
        for (int lane = 0; lane < 4; ++lane) {
            const Coords at = coords(quad, lane);
            if (order_ == layout_) {
                lanes.push_back(
                    {position(quad, lane), element(at, lane), !at_least(quad * 4 + lane, element_count(stored_))});
            } else {
                lanes.push_back(
                    {locate(at, value_.shape, layout_), element(at, lane), !at_least(at.back(), value_.shape.back())});
            }
        }
        return lanes;
    }

private:
    const ir::Value& value_;
    const Layout& layout_;
    /// The layout whose memory order is walked: the result's own, unless its rows are wanted in order.
    Layout order_;
    Shape stored_;
    bool by_planes_;
};

}  // namespace

std::optional<Kernel> write_map(const Target& target, const Task& task, bool scattered) {
    const QuadWalk walk(target, task, scattered);
    const int64_t per_item = scattered || glsl::has_loop(task.body) ? 1 : target.device.tuning.map_quads;
    const int64_t items = ceil_div(walk.quads(), per_item);
    Writer writer(target, scattered);
    writer.define_extent("QUADS", walk.quads());
    writer.define("QUADS_PER_ITEM", per_item);
    const Index reach = ir::coordinate(0, items) * per_item + ir::coordinate(1, per_item);
    const Accessor compute{"compute_quad", {{"quad", walk.quads(), reach}}};
    writer.add_store(compute, task.result, walk.elements(compute.variables()[0], [&](const Coords& at, int) {
        return ir::substitute(task.body, at);
    }));
    auto kernel = writer.finish("map.comp", items, target.device.tuning.map_workgroup);
    if (kernel) kernel->name = only_moves(task.body) ? "raster" : "map";
    return kernel;
}

std::optional<Kernel> write_reduce(const Target& target, const Task& task, ir::ValueId reduction, bool scattered) {
    const auto& reduce = std::get<ir::Reduce>(target.program.definitions[reduction].primitive);
    const ElementType type = reduce.body.type();
    const Expr identity = ir::identity(reduce.op, type);
    const int64_t length = element_count(reduce.extents);
    const int64_t per_turn = scattered ? 1 : length <= kUnrolledTerms ? length : 4;
    const int64_t turns = ceil_div(length, per_turn);
    const QuadWalk walk(target, task, scattered);
    const Parameter quad{"quad", walk.quads(), ir::coordinate(0, walk.quads())};
    const std::string lanes = fmt::format("{} lanes[4]", glsl::type(type));

    Writer writer(target, scattered);
    writer.define_text("ELEMENT", glsl::type(type));
    writer.define_text("IDENTITY", glsl::literal(type, identity->immediate));
    writer.define_extent("TURNS", turns);

    const Accessor accumulate{"accumulate", {quad, {"turn", turns}}, lanes};
    const Coords variables = accumulate.variables();
    std::vector<Expr> totals;
    for (int lane = 0; lane < 4; ++lane) {
        Expr total = accumulate.lane(lane, type);
        for (int64_t i = 0; i < per_turn; ++i) {
            const Index term = variables[1] * per_turn + i;
            Coords coords = walk.coords(variables[0], lane);
            for (const Index& over : ir::unflatten(term, reduce.extents)) coords.push_back(over);
            total = binary(reduce.op, total,
                           select(at_least(term, length), identity, ir::substitute(task.operands[0], coords)));
        }
        totals.push_back(total);
    }
    writer.add_load(accumulate, "ELEMENT[4]", totals);

    const Accessor store{"store_quad", {quad}, lanes};
    writer.add_store(store, task.result, walk.elements(store.variables()[0], [&](const Coords& at, int lane) {
        return epilogue(task, at, store.lane(lane, type));
    }));
    auto kernel = writer.finish("reduce.comp", walk.quads(), target.device.tuning.reduce_workgroup);
    if (kernel) {
        kernel->name = "reduce";
        kernel->variant = fmt::format("{} of {}", name(reduce.op), length);
    }
    return kernel;
}

}  // namespace tp::kernels
