#include "runtime/ir/expand.hpp"

#include "runtime/ir/building/movement.hpp"
#include "runtime/ir/printer.hpp"
#include "tests/support/property.hpp"

namespace tp::test {
namespace {

using ir::Value;

Value random_slice(ir::Builder& builder, const Value& x) {
    Shape shape;
    Shape starts;
    Shape steps;
    for (const int64_t extent : x.shape) {
        starts.push_back(pick(0, extent - 1));
        steps.push_back(pick(1, 3) * (pick(0, 1) * 2 - 1));
        const int64_t room = steps.back() > 0 ? extent - starts.back() : starts.back() + 1;
        shape.push_back(pick(1, ceil_div(room, std::abs(steps.back()))));
    }
    return slice(builder, x, shape, starts, steps);
}

Value random_concat(ir::Builder& builder, const Value& x) {
    const auto axis = static_cast<int>(pick(0, x.rank() - 1));
    std::vector<Value> parts{x};
    for (int64_t more = pick(1, 9); more > 0; --more) {
        Shape shape = x.shape;
        shape[axis] = pick(0, 3);
        parts.insert(parts.begin() + pick(0, std::ssize(parts)), numbered(builder, shape));
    }
    return concat(builder, parts, axis);
}

Value random_view(ir::Builder& builder, const Value& x) {
    Shape shape = x.shape;
    Shape order;
    for (int axis = 0; axis < x.rank(); ++axis) order.insert(order.begin() + pick(0, axis), axis);
    switch (pick(0, 6)) {
        case 0: return transpose(builder, x, order);
        case 1: return reshape(builder, x, {shape.rbegin(), shape.rend()});
        case 2: return random_slice(builder, x);
        case 3: return random_concat(builder, x);
        case 4:
            for (int64_t& extent : shape) extent = extent == 1 ? pick(1, 3) : extent;
            shape.insert(shape.begin(), pick(1, 2));
            return expand(builder, x, shape);
        case 5:
            for (int64_t& extent : shape) extent += pick(0, 2);
            return pad_to(builder, x, shape);
        default: {
            // A transposition and a reshape in one region, whose axes are not the result's.
            Shape strides;
            for (int axis = 0; axis < x.rank(); ++axis) {
                shape[axis] = x.shape[order[axis]];
                strides.push_back(contiguous_strides(x.shape)[order[axis]]);
            }
            return builder.view(x.type, x.shape, {{x.id, shape, 0, strides, 0, contiguous_strides(shape)}});
        }
    }
}

/// The value's own primitive, and the general one that `restate` makes of it, give the same elements.
template <typename Rewrite>
void assert_restated(ir::Builder& builder, const Value& value, Rewrite rewritten) {
    const ir::Definition definition = builder.program().definitions[value.id];
    const Value general = builder.add(value.type, value.shape, rewritten(builder.program(), definition));
    RC_LOG() << to_text(definition) << "\n" << to_text(builder.program().definitions[general.id]) << "\n";
    RC_ASSERT(builder.host(general).reals() == builder.host(value).reals());
}

}  // namespace

TEST_CASE("a view as a map gives what copying its regions gives") {
    check_property(1000, [] {
        ir::Builder builder;
        random_view(builder, random_view(builder, numbered(builder, pick_shape(pick(1, 4), 1, 4))));
        for (ir::ValueId id = builder.program().definitions.size(); id-- > 0;) {
            if (!std::holds_alternative<ir::View>(builder.program().definitions[id].primitive)) continue;
            assert_restated(builder, Value(builder.program().value(id)), ir::as_map);
        }
    });
}

TEST_CASE("a convolution as a sum gives what the direct one gives") {
    check_property(500, [] {
        const int64_t axes = pick(1, 3);
        const ir::ConvGeometry geometry{pick_shape(axes, 1, 3), pick_shape(axes, 1, 2), pick_shape(axes, -1, 2),
                                        pick(1, 3), pick(0, 1) == 1};
        const int64_t inputs = pick(1, 2);
        const int64_t outputs = pick(1, 2);
        Shape input = pick_shape(axes, 1, 4);
        input.insert(input.begin(), {pick(1, 2), inputs * geometry.groups});
        Shape weights = pick_shape(axes, 1, 3);
        weights.insert(weights.begin(), {(geometry.transposed ? inputs : outputs) * geometry.groups,
                                         geometry.transposed ? outputs : inputs});
        ir::Builder builder;
        const Value x = numbered(builder, input);
        const Value w = numbered(builder, weights);
        assert_restated(builder, builder.conv(x, w, pick_shape(axes, 1, 4), geometry), ir::as_reduce);
    });
}

TEST_CASE("a matrix product as a sum gives what the direct one gives") {
    check_property(300, [] {
        const Shape batch = pick_shape(2, 1, 3);
        const int64_t depth = pick(1, 5);
        ir::Builder builder;
        const auto matrices = [&](int64_t rows, int64_t columns) {
            Shape shape(batch.begin() + pick(0, 2), batch.end());
            for (int64_t& extent : shape) extent = pick(0, 2) == 0 ? 1 : extent;
            shape.insert(shape.end(), {rows, columns});
            return numbered(builder, shape);
        };
        const Value a = matrices(pick(1, 4), depth);
        assert_restated(builder, builder.matmul(a, matrices(depth, pick(1, 4))), ir::as_reduce);
    });
}

}  // namespace tp::test
