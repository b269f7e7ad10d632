// The operators of the domain com.microsoft that ONNX Runtime's quantisers write. Most of them dequantise, apply a
// standard ONNX operator, and quantise again.
#include "runtime/ir/building/movement.hpp"
#include "runtime/model/error.hpp"
#include "runtime/ops/helpers/axes.hpp"
#include "runtime/ops/helpers/math.hpp"
#include "runtime/ops/helpers/quantised_inputs.hpp"
#include "runtime/ops/helpers/quantised_values.hpp"
#include "runtime/ops/helpers/sliding_window.hpp"
#include "runtime/ops/table.hpp"

namespace tp::ops {
namespace {

using enum ElementType;

/// The opset from which those standard operators are taken.
constexpr int64_t kOpset = 13;

Expr scale_at(const Call& c, size_t i) {
    c.floats(i);
    return cast(c.scalar(i), Float32);
}

Expr zero_at(const Call& c, size_t i, ElementType type) {
    zero_point(c, i, type);
    return c.has_input(i) ? c.scalar(i) : ir::literal(type, 0.0);
}

/// Dequantises the input `i`. The next two inputs are its scale and its zero point.
Value dequantised_input(const Call& c, size_t i) {
    const Value& quantised = c.input(i);
    return dequantised(c.builder, quantised, zero_at(c, i + 2, quantised_type(quantised.type, 1)), scale_at(c, i + 1),
                       Float32);
}

/// Quantises `value`. The input `i` is the scale, and the next input is the zero point.
Value quantised_output(const Call& c, const Value& value, size_t i, ElementType type) {
    const Expr scale = scale_at(c, i);
    const Expr zero = zero_at(c, i + 1, type);
    return each(c.builder, value, [&](const Expr& x) { return saturated(rounded_quotient(x, scale), zero, type); });
}

Value unary_as(const Call& c, std::string_view type, int64_t opset = kOpset) {
    Value x = dequantised_input(c, 0);
    const bool last = c.flag("channels_last") && x.rank() > 2;
    if (last) x = moved_axis(c.builder, x, x.rank() - 1, 1);
    const Value y = quantised_output(c, c.as(type, opset, {x}), 3, c.input(0).type);
    return last ? moved_axis(c.builder, y, 1, y.rank() - 1) : y;
}

Value binary_as(const Call& c, std::string_view type) {
    require_same_type(c.input(0), c.input(3));
    const Value a = dequantised_input(c, 0);
    return quantised_output(c, c.as(type, kOpset, {a, dequantised_input(c, 3)}), 6, c.input(0).type);
}

Value concatenate(Call& c) {
    std::vector<Value> parts;
    for (size_t i = 2; i < c.input_count(); i += 3) parts.push_back(dequantised_input(c, i));
    return quantised_output(c, c.as("Concat", kOpset, parts), 0, c.input(2).type);
}

Value where(Call& c) {
    const Value yes = dequantised_input(c, 1);
    return quantised_output(c, c.as("Where", kOpset, {c.booleans(0), yes, dequantised_input(c, 4)}), 7,
                            c.input(1).type);
}

Value gemm(Call& c) {
    for (const size_t i : {0, 3}) require_rank(c.input(i), 2, 2);
    const auto matrix = [&](size_t i, const Value& zero, bool transposed) {
        const Value centred = centred_input(c, i, zero);
        return transposed ? transpose(c.builder, centred, {1, 0}) : centred;
    };
    const Value a = matrix(0, single(c, zero_point(c, 2, c.input(0).type)), c.flag("transA"));
    const Value b = matrix(3, spread(c, zero_point(c, 5, c.input(3).type), c.flag("transB") ? 1 : 0), c.flag("transB"));
    Value sums = c.builder.matmul(a, b);
    if (c.has_input(6)) {
        require_broadcasts_to("the input C", c.input(6), sums.shape);
        sums = c.as("Add", kOpset, {sums, c.input(6)});
    }
    const Value left = filled(c.builder, {}, scale_at(c, 1) * c.real("alpha", 1));
    const Value right = spread(c, c.floats(4), 0);
    if (c.has_input(7)) return requantised(c, sums, 7, left, right);
    require_broadcasts_to("a scale", right, sums.shape);
    return c.builder.elementwise({sums, left, right},
                                 [](const std::vector<Expr>& e) { return cast(e[0], Float32) * (e[1] * e[2]); });
}

Value conv(Call& c) {
    Call::Given inputs;
    while (inputs.size() < c.input_count()) inputs.push_back(c.optional_input(inputs.size()));
    require_rank(c.input(0), 3);
    const int channels = c.flag("channels_last") ? c.input(0).rank() - 1 : 1;
    inputs[0] = moved_axis(c.builder, c.input(0), channels, 1);
    return moved_axis(c.builder, c.hand_over("QLinearConv", 10, inputs), 1, channels);
}

/// Multiplies the quantised `a` by the input 1, and gives real values. The inputs `first` and `first` + `step` are the
/// second operand's scale and zero point, and the one after those is a bias.
Value product_as_reals(const Call& c, const Value& a, const Value& scale, const std::optional<Value>& zero,
                       size_t first, size_t step) {
    const Value sums = c.hand_over("MatMulInteger", 10, {a, c.input(1), zero, c.optional_input(first + step)});
    const Value factor = c.apply("Mul", {scale, c.floats(first)});
    const Value y = c.apply("Mul", {converted(c.builder, sums, factor.type), factor});
    return c.has_input(first + step + 1) ? c.apply("Add", {y, c.input(first + step + 1)}) : y;
}

Value matmul_integer_to_float(Call& c) {
    return product_as_reals(c, c.input(0), c.floats(2), c.optional_input(4), 3, 2);
}

Value dynamic_quantize_matmul(Call& c) {
    const auto [quantised, scale, zero] = dynamically_quantised(c, c.floats(0));
    return product_as_reals(c, quantised, scale, zero, 2, 1);
}

using namespace attr;

constexpr Row kRows[] = {
    {"QLinearAdd", 1, {2, 8}, 1, [](Call& c) { return binary_as(c, "Add"); }, {}, kMicrosoft},
    {"QLinearMul", 1, {2, 8}, 1, [](Call& c) { return binary_as(c, "Mul"); }, {}, kMicrosoft},
    {"QLinearSigmoid", 1, {2, 5}, 1, [](Call& c) { return unary_as(c, "Sigmoid"); }, {}, kMicrosoft},
    {"QLinearLeakyRelu", 1, {2, 5}, 1, [](Call& c) { return unary_as(c, "LeakyRelu"); }, {real("alpha")}, kMicrosoft},
    {"QLinearSoftmax",
     1,
     {2, 5},
     1,
     [](Call& c) { return unary_as(c, "Softmax", in_range("'opset'", c.integer("opset"), 1, kNewestOpset)); },
     {integer("axis"), integer("opset").required()},
     kMicrosoft},
    {"QLinearGlobalAveragePool",
     1,
     {2, 5},
     1,
     [](Call& c) { return unary_as(c, "GlobalAveragePool"); },
     {flag("channels_last")},
     kMicrosoft},
    {"QLinearAveragePool",
     1,
     {2, 5},
     1,
     [](Call& c) { return unary_as(c, "AveragePool"); },
     {kAutoPad, kKernelShape.required(), kStrides, kPads, flag("ceil_mode"), flag("count_include_pad"),
      flag("channels_last")},
     kMicrosoft},
    {"QLinearConcat", 1, {5, kUnlimited}, 1, concatenate, {integer("axis").required()}, kMicrosoft},
    {"QLinearWhere", 1, 9, 1, where, {}, kMicrosoft},
    {"QGemm", 1, {6, 9}, 1, gemm, {real("alpha"), integer("transA"), integer("transB")}, kMicrosoft},
    {"QLinearConv",
     1,
     {8, 9},
     1,
     conv,
     {kAutoPad, kKernelShape, kStrides, kDilations, kPads, integer("group"), flag("channels_last")},
     kMicrosoft},
    {"QLinearReduceMean",
     1,
     {2, 5},
     1,
     [](Call& c) { return unary_as(c, "ReduceMean"); },
     {integers("axes"), flag("keepdims")},
     kMicrosoft},
    {"MatMulIntegerToFloat", 1, {4, 7}, 1, matmul_integer_to_float, {}, kMicrosoft},
    {"DynamicQuantizeMatMul", 1, {3, 5}, 1, dynamic_quantize_matmul, {}, kMicrosoft},
};

}  // namespace

Family qoperator_family() {
    return {"Quantised, of ONNX Runtime", kRows};
}

}  // namespace tp::ops
