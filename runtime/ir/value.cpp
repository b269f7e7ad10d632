#include "runtime/ir/value.hpp"

#include <algorithm>
#include <stdexcept>

namespace tp::ir {

Expr load(const Value& value, const Coords& coords) {
    if (coords.size() != value.shape.size()) throw std::logic_error("a load needs one coordinate for each axis");
    if (std::ranges::any_of(value.shape, [](const Size& extent) { return extent.is(0); }))
        return literal(value.type, 0.0);
    Node node{Op::Load, value.type, {value.id}};
    for (int axis = 0; axis < value.rank(); ++axis) {
        node.args.push_back((surely(value.shape[axis] == 1) ? Index(0) : coords[axis]).expr());
    }
    return Expr(std::move(node));
}

Expr load_broadcast(const Value& value, const Coords& coords) {
    if (coords.size() < value.shape.size()) throw std::logic_error("broadcasting cannot drop axes");
    return load(value, Coords(coords.end() - value.rank(), coords.end()));
}

std::vector<ValueId> operands(const Expr& expr) {
    std::vector<ValueId> ids;
    for (const Expr& node : post_order({expr})) {
        if (node->op != Op::Load) continue;
        const auto id = static_cast<ValueId>(node->immediate.integer);
        if (std::ranges::find(ids, id) == ids.end()) ids.push_back(id);
    }
    return ids;
}

Expr replace_operands(const Expr& expr, const std::vector<ValueId>& from, const std::vector<Value>& to) {
    return rewrite(expr, [&](const Expr& leaf) -> std::optional<Expr> {
        if (leaf->op != Op::Load) return std::nullopt;
        const Value& value = to.at(std::ranges::find(from, leaf->immediate.integer) - from.begin());
        return load(value, Coords(leaf->args.begin(), leaf->args.end()));
    });
}

}  // namespace tp::ir
