// Quantised operators. Integer sums are exact, ties round to even, and results saturate.
#include <cmath>

#include "runtime/ops/helpers/contractions.hpp"
#include "runtime/ops/helpers/math.hpp"
#include "runtime/ops/helpers/quantised_inputs.hpp"
#include "runtime/ops/helpers/quantised_values.hpp"
#include "runtime/ops/helpers/sliding_window.hpp"

namespace tp::ops {
namespace {

using enum ElementType;

/// Loads the scale or zero point for the element `at` of the first input. It may be per tensor, per channel or per
/// block.
Expr parameter_at(const Call& c, const Value& parameter, const Coords& at) {
    if (parameter.count() == 1) return load(parameter, Coords(parameter.rank(), Index(0)));
    const Sizes& shape = c.input(0).shape;
    const int axis = c.axis(c.input(0).rank(), 1);
    const int64_t block = in_range("'block_size'", c.integer("block_size"), 0);
    require_shape("the scale or zero point", parameter,
                  block == 0 ? Sizes{shape[axis]} : spliced(shape, axis, {ceil_div(shape[axis], block)}));
    return load(parameter, block == 0 ? Coords{at[axis]} : spliced(at, axis, {at[axis] / block}));
}

/// Returns x / scale, rounded to float16 and then to a whole number.
Expr rounded_half_quotient(const Expr& x, const Expr& scale) {
    return unary(Op::Round, cast(cast(cast(x, Float32) / cast(scale, Float32), Float16), Float32));
}

Value quantize(Call& c) {
    const Value& x = c.numbers(0);
    const ElementType implied = c.has_input(2) ? c.input(2).type : Uint8;
    const ElementType type = quantised_type(c.flag("output_dtype") ? c.type("output_dtype", implied) : implied, 2);
    const Value zero = zero_point(c, 2, type);
    const Value& scales = c.numbers(1);
    const bool in_halves = (c.flag("precision") ? c.type("precision", Float32) : c.input(1).type) == Float16;
    return c.builder.map(x.shape, [&](const Coords& at) {
        const Expr real = load(x, at);
        const Expr scale = parameter_at(c, scales, at);
        const Expr whole = in_halves ? rounded_half_quotient(real, scale) : rounded_quotient(real, scale);
        return saturated(whole, parameter_at(c, zero, at), type);
    });
}

Value dequantize(Call& c) {
    const Value& x = c.input(0);
    const Value& scale = c.floats(1);
    const Value zero = zero_point(c, 2, quantised_type(x.type, 4));
    const ElementType type = c.flag("output_dtype") ? c.type("output_dtype", scale.type) : scale.type;
    const Coords at = ir::coordinates(x.shape);
    return dequantised(c.builder, x, number_if_uniform(c, zero, parameter_at(c, zero, at)),
                       number_if_uniform(c, scale, parameter_at(c, scale, at)), type);
}

Value dynamic_quantize(Call& c) {
    const auto [quantised, scale, zero] = dynamically_quantised(c, c.floats(0));
    c.set_output(1, scale);
    c.set_output(2, zero);
    return quantised;
}

/// The indices of the inputs that hold an operand's quantised values and its zero point.
struct Operand {
    size_t quantised;
    size_t zero;
};

Value zero_point(const Call& c, Operand operand) {
    return zero_point(c, operand.zero, c.input(operand.quantised).type);
}

Value integer_convolution(const Call& c, Operand input, Operand kernel) {
    const int rank = c.input(kernel.quantised).rank();
    require_rank(c.input(kernel.quantised), 3);
    const Value x = centred_input(c, input.quantised, single(c, zero_point(c, input)));
    const Value weights = centred_input(c, kernel.quantised, spread(c, zero_point(c, kernel), rank - 1));
    return convolve(c, x, weights);
}

Value integer_product(const Call& c, Operand left, Operand right) {
    require_rank(c.input(left.quantised), 1);
    const Value x = centred_input(c, left.quantised, spread(c, zero_point(c, left), 1));
    const Value y = centred_input(c, right.quantised, spread(c, zero_point(c, right), 0));
    return matrix_product(c.builder, x, y);
}

Value conv_integer(Call& c) {
    return integer_convolution(c, {0, 2}, {1, 3});
}

Value matmul_integer(Call& c) {
    return integer_product(c, {0, 2}, {1, 3});
}

Value qlinear_conv(Call& c) {
    const Value sums = with_bias(c, integer_convolution(c, {0, 2}, {3, 5}), 8);
    return requantised(c, sums, 6, single(c, c.floats(1)), spread(c, c.floats(4), sums.rank() - 2));
}

Value qlinear_matmul(Call& c) {
    const Value sums = integer_product(c, {0, 2}, {3, 5});
    // If the right operand is a vector, the result has no axis after the rows.
    const Value left_scale = spread(c, c.floats(1), c.input(3).rank() > 1 ? 1 : 0);
    return requantised(c, sums, 6, left_scale, spread(c, c.floats(4), 0));
}

using namespace attr;

constexpr AttributeRule kAxis = integer("axis").from(13);
constexpr AttributeRule kBlockSize = integer("block_size").from(21);
constexpr std::array<AttributeRule, 9> kConvolution{kAutoPad,   kKernelShape, kStrides,
                                                    kDilations, kPads,        integer("group")};

// In these attributes, an element type of 0 means the default. The com.microsoft rows are here because they share
// ONNX's functions.
constexpr Row kRows[] = {
    {"QuantizeLinear",
     10,
     {2, 3},
     1,
     quantize,
     {kAxis, kBlockSize, flag("saturate").from(19), integer("output_dtype", "0|2|3|4|5").from(21),
      integer("precision", "0|1|10").from(23)}},
    {"DequantizeLinear", 10, {2, 3}, 1, dequantize, {kAxis, kBlockSize, integer("output_dtype", "0|1|10|16").from(23)}},
    {"DynamicQuantizeLinear", 11, 1, {1, 3}, dynamic_quantize},
    {"ConvInteger", 10, {2, 4}, 1, conv_integer, kConvolution},
    {"MatMulInteger", 10, {2, 4}, 1, matmul_integer},
    {"QLinearConv", 10, {8, 9}, 1, qlinear_conv, kConvolution},
    {"QLinearMatMul", 10, 8, 1, qlinear_matmul},
    {"QuantizeLinear", 1, {2, 3}, 1, quantize, {integer("axis")}, kMicrosoft},
    {"DequantizeLinear", 1, {2, 3}, 1, dequantize, {integer("axis")}, kMicrosoft},
};

}  // namespace

Family quantised_family() {
    return {"Quantised", kRows};
}

}  // namespace tp::ops
