#include "runtime/ops/helpers/quantised_inputs.hpp"

#include "runtime/ir/building/movement.hpp"
#include "runtime/model/error.hpp"
#include "runtime/ops/graph_walker.hpp"
#include "runtime/ops/helpers/math.hpp"
#include "runtime/ops/helpers/quantised_values.hpp"

namespace tp::ops {

using enum ElementType;

ElementType quantised_type(ElementType type, int most_bytes) {
    if (is_integer(type) && element_size(type) <= most_bytes) return type;
    fail(Fault::Type, "it has quantised values of {}, but takes integers of at most {} bits", to_string(type),
         8 * most_bytes);
}

Value zero_point(const Call& c, size_t i, ElementType type) {
    if (!c.has_input(i)) return c.builder.constant(Array::from_integers(type, {}, {0}));
    require_same_type({0, type}, c.input(i));
    return c.input(i);
}

Value single(const Call& c, const Value& parameter) {
    require_length("a scale or zero point", parameter.count(), 1);
    return reshape(c.builder, parameter, {});
}

Value spread(const Call& c, const Value& parameter, int trailing) {
    if (parameter.count() == 1) return reshape(c.builder, parameter, {});
    if (parameter.rank() != 1) return parameter;
    return reshape(c.builder, parameter, joined(parameter.shape, Sizes(trailing, 1)));
}

Expr number_if_uniform(const Call& c, const Value& parameter, const Expr& element) {
    if (!c.builder.is_constant(parameter) || parameter.count() == 0) return element;
    const Array numbers = c.walker().host(parameter);
    const double first = numbers.real(0);
    for (int64_t i = 1, count = numbers.count(); i < count; ++i) {
        if (numbers.real(i) != first) return element;
    }
    const Expr number = cast(ir::literal(parameter.type, first), is_float(parameter.type) ? Float32 : Int32);
    return first == 0 ? number : ir::parameter(number.type(), number->immediate);
}

Value centred_input(const Call& c, size_t i, const Value& zero) {
    const Value& quantised = c.input(i);
    quantised_type(quantised.type, 1);
    require_broadcasts_to("a zero point", zero, quantised.shape);
    return dequantised(c.builder, quantised,
                       number_if_uniform(c, zero, load_broadcast(zero, ir::coordinates(quantised.shape))),
                       ir::literal(Int32, 1.0), Int32);
}

Value requantised(const Call& c, const Value& sums, size_t result, const Value& left_scale, const Value& right_scale) {
    for (const Value& scale : {left_scale, right_scale}) require_broadcasts_to("a scale", scale, sums.shape);
    const Value factor = c.builder.elementwise(
        {left_scale, right_scale, single(c, c.floats(result))},
        [](const std::vector<Expr>& e) { return cast(e[0], Float32) * cast(e[1], Float32) / cast(e[2], Float32); });
    const ElementType type = quantised_type(c.input(result + 1).type, 1);
    return c.builder.elementwise({sums, factor, single(c, c.input(result + 1))}, [&](const std::vector<Expr>& e) {
        return saturated(unary(Op::Round, cast(e[0], Float32) * e[1]), e[2], type);
    });
}

std::array<Value, 3> dynamically_quantised(const Call& c, const Value& reals) {
    const Value x = converted(c.builder, reals, Float32);
    // One reduction finds how far the elements reach below zero and above it.
    const Value reach = c.builder.reduce(Op::Max, {2}, x.shape, [&](const Coords& side, const Coords& at) {
        return select(at_least(side[0], 1), load(x, at), -load(x, at));
    });
    const auto beyond_zero = [&](int side) { return maximum(load(reach, {Index(side)}), ir::literal(Float32, 0.0)); };
    const Value scale = c.builder.map({}, [&](const Coords&) {
        const Expr range = beyond_zero(1) + beyond_zero(0);
        return select(equal(range, 0.0), number(range, 1), range / 255);
    });
    const Value zero = each(c.builder, scale, [&](const Expr& step) {
        return saturated(rounded_quotient(beyond_zero(0), step), number(step, 0), Uint8);
    });
    const Value quantised = c.builder.elementwise({x, scale, zero}, [](const std::vector<Expr>& e) {
        return saturated(rounded_quotient(e[0], e[1]), e[2], Uint8);
    });
    return {quantised, scale, zero};
}

}  // namespace tp::ops
