#include "runtime/ir/building/movement.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <functional>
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

/// Applies `move`, after which the element at the coordinates `at` is the one that was at from(at).
Value moved(Builder& builder, const Value& value, const Sizes& shape, const std::function<Coords(const Coords&)>& from,
            const std::function<Value(const Value&)>& move) {
    if (const Dequantisation* source = dequantisation_of(builder.program().definitions[value.id]);
        source && !element_count(shape).is(0) && post_order({source->zero, source->scale}).size() <= kMaxMovedNodes) {
        // Moving the quantised values and dequantising afterwards keeps the stored tensors small.
        Dequantisation result = *source;
        const Coords place = from(coordinates(shape));
        for (Expr* expr : {&result.zero, &result.scale}) *expr = substitute(*expr, place);
        result.quantised = move(Value(builder.program().value(result.quantised))).id;
        return builder.dequantise(value.type, result);
    }
    return move(value);
}

/// Moves elements with a map, as sizes that are not fixed require.
Value mapped(Builder& builder, const Value& value, const Sizes& shape,
             const std::function<Coords(const Coords&)>& from) {
    return moved(builder, value, shape, from, [&](const Value& source) {
        return builder.map(shape, [&](const Coords& at) { return load(source, from(at)); });
    });
}

/// The coordinates in `from` of the element at `at` in a reshaping of it. The axes are taken in the shortest runs that
/// have equal sizes on both sides.
Coords reshaped(const Coords& at, const Sizes& shape, const Sizes& from) {
    Coords coords;
    size_t first = 0;
    Size before = 1;
    for (size_t end = 1; end <= shape.size(); ++end) {
        before *= shape[end - 1];
        size_t other = 0;
        for (Size count = 1; other < from.size() && (end == shape.size() || !count.is(before));) count *= from[other++];
        const bool matches = element_count(Sizes(from.begin(), from.begin() + other)).is(before);
        if (other < coords.size() || (!matches && end < shape.size())) continue;
        const Index position =
            flatten({at.begin() + first, at.begin() + end}, Sizes(shape.begin() + first, shape.begin() + end));
        std::ranges::copy(unflatten(position, Sizes(from.begin() + coords.size(), from.begin() + other)),
                          std::back_inserter(coords));
        first = end;
    }
    coords.resize(from.size(), 0);
    return coords;
}

}  // namespace

Value strided(Builder& builder, const Value& value, const Sizes& shape, const Size& offset, const Sizes& strides) {
    element_count(shape);  // Refuses a shape that is too large.
    const Sizes contiguous = contiguous_strides(shape);
    if (shape.is(value.shape) && offset.is(0) && strides.is(contiguous)) return value;
    const auto from = [&](const Coords& at) {
        Index position = offset;
        for (size_t axis = 0; axis < at.size(); ++axis) position = position + at[axis] * strides[axis];
        return unflatten(position, value.shape);
    };
    if (!value.shape.is_fixed() || !shape.is_fixed() || !offset.is_fixed() || !strides.is_fixed())
        return mapped(builder, value, shape, from);
    return moved(builder, value, shape, from, [&](const Value& source) {
        return builder.view(source.type, shape, {{source.id, shape, offset, strides, 0, contiguous}});
    });
}

Value reshape(Builder& builder, const Value& value, const Sizes& shape) {
    if (element_count(shape) != value.count()) {
        fail(Fault::Shape, "a tensor of shape {} cannot be reshaped to {}", to_string(value.shape), to_string(shape));
    }
    if (shape.is(value.shape) || (shape.is_fixed() && value.shape.is_fixed()))
        return strided(builder, value, shape, 0, contiguous_strides(shape));
    return mapped(builder, value, shape, [&](const Coords& at) { return reshaped(at, shape, value.shape); });
}

Value transpose(Builder& builder, const Value& value, const std::vector<int64_t>& order) {
    std::vector<int64_t> axes(value.rank());
    std::iota(axes.begin(), axes.end(), 0);
    if (!std::ranges::is_permutation(order, axes)) {
        fail(Fault::Shape, "[{}] is not an order of the axes of a tensor of shape {}", fmt::join(order, ", "),
             to_string(value.shape));
    }
    const Sizes source_strides = contiguous_strides(value.shape);
    Sizes shape;
    Sizes strides;
    for (const int64_t axis : order) {
        shape.push_back(value.shape[axis]);
        strides.push_back(source_strides[axis]);
    }
    if (shape.is_fixed() || order == axes) return strided(builder, value, shape, 0, strides);
    return mapped(builder, value, shape, [&](const Coords& at) {
        Coords from = at;
        for (size_t axis = 0; axis < at.size(); ++axis) from[order[axis]] = at[axis];
        return from;
    });
}

Value slice(Builder& builder, const Value& value, const Sizes& shape, const Sizes& starts, const Shape& steps) {
    if (!value.shape.is_fixed() || !shape.is_fixed() || !starts.is_fixed()) {
        if (shape.is(value.shape) && starts.is(Sizes(shape.size(), 0)) && steps == Shape(shape.size(), 1)) return value;
        return mapped(builder, value, shape, [&](Coords at) {
            for (size_t axis = 0; axis < at.size(); ++axis) at[axis] = at[axis] * steps[axis] + starts[axis];
            return at;
        });
    }
    Sizes strides = contiguous_strides(value.shape);
    Size offset = 0;
    for (int axis = 0; axis < value.rank(); ++axis) {
        if (shape[axis] > 0) offset += starts[axis] * strides[axis];
        if (shape[axis] > 1) strides[axis] *= steps[axis];
    }
    return strided(builder, value, shape, offset, strides);
}

Value expand(Builder& builder, const Value& value, const Sizes& shape) {
    if (broadcast(value.shape, shape) != shape) {
        fail(Fault::Shape, "a tensor of shape {} does not broadcast to {}", to_string(value.shape), to_string(shape));
    }
    if (shape.is(value.shape)) return value;
    if (!shape.is_fixed() || !value.shape.is_fixed()) {
        return mapped(builder, value, shape, [&](const Coords& at) {
            Coords from(at.end() - value.rank(), at.end());
            for (int axis = 0; axis < value.rank(); ++axis)
                from[axis] = surely(value.shape[axis] == 1) ? 0 : from[axis];
            return from;
        });
    }
    Sizes strides = contiguous_strides(value.shape);
    for (int axis = 0; axis < value.rank(); ++axis) strides[axis] *= value.shape[axis] == 1 ? 0 : 1;
    strides.insert(strides.begin(), shape.size() - strides.size(), 0);
    return strided(builder, value, shape, 0, strides);
}

Value concat(Builder& builder, const std::vector<Value>& values, int axis) {
    const Value& first = values.at(0);
    if (values.size() == 1) return first;
    Sizes shape = first.shape;
    shape[axis] = 0;
    for (const Value& value : values) {
        Sizes others = value.shape;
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
    if (!std::ranges::all_of(values, &Sizes::is_fixed, &Value::shape) || !shape.is_fixed()) {
        return builder.map(shape, [&](const Coords& at) {
            std::optional<Expr> element;
            Size start = 0;
            for (const Value& value : values) {
                Coords from = at;
                from[axis] = at[axis] - start;
                element = element ? select(at_least(at[axis], start), load(value, from), *element) : load(value, from);
                start += value.shape[axis];
            }
            return element.value();
        });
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

}  // namespace tp::ir
