// The operators of the domain com.microsoft that ONNX Runtime's quantisers write. Most of them dequantise, apply a
// standard ONNX operator, and quantise again.
#include "runtime/ir/building/movement.hpp"
#include "runtime/model/error.hpp"
#include "runtime/model/quantisation.hpp"
#include "runtime/ops/helpers/axes.hpp"
#include "runtime/ops/helpers/contractions.hpp"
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

/// Reads the input `i`, whose bytes hold `rows` equally long rows of 4-bit or 8-bit values. Returns the first `columns`
/// values of each row, transposed to the shape [columns, rows].
Value unpacked(const Call& c, size_t i, int64_t rows, int64_t columns) {
    const int64_t per_byte = 8 / c.integer("bits", 4);
    require_same_type({0, Uint8}, c.input(i));
    const int64_t row_bytes = c.input(i).count() / rows;
    if (c.input(i).count() % rows != 0 || row_bytes * per_byte < columns) {
        fail(Fault::Shape, "its input {} has the shape {}, but must hold {} rows of {} values", i,
             to_string(c.input(i).shape), rows, columns);
    }
    Value all = c.input(i);
    if (per_byte == 2)
        all = c.builder.constant(from_nibbles({Uint4, {all.count() * 2}, c.host(i, kMaxElements).bytes}));
    return strided(c.builder, all, {columns, rows}, 0, {1, row_bytes * per_byte});
}

Value matmul_n_bits(Call& c) {
    const Value& a = c.floats(0);
    const int64_t depth = in_range("'K'", c.integer("K"), 1);
    const int64_t columns = in_range("'N'", c.integer("N"), 1);
    const int64_t block = in_range("'block_size'", c.integer("block_size"), 1);
    const int64_t blocks = ceil_div(depth, block);
    const bool nibbles = c.integer("bits", 4) == 4;
    if (c.has_input(4)) fail(Fault::Unsupported, "'g_idx' is not supported; quantise without reordering the rows");
    const auto by_block = [&](const Value& table) {
        return transpose(c.builder, reshape(c.builder, table, {columns, blocks}), {1, 0});
    };
    const Coords at = ir::coordinates({depth, columns});
    const auto element = [&](const Value& table) { return load(table, {at[0] / block, at[1]}); };
    Expr zero = ir::literal(Float32, nibbles ? 8.0 : 128.0);
    if (c.has_input(3))
        zero = element(is_float(c.input(3).type) ? by_block(c.input(3)) : unpacked(c, 3, columns, blocks));
    const Expr scale = element(by_block(c.floats(2)));
    Value y = matrix_product(c.builder, a,
                             dequantised(c.builder, unpacked(c, 1, columns, depth), zero, scale, a.type, nibbles));
    if (!c.has_input(5)) return y;
    require_shape("the bias", c.input(5), {columns});
    return c.as("Add", kOpset, {y, c.input(5)});
}

using namespace attr;

constexpr std::string_view kDomain = "com.microsoft";

constexpr Row kRows[] = {
    {"QLinearAdd", 1, {2, 8}, 1, [](Call& c) { return binary_as(c, "Add"); }, {}, kDomain},
    {"QLinearMul", 1, {2, 8}, 1, [](Call& c) { return binary_as(c, "Mul"); }, {}, kDomain},
    {"QLinearSigmoid", 1, {2, 5}, 1, [](Call& c) { return unary_as(c, "Sigmoid"); }, {}, kDomain},
    {"QLinearLeakyRelu", 1, {2, 5}, 1, [](Call& c) { return unary_as(c, "LeakyRelu"); }, {real("alpha")}, kDomain},
    {"QLinearSoftmax",
     1,
     {2, 5},
     1,
     [](Call& c) { return unary_as(c, "Softmax", in_range("'opset'", c.integer("opset"), 1, kNewestOpset)); },
     {integer("axis"), integer("opset").required()},
     kDomain},
    {"QLinearGlobalAveragePool",
     1,
     {2, 5},
     1,
     [](Call& c) { return unary_as(c, "GlobalAveragePool"); },
     {flag("channels_last")},
     kDomain},
    {"QLinearAveragePool",
     1,
     {2, 5},
     1,
     [](Call& c) { return unary_as(c, "AveragePool"); },
     {kAutoPad, kKernelShape.required(), kStrides, kPads, flag("ceil_mode"), flag("count_include_pad"),
      flag("channels_last")},
     kDomain},
    {"QLinearConcat", 1, {5, kUnlimited}, 1, concatenate, {integer("axis").required()}, kDomain},
    {"QLinearWhere", 1, 9, 1, where, {}, kDomain},
    {"QGemm", 1, {6, 9}, 1, gemm, {real("alpha"), integer("transA"), integer("transB")}, kDomain},
    {"MatMulNBits",
     1,
     {3, 6},
     1,
     matmul_n_bits,
     {integer("K").required(), integer("N").required(), integer("bits", "4|8"), integer("block_size").required(),
      integer("accuracy_level")},
     kDomain},
};

}  // namespace

Family qoperator_family() {
    return {"Quantised, of ONNX Runtime", kRows};
}

}  // namespace tp::ops
