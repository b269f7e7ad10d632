#include "runtime/ir/counted.hpp"

#include <algorithm>
#include <utility>

#include "runtime/ir/expand.hpp"

namespace tp::ir {
namespace {

[[noreturn]] void give_up() {
    throw Undecided("it depends on a size that the GPU decides");
}

Expr element_of(const Program& program, const Definition& definition) {
    const Primitive& primitive = definition.primitive;
    if (const auto* map = std::get_if<Map>(&primitive)) return map->body;
    if (const auto* reduce = std::get_if<Reduce>(&primitive)) return reduce->body;
    if (std::holds_alternative<View>(primitive)) return as_map(program, definition).body;
    if (!std::holds_alternative<MatMul>(primitive) && !std::holds_alternative<Conv>(primitive)) give_up();
    return as_reduce(program, definition).body;
}

}  // namespace

Counted follow_count(const Program& program, const Definition& definition) {
    std::optional<Counted> found;
    const Expr rest = rewrite(element_of(program, definition), [&](const Expr& leaf) -> std::optional<Expr> {
        if (leaf->op != Op::Load) return std::nullopt;
        const Definition& source = program.definitions[leaf->immediate.integer];
        if (!source.counted) return std::nullopt;
        Coords coords(leaf->args.begin(), leaf->args.end());
        const Expr along = std::exchange(coords[source.counted->axis], 0).expr();
        if (along->op != Op::Coordinate || along->immediate.integer >= definition.value.rank()) give_up();
        const Counted own{static_cast<int>(along->immediate.integer), source.counted->count};
        if (found.value_or(own) != own || along->high >= source.value.shape[source.counted->axis]) give_up();
        found = own;
        return load(source.value, coords);
    });
    const auto is_position = [&](const Expr& node) {
        return node->op == Op::Coordinate && node->immediate.integer == found->axis;
    };
    if (!found || std::ranges::any_of(post_order({rest}), is_position)) give_up();
    return *found;
}

}  // namespace tp::ir
