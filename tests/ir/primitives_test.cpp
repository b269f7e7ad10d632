#include <algorithm>
#include <iterator>

#include "runtime/ir/building/movement.hpp"
#include "runtime/ir/primitives/attention.hpp"
#include "runtime/ir/primitives/custom.hpp"
#include "runtime/ir/primitives/matmul.hpp"
#include "runtime/ir/primitives/recurrent.hpp"
#include "runtime/ir/primitives/scan.hpp"
#include "runtime/ir/primitives/sort.hpp"
#include "runtime/ir/primitives/suppress.hpp"
#include "runtime/ir/primitives/winograd.hpp"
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

/// Asserts that a primitive's own CPU evaluation agrees with its element expression.
void assert_expression_agrees(ir::Builder& builder, const Value& value) {
    const ir::Definition definition = builder.program().definitions[value.id];
    const ir::ElementExpression element = element_expression(builder.program(), definition).value();
    const Value general = element.extents.empty() ? builder.add(value.type, value.shape, ir::Map{element.body})
                                                  : builder.add(value.type, value.shape,
                                                                ir::Reduce{element.op, element.extents, element.body});
    RC_LOG() << to_text(definition) << "\n" << to_text(builder.program().definitions[general.id]) << "\n";
    RC_ASSERT(builder.host(general).reals() == builder.host(value).reals());
}

}  // namespace

TEST_CASE("a view as a map gives what copying its regions gives") {
    check_property(1000, [] {
        ir::Builder builder;
        random_view(builder, random_view(builder, numbered(builder, pick_shape(pick(1, 4), 1, 4))));
        for (ir::ValueId id = builder.program().definitions.size(); id-- > 0;) {
            if (builder.program().definitions[id].as<ir::View>() == nullptr) continue;
            assert_expression_agrees(builder, Value(builder.program().value(id)));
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
        assert_expression_agrees(builder, builder.conv(x, w, pick_shape(axes, 1, 4), geometry));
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
        assert_expression_agrees(builder, builder.matmul(a, matrices(depth, pick(1, 4))));
    });
}

TEST_CASE("every primitive can be given other operands") {
    ir::Builder builder;
    const Value a = numbered(builder, {4, 4});
    const Value b = numbered(builder, {4, 4});
    const Value c = numbered(builder, {4, 4});
    const std::vector<Value> others{numbered(builder, {4, 4}), numbered(builder, {4, 4}), numbered(builder, {4, 4})};
    const ir::Coords at = ir::coordinates(a.shape);
    const ir::Expr sum = load(a, at) + load(b, at);
    const Value dequantised = builder.dequantise(a.type, {a.id, ir::literal(a.type, 1.0), load(b, at)});
    const std::vector<ir::PrimitivePtr> primitives{
        std::make_shared<ir::View>(std::vector<ir::Region>{{a.id, {8}, 0, {1}, 0, {1}}, {a.id, {8}, 0, {1}, 8, {1}}}),
        std::make_shared<ir::Map>(sum),
        builder.program().definitions[dequantised.id].primitive,
        std::make_shared<ir::Reduce>(ir::Op::Add, Shape{4}, sum),
        std::make_shared<ir::MatMul>(a.id, a.id),
        std::make_shared<ir::Conv>(a.id, b.id, ir::ConvGeometry{}),
        std::make_shared<ir::Winograd>(a.id, true, 1, 1),
        std::make_shared<ir::Attention>(a.id, b.id, a.id, at[0].expr(), ir::Attention::Zeros::Never, 1),
        std::make_shared<ir::Recurrent>(c.id, std::vector<ir::Recurrent::Multiplication>{{sum, 0, 1}}, std::vector{sum},
                                        std::vector{sum}),
        std::make_shared<ir::Scan>(a.id, ir::Op::Add, 0, 4),
        std::make_shared<ir::Sort>(a.id, true),
        std::make_shared<ir::Suppress>(a.id, b.id, c.id, 1),
        std::make_shared<ir::Custom>(nullptr, nullptr, std::vector{a.id, b.id}, std::vector<ir::Sizes>(), 0)};
    for (size_t i = 0; i < primitives.size(); ++i) {
        CAPTURE(i);
        const std::vector<Value> values(others.begin(), others.begin() + std::ssize(primitives[i]->operands()));
        std::vector<ir::ValueId> ids;
        std::ranges::transform(values, std::back_inserter(ids), &Value::id);
        const ir::PrimitivePtr copy = primitives[i]->with_operands(values);
        CHECK(copy->operands() == ids);
        if (const ir::Dequantisation* moved = copy->dequantisation()) {
            CHECK(moved->quantised == ids[0]);
            CHECK(operands(moved->scale) == std::vector{ids[1]});
        }
    }
}

}  // namespace tp::test
