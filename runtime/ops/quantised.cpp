// Quantised operators. Integer sums are exact, ties round to even, and results saturate.
#include <cmath>

#include "runtime/ops/math.hpp"
#include "runtime/ops/product.hpp"
#include "runtime/ops/reduction.hpp"
#include "runtime/ops/window.hpp"

namespace tp::ops {
namespace {

using enum ElementType;
using Elements = std::vector<Expr>;

/// A shader's float32 division may be a few units in the last place off, which turns a tie the wrong way. A product
/// with the reciprocal in float64 rounds to the true quotient.
Expr reciprocal(const Expr& divisor) {
    return 1 / cast(divisor, Float64);
}

Expr quotient(const Expr& x, const Expr& inverse) {
    return cast(cast(x, Float64) * inverse, Float32);
}

Expr saturated(const Expr& steps, const Expr& zero, ElementType type) {
    const auto end = [&](ir::Scalar bound) { return cast(literal(type, bound), Float32); };
    const Expr level = unary(Op::Round, steps) + cast(zero, Float32);
    return cast(not_above(not_below(level, end(ir::lowest(type))), end(ir::highest(type))), type);
}

Expr centred(const Expr& level, const Expr& zero) {
    return element_size(level.type()) < 4 ? cast(level, Float32) - cast(zero, Float32) : cast(level - zero, Float32);
}

ElementType level_type(ElementType type, int most_bytes) {
    if (is_integer(type) && element_size(type) <= most_bytes) return type;
    fail(Fault::Type, "it has quantised values of {}, but takes integers of at most {} bits", to_string(type),
         8 * most_bytes);
}

Value zero_point(const Call& c, size_t i, ElementType type) {
    if (!c.has_input(i)) return c.builder.constant(Array::from_integers(type, {}, {0}));
    require_same_type({0, type}, c.input(i));
    return c.input(i);
}

/// A scale or zero point's element for the place `at` in the first input: per tensor, per channel or per block.
Expr parameter_at(const Call& c, const Value& parameter, const Coords& at) {
    if (parameter.count() == 1) return load(parameter, Coords(parameter.rank(), Index(0)));
    const Shape& shape = c.input(0).shape;
    const int axis = c.axis(c.input(0).rank(), 1);
    const int64_t block = in_range("'block_size'", c.integer("block_size"), 0);
    require_shape("the scale or zero point", parameter,
                  block == 0 ? Shape{shape[axis]} : spliced(shape, axis, {ceil_div(shape[axis], block)}));
    return load(parameter, block == 0 ? Coords{at[axis]} : spliced(at, axis, {at[axis] / block}));
}

Value quantize(Call& c) {
    const Value& x = c.numbers(0);
    const ElementType implied = c.has_input(2) ? c.input(2).type : Uint8;
    const ElementType type = level_type(c.flag("output_dtype") ? c.type("output_dtype", implied) : implied, 2);
    const Value zero = zero_point(c, 2, type);
    const Value inverse = each(c.builder, c.numbers(1), reciprocal);
    const bool in_halves = (c.flag("precision") ? c.type("precision", Float32) : c.input(1).type) == Float16;
    return c.builder.map(x.shape, [&](const Coords& at) {
        const Expr steps = quotient(load(x, at), parameter_at(c, inverse, at));
        return saturated(in_halves ? cast(cast(steps, Float16), Float32) : steps, parameter_at(c, zero, at), type);
    });
}

Value dequantize(Call& c) {
    const Value& x = c.input(0);
    const Value& scale = c.floats(1);
    const Value zero = zero_point(c, 2, level_type(x.type, 4));
    const ElementType type = c.flag("output_dtype") ? c.type("output_dtype", scale.type) : scale.type;
    return c.builder.map(x.shape, [&](const Coords& at) {
        return cast(centred(load(x, at), parameter_at(c, zero, at)) * cast(parameter_at(c, scale, at), Float32), type);
    });
}

Value dynamic_quantize(Call& c) {
    const Value x = converted(c.builder, c.floats(0), Float32);
    const Reduction all(c.builder, x.shape, axes_from(0, x.rank()), false);
    const auto extreme = [&](Op op) {
        const Value found = all.reduce(op, [&](const Coords& at) { return load(x, at); });
        return each(c.builder, found, [&](const Expr& e) { return binary(op, e, number(e, 0)); });
    };
    const Value least = extreme(Op::Min);
    const Value scale = c.builder.elementwise({least, extreme(Op::Max)}, [](const Elements& e) {
        return select(equal(e[0], e[1]), number(e[0], 1), quotient(e[1] - e[0], reciprocal(number(e[0], 255))));
    });
    const Value inverse = each(c.builder, scale, reciprocal);
    const Value zero = c.builder.elementwise(
        {least, inverse}, [](const Elements& e) { return saturated(quotient(-e[0], e[1]), number(e[0], 0), Uint8); });
    c.set_output(1, scale);
    c.set_output(2, zero);
    return c.builder.elementwise({x, inverse, zero},
                                 [](const Elements& e) { return saturated(quotient(e[0], e[1]), e[2], Uint8); });
}

/// A parameter ready to broadcast: a scalar, or a list with `trailing` axes after its own, or as it is.
Value spread(const Call& c, const Value& parameter, int trailing) {
    if (parameter.count() == 1) return reshape(c.builder, parameter, {});
    if (parameter.rank() != 1) return parameter;
    return reshape(c.builder, parameter, joined(parameter.shape, Shape(trailing, 1)));
}

Value single(const Call& c, const Value& parameter) {
    require_length("a scale or zero point", parameter.count(), 1);
    return reshape(c.builder, parameter, {});
}

/// The 8-bit input `i` less its zero point, as float32.
Value centred_input(const Call& c, size_t i, const Value& zero) {
    level_type(c.input(i).type, 1);
    require_broadcasts_to("a zero point", zero, c.input(i).shape);
    return c.builder.elementwise({c.input(i), zero}, [](const Elements& e) { return centred(e[0], e[1]); });
}

/// The int32 `product` of two centred inputs, whose sums have `depth` terms. Only floats have tiled kernels, and they
/// are exact while every partial sum stays within 2^24, so deep products split `b` into digits of fewer bits.
Value exact_product(ir::Builder& builder, const Value& a, const Value& b, int64_t depth,
                    const std::function<Value(const Value&, const Value&)>& product) {
    int bits = 8;
    while (bits > 1 && (depth * 255 << bits) > (1 << 24)) bits /= 2;
    if (bits == 1) return product(converted(builder, a, Int32), converted(builder, b, Int32));
    std::vector<Value> sums;
    for (int shift = 8 - bits; shift >= 0; shift -= bits) {
        const Value digits = each(builder, b, [&](const Expr& x) {
            const auto above = [&](int n) { return n == 0 ? x : unary(Op::Floor, x * std::ldexp(1.0, -n)); };
            return sums.empty() ? above(shift) : above(shift) - above(shift + bits) * std::ldexp(1.0, bits);
        });
        sums.push_back(product(a, digits));
    }
    return builder.elementwise(sums, [&](const Elements& e) {
        Expr total = cast(e[0], Int32);
        for (size_t i = 1; i < e.size(); ++i) total = total * std::ldexp(1.0, bits) + cast(e[i], Int32);
        return total;
    });
}

/// Where an operator keeps an operand and its zero point among its inputs.
struct Operand {
    size_t levels;
    size_t zero;
};

Value zero_point(const Call& c, Operand operand) {
    return zero_point(c, operand.zero, c.input(operand.levels).type);
}

Value integer_convolution(const Call& c, Operand input, Operand kernel) {
    const int rank = c.input(kernel.levels).rank();
    require_rank(c.input(kernel.levels), 3);
    const Value x = centred_input(c, input.levels, single(c, zero_point(c, input)));
    const Value weights = centred_input(c, kernel.levels, spread(c, zero_point(c, kernel), rank - 1));
    return exact_product(c.builder, x, weights, element_count(part(weights.shape, 1)),
                         [&](const Value& a, const Value& b) { return convolve(c, a, b); });
}

Value integer_product(const Call& c, Operand left, Operand right) {
    require_rank(c.input(left.levels), 1);
    const Value x = centred_input(c, left.levels, spread(c, zero_point(c, left), 1));
    const Value y = centred_input(c, right.levels, spread(c, zero_point(c, right), 0));
    return exact_product(c.builder, x, y, x.shape.back(),
                         [&](const Value& a, const Value& b) { return matrix_product(c.builder, a, b); });
}

/// For the QLinear products, whose inputs 6 and 7 are the result's scale and zero point.
Value requantised(const Call& c, const Value& sums, const Value& left_scale, const Value& right_scale) {
    for (const Value& scale : {left_scale, right_scale}) require_broadcasts_to("a scale", scale, sums.shape);
    const Value factor = c.builder.elementwise(
        {left_scale, right_scale, single(c, c.floats(6))},
        [](const Elements& e) { return quotient(cast(e[0], Float32) * cast(e[1], Float32), reciprocal(e[2])); });
    const ElementType type = level_type(c.input(7).type, 1);
    return c.builder.elementwise({sums, factor, single(c, c.input(7))},
                                 [&](const Elements& e) { return saturated(cast(e[0], Float32) * e[1], e[2], type); });
}

Value conv_integer(Call& c) {
    return integer_convolution(c, {0, 2}, {1, 3});
}

Value matmul_integer(Call& c) {
    return integer_product(c, {0, 2}, {1, 3});
}

Value qlinear_conv(Call& c) {
    const Value sums = with_bias(c, integer_convolution(c, {0, 2}, {3, 5}), 8);
    return requantised(c, sums, single(c, c.floats(1)), spread(c, c.floats(4), sums.rank() - 2));
}

Value qlinear_matmul(Call& c) {
    const Value sums = integer_product(c, {0, 2}, {3, 5});
    // A vector on the right leaves no axis after the rows.
    const Value left_scale = spread(c, c.floats(1), c.input(3).rank() > 1 ? 1 : 0);
    return requantised(c, sums, left_scale, spread(c, c.floats(4), 0));
}

Value qlinear_add(Call& c) {
    const ElementType type = c.input(0).type;
    require_same_type(c.input(0), c.input(3));
    const auto in_result_steps = [&](size_t i) {
        const Value ratio = c.builder.elementwise({single(c, c.floats(i + 1)), single(c, c.floats(6))},
                                                  [](const Elements& e) { return quotient(e[0], reciprocal(e[1])); });
        return c.builder.elementwise({centred_input(c, i, single(c, zero_point(c, i + 2, type))), ratio},
                                     [](const Elements& e) { return e[0] * e[1]; });
    };
    return c.builder.elementwise({in_result_steps(0), in_result_steps(3), single(c, zero_point(c, 7, type))},
                                 [&](const Elements& e) { return saturated(e[0] + e[1], e[2], type); });
}

using namespace attr;

constexpr AttributeRule kAxis = integer("axis").from(13);
constexpr AttributeRule kBlockSize = integer("block_size").from(21);
constexpr std::array<AttributeRule, 9> kConvolution{kAutoPad,   kKernelShape, kStrides,
                                                    kDilations, kPads,        integer("group")};

// An element type of 0 stands for the default.
constexpr Row kRows[] = {
    {"QuantizeLinear",
     10,
     {2, 3},
     1,
     quantize,
     {kAxis, kBlockSize, flag("saturate").from(19), integer("output_dtype", "0|2|3|4|5").from(21),
      integer("precision", "0|1|10").from(23)}},
    {"DequantizeLinear", 10, {2, 3}, 1, dequantize, {kAxis, kBlockSize, integer("output_dtype", "0|1|10").from(23)}},
    {"DynamicQuantizeLinear", 11, 1, {1, 3}, dynamic_quantize},
    {"ConvInteger", 10, {2, 4}, 1, conv_integer, kConvolution},
    {"MatMulInteger", 10, {2, 4}, 1, matmul_integer},
    {"QLinearConv", 10, {8, 9}, 1, qlinear_conv, kConvolution},
    {"QLinearMatMul", 10, 8, 1, qlinear_matmul},
    {"QLinearAdd", 1, {2, 8}, 1, qlinear_add, {}, "com.microsoft"},
};

}  // namespace

Family quantised_family() {
    return {"Quantised", kRows};
}

}  // namespace tp::ops
