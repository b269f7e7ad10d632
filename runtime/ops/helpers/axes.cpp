#include "runtime/ops/helpers/axes.hpp"

#include <algorithm>
#include <numeric>

namespace tp::ops {
namespace {

/// Longer lists of constant indices are not examined while lowering.
constexpr int64_t kMaxExaminedIndices = int64_t{1} << 20;

}  // namespace

std::vector<int> axis_set(const Shape& axes, int rank) {
    std::vector<int> result;
    for (const int64_t given : axes) {
        const int axis = normalise_axis(given, rank);
        if (std::ranges::count(result, axis) == 0) result.push_back(axis);
    }
    return result;
}

Index position(const Expr& given, const Size& extent) {
    const Index index = ir::to_index(given, -extent, extent - 1);
    return clamp(choose(at_least(index, 0), index, index + extent), 0, extent - 1);
}

std::optional<Sizes> known_indices(const Call& c, const Sizes& extents) {
    const Value& indices = c.indices(1);
    // An axis that is empty in some runs gives unspecified elements then, as any index out of range does.
    if (std::ranges::any_of(extents, [](const Size& extent) { return extent.is(0); }) && indices.count() > 0) {
        fail(Fault::Shape, "it has indices into an axis of extent 0");
    }
    if (!c.builder.is_constant(indices) || indices.count() > kMaxExaminedIndices || !c.builder.is_cheap(indices))
        return std::nullopt;
    Sizes values = c.host_integers(1, kMaxExaminedIndices);
    // Checking the extremes first makes the other checks need no conditions of their own.
    if (const Shape numbers = values; extents.size() == 1 && !numbers.empty()) {
        for (const int64_t end : {std::ranges::min(numbers), std::ranges::max(numbers)})
            in_range("an index", end, -extents[0], extents[0] - 1);
    }
    for (size_t i = 0; i < values.size(); ++i) {
        const Size extent = extents[i % extents.size()];
        if (in_range("an index", values[i], -extent, extent - 1) < 0) values[i] += extent;
    }
    return values;
}

void require_indices_along(const Value& indices, const Value& x, int axis) {
    require_rank(indices, x.rank(), x.rank());
    for (int other = 0; other < x.rank(); ++other) {
        if (other != axis) in_range("an extent of the indices", indices.shape[other], 0, x.shape[other]);
    }
}

Value section(ir::Builder& builder, const Value& value, int axis, const Size& start, const Size& length) {
    return slice(builder, value, spliced(value.shape, axis, {length}), spliced(Sizes(value.rank(), 0), axis, {start}),
                 Shape(value.rank(), 1));
}

Value reversed(ir::Builder& builder, const Value& value, int axis) {
    return slice(builder, value, value.shape, spliced(Sizes(value.rank(), 0), axis, {value.shape[axis] - 1}),
                 spliced(Shape(value.rank(), 1), axis, {-1}));
}

Value moved_axis(ir::Builder& builder, const Value& value, int from, int to) {
    Shape order(value.rank());
    std::iota(order.begin(), order.end(), 0);
    order.erase(order.begin() + from);
    order.insert(order.begin() + to, from);
    return transpose(builder, value, order);
}

Size within_step_limit(const Size& steps) {
    if (steps <= kMaxSteps) return steps;
    fail(Fault::Unsupported, "it takes more than the limit of {} steps; run it in parts, carrying the state over",
         kMaxSteps);
}

Value picked(ir::Builder& builder, const Value& value, int axis, const Index& index) {
    const Sizes shape = spliced(value.shape, axis, {});
    if (value.shape[axis].is(0)) return builder.zeros(value.type, shape);
    return builder.map(shape, [&](Coords at) {
        at.insert(at.begin() + axis, index);
        return load(value, at);
    });
}

}  // namespace tp::ops
