#include "runtime/ir/analysis/counted.hpp"

#include <algorithm>
#include <utility>

namespace tp::ir {
namespace {

[[noreturn]] void give_up() {
    throw Undecided("it depends on a size that the GPU decides");
}

}  // namespace

Counted follow_count(const Program& program, const Definition& definition) {
    const std::optional<Expr> element = definition.primitive->dependence(program, definition.value);
    if (!element) give_up();
    std::optional<Counted> found;
    // Each counted operand must be read at the result's own position along the axis. `rest` is the expression without
    // those uses of the position, and must have no others.
    const Expr rest = rewrite(*element, [&](const Expr& leaf) -> std::optional<Expr> {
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
