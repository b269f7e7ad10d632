#include "runtime/ir/analysis/batch.hpp"

#include <algorithm>

namespace tp::ir {
namespace {

/// Finds the axis and stride that explain `row`, which gives an element's row in terms of its coordinates in `shape`.
std::optional<BatchAxis> axis_of(const Index& row, const Sizes& shape, int64_t capacity) {
    std::vector<Expr> variables = post_order({row.expr()});
    std::erase_if(variables, [](const Expr& node) { return node->op != Op::Coordinate; });
    if (variables.size() != 1 || variables[0]->immediate.integer >= std::ssize(shape)) return std::nullopt;
    const auto axis = static_cast<int>(variables[0]->immediate.integer);
    if (!shape[axis].is_fixed() || shape[axis] == 0 || shape[axis] % capacity != 0) return std::nullopt;

    const int64_t others = shape[axis] / capacity;
    const auto has_stride = [&](int64_t stride) {
        const Index wanted = coordinate(1, capacity);
        const Index along = (coordinate(0, others / stride) * capacity + wanted) * stride + coordinate(2, stride);
        return substitute(row.expr(), Coords(shape.size(), along)).key() == wanted.expr().key();
    };
    for (int64_t factor = 1; factor * factor <= others; ++factor) {
        for (const int64_t stride : {factor, others / factor}) {
            if (others % factor == 0 && has_stride(stride)) return BatchAxis{axis, stride};
        }
    }
    return std::nullopt;
}

/// The batch axis of one definition, if all the loads in its element expression agree on one.
std::optional<BatchAxis> follow(const Program& program, const Definition& definition, int64_t capacity,
                                const std::vector<std::optional<BatchAxis>>& found) {
    const std::optional<Expr> element = definition.primitive->dependence(program, definition.value);
    if (!element) return std::nullopt;
    std::optional<BatchAxis> result;
    for (const Expr& node : post_order({*element})) {
        const std::optional<BatchAxis> source = node->op == Op::Load ? found[node->immediate.integer] : std::nullopt;
        if (!source) continue;
        const Index row = Index(node->args[source->axis]) / source->stride % capacity;
        const std::optional<BatchAxis> own = axis_of(row, definition.value.shape, capacity);
        if (!own || (result && result != own)) return std::nullopt;
        result = own;
    }
    return result;
}

}  // namespace

void follow_batch(const Program& program, int64_t capacity, std::vector<std::optional<BatchAxis>>& found) {
    for (const Definition& definition : program.definitions) {
        if (std::ranges::any_of(operands(definition), [&](ValueId id) { return found[id].has_value(); }))
            found[definition.value.id] = follow(program, definition, capacity, found);
    }
}

}  // namespace tp::ir
