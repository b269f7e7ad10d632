#include "runtime/ir/building/movement.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>

#include "runtime/model/error.hpp"

namespace tp::ir {
namespace {

/// Each movement of a dequantised value can lengthen the expressions for its zero point and scale. Once they have more
/// nodes than this, the value is dequantised first and moved afterwards.
constexpr size_t kMaxMovedNodes = 128;

/// The region that copies all of `value` to `offset` in a tensor of `shape`.
Region place(const Value& value, const Shape& shape, int64_t offset) {
    return {value.id, value.shape, 0, contiguous_strides(value.shape), offset, contiguous_strides(shape)};
}

}  // namespace

Value strided(Builder& builder, const Value& value, const Shape& shape, int64_t offset, const Shape& strides) {
    element_count(shape);  // Refuses a shape that is too large.
    const Shape contiguous = contiguous_strides(shape);
    if (shape == value.shape && offset == 0 && strides == contiguous) return value;
    if (const Dequantisation* source = dequantisation_of(builder.program().definitions[value.id]);
        source && element_count(shape) > 0 && post_order({source->zero, source->scale}).size() <= kMaxMovedNodes) {
        // Moving the quantised values and dequantising afterwards keeps the stored tensors small.
        Dequantisation moved = *source;
        const Coords at = coordinates(shape);
        Index position = offset;
        for (size_t axis = 0; axis < at.size(); ++axis) position = position + at[axis] * strides[axis];
        for (Expr* expr : {&moved.zero, &moved.scale}) *expr = substitute(*expr, unflatten(position, value.shape));
        moved.quantised = strided(builder, Value(builder.program().value(moved.quantised)), shape, offset, strides).id;
        return builder.dequantise(value.type, moved);
    }
    return builder.view(value.type, shape, {{value.id, shape, offset, strides, 0, contiguous}});
}

Value reshape(Builder& builder, const Value& value, const Shape& shape) {
    if (element_count(shape) != value.count()) {
        fail(Fault::Shape, "a tensor of shape {} cannot be reshaped to {}", to_string(value.shape), to_string(shape));
    }
    return strided(builder, value, shape, 0, contiguous_strides(shape));
}

Value transpose(Builder& builder, const Value& value, const std::vector<int64_t>& order) {
    std::vector<int64_t> axes(value.rank());
    std::iota(axes.begin(), axes.end(), 0);
    if (!std::ranges::is_permutation(order, axes)) {
        fail(Fault::Shape, "[{}] is not an order of the axes of a tensor of shape {}", fmt::join(order, ", "),
             to_string(value.shape));
    }
    const Shape source_strides = contiguous_strides(value.shape);
    Shape shape;
    Shape strides;
    for (const int64_t axis : order) {
        shape.push_back(value.shape[axis]);
        strides.push_back(source_strides[axis]);
    }
    return strided(builder, value, shape, 0, strides);
}

Value slice(Builder& builder, const Value& value, const Shape& shape, const Shape& starts, const Shape& steps) {
    Shape strides = contiguous_strides(value.shape);
    int64_t offset = 0;
    for (int axis = 0; axis < value.rank(); ++axis) {
        if (shape[axis] > 0) offset += starts[axis] * strides[axis];
        if (shape[axis] > 1) strides[axis] *= steps[axis];
    }
    return strided(builder, value, shape, offset, strides);
}

Value expand(Builder& builder, const Value& value, const Shape& shape) {
    if (broadcast(value.shape, shape) != shape) {
        fail(Fault::Shape, "a tensor of shape {} does not broadcast to {}", to_string(value.shape), to_string(shape));
    }
    if (shape == value.shape) return value;
    Shape strides = contiguous_strides(value.shape);
    for (int axis = 0; axis < value.rank(); ++axis) strides[axis] *= value.shape[axis] == 1 ? 0 : 1;
    strides.insert(strides.begin(), shape.size() - strides.size(), 0);
    return strided(builder, value, shape, 0, strides);
}

Value concat(Builder& builder, const std::vector<Value>& values, int axis) {
    const Value& first = values.at(0);
    if (values.size() == 1) return first;
    Shape shape = first.shape;
    shape[axis] = 0;
    for (const Value& value : values) {
        Shape others = value.shape;
        if (value.rank() == first.rank()) others[axis] = first.shape[axis];
        if (value.type != first.type) {
            fail(Fault::Type, "{} and {} cannot be joined", to_string(first.type), to_string(value.type));
        }
        if (others != first.shape) {
            fail(Fault::Shape, "the shapes {} and {} cannot be joined along axis {}", to_string(first.shape),
                 to_string(value.shape), axis);
        }
        shape[axis] += value.shape[axis];
    }
    element_count(shape);  // Refuses a shape that is too large.
    if (values.size() > kMaxOperands) {
        const size_t group = ceil_div(static_cast<int64_t>(values.size()), kMaxOperands);
        std::vector<Value> joined;
        for (size_t i = 0; i < values.size(); i += group) {
            const size_t end = std::min(i + group, values.size());
            joined.push_back(concat(builder, {values.begin() + i, values.begin() + end}, axis));
        }
        return concat(builder, joined, axis);
    }
    std::vector<Region> regions;
    int64_t offset = 0;
    for (const Value& value : values) {
        regions.push_back(place(value, shape, offset));
        offset += value.shape[axis] * contiguous_strides(shape)[axis];
    }
    return builder.view(first.type, shape, std::move(regions));
}

Value pad_to(Builder& builder, const Value& value, const Shape& shape) {
    return shape == value.shape ? value : builder.view(value.type, shape, {place(value, shape, 0)});
}

Index step_index(Builder& builder, int64_t step, int64_t steps) {
    if (steps <= 1) return 0;
    // The number is stored twice, because planning would make a literal of a constant with one element.
    const Value stored = builder.constant(Array::from_integers(ElementType::Int32, {2}, {step, step}));
    return to_index(load(stored, {Index(0)}), 0, steps - 1);
}

}  // namespace tp::ir
