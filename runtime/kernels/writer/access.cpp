#include "runtime/kernels/writer/access.hpp"

#include <algorithm>
#include <unordered_set>

namespace tp::kernels {

using ir::Expr;
using ir::Index;
using ir::Op;

glsl::Unit smallest_unit(ElementType type) {
    return {type, std::max(1, 4 / element_size(type))};
}

glsl::Unit largest_unit(const Target& target, ir::ValueId id) {
    const ir::Value& value = target.program.value(id);
    if (target.placements[id].nibbles) return {value.type, 8, true};
    const bool whole_vec4s = target.placements[id].storage != Storage::Exact || exact_quotient(value.count(), 4);
    return whole_vec4s && element_size(value.type) < 8 ? glsl::Unit{value.type, 4} : smallest_unit(value.type);
}

Expr to_physical(const Target& target, const Expr& expr) {
    return ir::rewrite(expr, [&](const Expr& leaf) -> std::optional<Expr> {
        if (leaf->op != Op::Load) return std::nullopt;
        const ir::Value& value = target.program.value(leaf->immediate.integer);
        const Placement& placement = target.placements[value.id];
        const ir::Coords coords(leaf->args.begin(), leaf->args.end());
        ir::Node physical{Op::Load, value.type, leaf->immediate};
        if (placement.storage == Storage::Texture) {
            const size_t y = coords.size() - 3;
            physical.args = {coords[y + 1].expr(), coords[y].expr()};
            if (y > 0) physical.args.push_back(clamp(coords[0], 0, value.shape[0] - 1).expr());
            physical.args.push_back(clamp(coords[y + 2], 0, 3).expr());
        } else {
            const glsl::Unit unit = largest_unit(target, value.id);
            const Index position = locate(coords, value.shape, placement.layout);
            const Size units = floor_div(stored_bytes(value, placement), unit.bytes());
            physical.args = {clamp(position / unit.count, 0, units - 1).expr(), (position % unit.count).expr()};
        }
        return Expr(std::move(physical));
    });
}

bool loops_over_texels(const Target& target, const Expr& expr) {
    return std::ranges::any_of(ir::operands(expr), [&](ir::ValueId id) { return target.placements[id].texture.area; });
}

uint64_t unit_key(const Expr& physical_load) {
    const std::vector<Expr>& args = physical_load->args;
    return Expr({Op::Load, physical_load.type(), physical_load->immediate, {args.begin(), args.end() - 1}}).key();
}

int count_loads(const Target& target, const Expr& body, const std::vector<ir::Coords>& lanes) {
    std::vector<Expr> roots;
    roots.reserve(lanes.size());
    for (const ir::Coords& coords : lanes) roots.push_back(to_physical(target, ir::substitute(body, coords)));
    std::unordered_set<uint64_t> units;
    for (const Expr& node : ir::post_order(roots)) {
        if (node->op == Op::Load) units.insert(unit_key(node));
    }
    return static_cast<int>(units.size());
}

}  // namespace tp::kernels
