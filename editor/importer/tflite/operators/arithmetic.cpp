// TFLite's elementwise operators, reductions and transforms.
#include <algorithm>
#include <numbers>
#include <set>

#include "editor/importer/tflite/subgraph.hpp"
#include "runtime/model/quantisation.hpp"

namespace tp::importer::tflite {
namespace {

using enum ElementType;

/// Gives the first `count` inputs, in whichever layout they have.
Tensors operands(Node& n, int64_t count) {
    n.follow_layout(count);
    Tensors inputs;
    while (std::ssize(inputs) < count) inputs.push_back(n.in(std::ssize(inputs)));
    return inputs;
}

TensorIndex first(Node& n) {
    return operands(n, 1)[0];
}

void unary(Node& n, const char* type) {
    n.give(n.w.op(type, operands(n, 1)));
}

void binary(Node& n, const char* type) {
    n.give(n.w.op(type, operands(n, 2)));
}

template <typename Options>
void fused(Node& n, const char* type) {
    n.give(n.w.op(type, operands(n, 2)), n.options<Options>().fused_activation_function());
}

void clip(Node& n, double low, double high) {
    n.give(n.w.op("Clip", {first(n), n.number_like(0, low), n.number_like(0, high)}));
}

void squared_difference(Node& n) {
    const TensorIndex difference = n.w.op("Sub", operands(n, 2));
    n.give(n.w.op("Mul", {difference, difference}));
}

bool is_on_integers(const Node& n) {
    return is_integer(n.declared(0).type) && !n.declared(0).is_low_precision();
}

/// ONNX's Mod of integers has the divisor's sign, as FLOOR_MOD does.
TensorIndex floored_quotient(Node& n, const Tensors& x) {
    GraphWriter& w = n.w;
    return is_on_integers(n) ? w.op("Div", {w.op("Sub", {x[0], w.op("Mod", x)}), x[1]})
                             : w.op("Floor", {w.op("Div", x)});
}

void floor_mod(Node& n) {
    GraphWriter& w = n.w;
    const Tensors x = operands(n, 2);
    if (is_on_integers(n)) return n.give(w.op("Mod", x));
    const TensorIndex rest = w.op("Mod", x, {{"fmod", int64_t{1}}});
    const TensorIndex has_other_sign = w.op("Less", {w.op("Mul", {rest, w.op("Sign", {x[1]})}), n.number_like(0, 0)});
    n.give(w.op("Where", {has_other_sign, w.op("Add", {rest, x[1]}), rest}));
}

void atan2(Node& n) {
    GraphWriter& w = n.w;
    const Tensors x = operands(n, 2);
    const TensorIndex zero = n.number_like(0, 0);
    const TensorIndex angle = w.op("Where", {w.op("Equal", {x[0], zero}), zero, w.op("Atan", {w.op("Div", x)})});
    const TensorIndex turn = w.op(
        "Where", {w.op("Less", {x[0], zero}), n.number_like(0, -std::numbers::pi), n.number_like(0, std::numbers::pi)});
    n.give(w.op("Where", {w.op("Less", {x[1], zero}), w.op("Add", {angle, turn}), angle}));
}

/// A condition that is a list picks whole rows.
void select(Node& n) {
    const size_t rank = n.declared(1).shape->size();
    if (n.declared(0).shape->size() != 1 || rank <= 1) return n.give(n.w.op("Where", operands(n, 3)));
    Shape column(rank, 1);
    column[0] = -1;
    n.give(n.w.op("Where", {n.w.reshape(n.plain(0), column), n.plain(1), n.plain(2)}));
}

/// A cast reads quantised values, and not the real ones that they stand for.
void cast(Node& n) {
    GraphWriter& w = n.w;
    TensorIndex x = first(n);
    if (const Tensor input = n.declared(0); input.is_low_precision()) {
        const Quantisation& quantisation = input.quantisation;
        if (quantisation.scales.size() != 1) Node::refuse("a scale for each channel");
        x = w.op("QuantizeLinear", {x, w.number(quantisation.scales[0]),
                                    w.number(quantisation.zero_points.empty() ? 0 : quantisation.zero_points[0],
                                             unpacked_type(input.type))});
    }
    n.give(w.cast(x, n.result().type));
}

/// Operators read real values from a low-precision tensor, so a constant needs no operator.
void dequantize(Node& n) {
    std::optional<Weights> weights = n.operand(0).weights;
    if (!weights) return n.give(n.declared(0).type == Float16 ? n.w.cast(first(n), Float32) : first(n));
    if (weights->stored == Float16) weights->quantisation.real_type = Float32;
    n.give(Operand{.weights = weights});
}

void softmax(Node& n) {
    const float beta = n.options<fb::SoftmaxOptions>().beta();
    const TensorIndex x = beta == 1 ? first(n) : n.w.op("Mul", {first(n), n.number_like(0, beta)});
    n.give(n.w.op("Softmax", {x}, {{"axis", n.axis(-1)}}));
}

void log_softmax(Node& n) {
    const TensorIndex x = first(n);
    n.give(n.w.op("LogSoftmax", {x}, {{"axis", n.axis(-1)}}));
}

void l2_normalization(Node& n) {
    GraphWriter& w = n.w;
    const TensorIndex x = first(n);
    const TensorIndex norm = w.op("Max", {w.op("ReduceL2", {x, w.integers({n.axis(-1)})}), n.number_like(0, 1e-6)});
    n.give(w.op("Div", {x, norm}), n.options<fb::L2NormOptions>().fused_activation_function());
}

void reduce(Node& n, const char* type) {
    const bool keeps = n.options<fb::ReducerOptions>().keep_dims();
    const Attributes attributes{{"keepdims", int64_t{keeps}}, {"noop_with_empty_axes", int64_t{1}}};
    if (!n.operand(1).weights) return n.give(n.w.op(type, {n.plain(0), n.list(1)}, attributes));
    std::set<int64_t> given;
    for (const int64_t axis : n.integers(1)) given.insert(axis < 0 && n.operand(0).is_planar ? axis + 4 : axis);
    // The axes that remain are in the same order in both layouts, unless they are the channels and a spatial one.
    if (keeps || given.contains(3) || (given.contains(1) && given.contains(2))) n.follow_layout();
    Shape axes;
    for (const int64_t axis : given) axes.push_back(n.axis(axis));
    const TensorIndex y = n.w.op(type, {n.in(0), n.w.integers(axes)}, attributes);
    n.is_planar = n.is_planar && keeps;
    n.give(y);
}

void find_extreme(Node& n, const char* type) {
    const TensorIndex x = n.plain(0);
    n.give(n.w.cast(n.w.op(type, {x}, {{"axis", n.integer(1)}, {"keepdims", int64_t{0}}}), n.result().type));
}

void top_k(Node& n) {
    const Tensors best = n.w.op_with_outputs(2, "TopK", {n.plain(0), n.list(1)});
    n.give(best[0]);
    n.give(n.w.cast(best[1], n.result(1).type), 1);
}

void cumsum(Node& n) {
    const auto& options = n.options<fb::CumsumOptions>();
    n.give(n.w.op("CumSum", {n.plain(0), n.plain(1)},
                  {{"exclusive", int64_t{options.exclusive()}}, {"reverse", int64_t{options.reverse()}}}));
}

/// Each axis is cut, or filled with zeros, to its length. TensorFlow's transform of one axis has a first length of 1.
void rfft2d(Node& n) {
    GraphWriter& w = n.w;
    const Shape lengths = n.integers(1);
    if (lengths.size() != 2) reject("it needs two lengths");
    TensorIndex spectrum =
        w.op("DFT", {w.unsqueeze(n.plain(0), {-1}), w.integer(lengths[1]), w.integer(-2)}, {{"onesided", int64_t{1}}});
    spectrum =
        lengths[0] == 1 ? w.slice(spectrum, -3, 0, 1) : w.op("DFT", {spectrum, w.integer(lengths[0]), w.integer(-3)});
    n.give(Operand{.plain = w.pick(spectrum, -1, 0), .imaginary = w.pick(spectrum, -1, 1)});
}

Tensors complex_parts(Node& n) {
    const Operand& z = n.operand(0);
    if (!z.imaginary || !z.plain) Node::refuse("complex numbers that do not come from RFFT2D");
    return {*z.plain, *z.imaginary};
}

void complex_abs(Node& n) {
    GraphWriter& w = n.w;
    const Tensors z = complex_parts(n);
    n.give(w.op("Sqrt", {w.op("Add", {w.op("Mul", {z[0], z[0]}), w.op("Mul", {z[1], z[1]})})}));
}

constexpr Converter kConverters[] = {
    {"ABS", [](Node& n) { unary(n, "Abs"); }},
    {"CEIL", [](Node& n) { unary(n, "Ceil"); }},
    {"COS", [](Node& n) { unary(n, "Cos"); }},
    {"ELU", [](Node& n) { unary(n, "Elu"); }},
    {"EXP", [](Node& n) { unary(n, "Exp"); }},
    {"FLOOR", [](Node& n) { unary(n, "Floor"); }},
    {"HARD_SWISH", [](Node& n) { unary(n, "HardSwish"); }},
    {"LOG", [](Node& n) { unary(n, "Log"); }},
    {"LOGICAL_NOT", [](Node& n) { unary(n, "Not"); }},
    {"LOGISTIC", [](Node& n) { unary(n, "Sigmoid"); }},
    {"NEG", [](Node& n) { unary(n, "Neg"); }},
    {"RELU", [](Node& n) { unary(n, "Relu"); }},
    {"ROUND", [](Node& n) { unary(n, "Round"); }},
    {"SIGN", [](Node& n) { unary(n, "Sign"); }},
    {"SIN", [](Node& n) { unary(n, "Sin"); }},
    {"SQRT", [](Node& n) { unary(n, "Sqrt"); }},
    {"TANH", [](Node& n) { unary(n, "Tanh"); }},
    {"RELU6", [](Node& n) { clip(n, 0, 6); }},
    {"RELU_N1_TO_1", [](Node& n) { clip(n, -1, 1); }},
    {"RELU_0_TO_1", [](Node& n) { clip(n, 0, 1); }},
    {"RSQRT", [](Node& n) { n.give(n.w.op("Reciprocal", {n.w.op("Sqrt", {first(n)})})); }},
    {"SQUARE",
     [](Node& n) {
         n.give(n.w.op("Mul", {first(n), first(n)}));
     }},
    {"LEAKY_RELU",
     [](Node& n) {
         n.give(n.w.op("LeakyRelu", {first(n)}, {{"alpha", n.options<fb::LeakyReluOptions>().alpha()}}));
     }},
    {"GELU",
     [](Node& n) {
         n.give(n.w.op("Gelu", {first(n)},
                       {{"approximate", std::string(n.options<fb::GeluOptions>().approximate() ? "tanh" : "none")}}));
     }},
    {"CAST", cast},
    {"QUANTIZE", [](Node& n) { n.give(first(n)); }},
    {"DEQUANTIZE", dequantize},
    {"DENSIFY", [](Node& n) { n.give(n.operand(0)); }},
    {"ADD", [](Node& n) { fused<fb::AddOptions>(n, "Add"); }},
    {"SUB", [](Node& n) { fused<fb::SubOptions>(n, "Sub"); }},
    {"MUL", [](Node& n) { fused<fb::MulOptions>(n, "Mul"); }},
    {"DIV", [](Node& n) { fused<fb::DivOptions>(n, "Div"); }},
    {"POW", [](Node& n) { binary(n, "Pow"); }},
    {"MAXIMUM", [](Node& n) { binary(n, "Max"); }},
    {"MINIMUM", [](Node& n) { binary(n, "Min"); }},
    {"PRELU", [](Node& n) { binary(n, "PRelu"); }},
    {"EQUAL", [](Node& n) { binary(n, "Equal"); }},
    {"LESS", [](Node& n) { binary(n, "Less"); }},
    {"LESS_EQUAL", [](Node& n) { binary(n, "LessOrEqual"); }},
    {"GREATER", [](Node& n) { binary(n, "Greater"); }},
    {"GREATER_EQUAL", [](Node& n) { binary(n, "GreaterOrEqual"); }},
    {"LOGICAL_AND", [](Node& n) { binary(n, "And"); }},
    {"LOGICAL_OR", [](Node& n) { binary(n, "Or"); }},
    {"BITWISE_XOR", [](Node& n) { binary(n, "BitwiseXor"); }},
    {"NOT_EQUAL", [](Node& n) { n.give(n.w.op("Not", {n.w.op("Equal", operands(n, 2))})); }},
    {"SQUARED_DIFFERENCE", squared_difference},
    {"FLOOR_DIV", [](Node& n) { n.give(floored_quotient(n, operands(n, 2))); }},
    {"FLOOR_MOD", floor_mod},
    {"ATAN2", atan2},
    {"ADD_N", [](Node& n) { n.give(n.w.op("Sum", operands(n, n.input_count()))); }},
    {"SELECT", select},
    {"SELECT_V2", [](Node& n) { n.give(n.w.op("Where", operands(n, 3))); }},
    {"SOFTMAX", softmax},
    {"LOG_SOFTMAX", log_softmax},
    {"L2_NORMALIZATION", l2_normalization},
    {"MEAN", [](Node& n) { reduce(n, "ReduceMean"); }},
    {"SUM", [](Node& n) { reduce(n, "ReduceSum"); }},
    {"REDUCE_PROD", [](Node& n) { reduce(n, "ReduceProd"); }},
    {"REDUCE_MAX", [](Node& n) { reduce(n, "ReduceMax"); }},
    {"REDUCE_MIN", [](Node& n) { reduce(n, "ReduceMin"); }},
    {"REDUCE_ANY", [](Node& n) { reduce(n, "ReduceMax"); }},
    {"REDUCE_ALL", [](Node& n) { reduce(n, "ReduceMin"); }},
    {"ARG_MAX", [](Node& n) { find_extreme(n, "ArgMax"); }},
    {"ARG_MIN", [](Node& n) { find_extreme(n, "ArgMin"); }},
    {"TOPK_V2", top_k},
    {"CUMSUM", cumsum},
    {"RFFT2D", rfft2d},
    {"COMPLEX_ABS", complex_abs},
    {"REAL", [](Node& n) { n.give(complex_parts(n)[0]); }},
    {"IMAG", [](Node& n) { n.give(complex_parts(n)[1]); }},
};

}  // namespace

std::span<const Converter> arithmetic_converters() {
    return kConverters;
}

}  // namespace tp::importer::tflite
