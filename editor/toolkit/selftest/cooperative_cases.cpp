// The kernel cases that reach the kernels whose invocations cooperate, and the passes that merge several operators.
#include <cmath>

#include "editor/importer/edits/precision.hpp"
#include "editor/toolkit/selftest/kernel_cases.hpp"

namespace tp::toolkit {
namespace {

using enum ElementType;
using Attributes = std::vector<Attribute>;
using Tensors = ModelBuilder::Tensors;

/// Float16 results are within two of their last places.
constexpr double kHalves = 2e-3;

Attribute number(const char* name, int64_t value) {
    return {name, value};
}

/// Returns a model of one operator, whose operands after the first are random constants of the given shapes.
Model one(const char* type, const Shape& input, const std::vector<Shape>& constants = {},
          const Attributes& attributes = {}, ElementType element = Float32) {
    ModelBuilder m(23);
    Tensors operands{m.input("x", input, element)};
    for (const Shape& shape : constants) operands.push_back(m.random(shape, element));
    return m.finish({m.op(type, operands, attributes)});
}

/// A case that must use `kernel` on every device, and whose plan for a hardware GPU must contain `planned`.
KernelCase planned_as(const char* name, const char* kernel, const char* planned, Model model, double tolerance = 2e-5) {
    return {name, kernel, std::move(model), tolerance, planned};
}

TensorIndex spelled_layer_norm(ModelBuilder& m, TensorIndex x, int64_t width) {
    const TensorIndex centred = m.op("Sub", {x, m.op("ReduceMean", {x, m.ints({-1})})});
    const TensorIndex variance = m.op("ReduceMean", {m.op("Pow", {centred, m.scalar(2)}), m.ints({-1})});
    const TensorIndex normal = m.op("Div", {centred, m.op("Sqrt", {m.op("Add", {variance, m.scalar(1e-5)})})});
    return m.op("Add", {m.op("Mul", {normal, m.random({width})}), m.random({width})});
}

TensorIndex spelled_softmax(ModelBuilder& m, TensorIndex x) {
    const TensorIndex weights = m.op("Exp", {m.op("Sub", {x, m.op("ReduceMax", {x, m.ints({-1})})})});
    return m.op("Div", {weights, m.op("ReduceSum", {weights, m.ints({-1})})});
}

/// PyTorch exports a group norm as an instance norm between two reshapes.
TensorIndex spelled_group_norm(ModelBuilder& m, TensorIndex x) {
    const TensorIndex grouped = m.op("Reshape", {same_conv(m, x, 3, 16, 1), m.ints({0, 2, -1})});
    const TensorIndex normal = m.op("InstanceNormalization", {grouped, m.reals({1, 1}), m.reals({0, 0})});
    const TensorIndex scaled = m.op("Mul", {m.op("Reshape", {normal, m.ints({2, 16, 9, 7})}), m.random({16, 1, 1})});
    return same_conv(m, m.op("Add", {scaled, m.random({16, 1, 1})}), 16, 2, 1);
}

std::vector<KernelCase> rows() {
    const auto between_layers = [](const Shape& shape, const char* type, const Attributes& attributes) {
        return x_to_y(shape, [&](ModelBuilder& m, TensorIndex x) {
            const TensorIndex normal =
                m.op(type, {same_conv(m, x, 3, 10, 1), m.random({10}), m.random({10})}, attributes);
            return same_conv(m, m.op("Relu", {normal}), 10, 2, 1);
        });
    };
    return {
        planned_as("softmax of many short rows", "normalise", "", one("Softmax", {301, 10})),
        planned_as("softmax of one long row", "normalise", "team", one("Softmax", {1, 50000})),
        planned_as("log-softmax down columns", "normalise", "team",
                   one("LogSoftmax", {2, 300, 7}, {}, {number("axis", 1)})),
        planned_as("softmax of halves", "normalise", "team", one("Softmax", {5, 200}, {}, {}, Float16), kHalves),
        planned_as("softmax of halves in odd rows", "", "team", one("Softmax", {5, 201}, {}, {}, Float16), kHalves),
        planned_as("softmax, spelled out", "normalise", "max of 333, add of 333", x_to_y({3, 2, 333}, spelled_softmax)),
        planned_as("layer norm", "normalise", "team", one("LayerNormalization", {2, 5, 384}, {{384}, {384}})),
        planned_as("layer norm, spelled out", "normalise", "add of 130, add of 130",
                   x_to_y({7, 130}, [](ModelBuilder& m, TensorIndex x) { return spelled_layer_norm(m, x, 130); })),
        planned_as("RMS norm", "normalise", "team", one("RMSNormalization", {1, 576}, {{576}})),
        planned_as("instance norm of large planes", "normalise", "team",
                   between_layers({1, 3, 97, 101}, "InstanceNormalization", {})),
        // These two name no kernel, since a picture of free size is taken to be too large for one pass.
        planned_as("group norm with groups inside a vec4", "", "normalise  add of 315, add of 315, team",
                   between_layers({2, 3, 9, 7}, "GroupNormalization", {number("num_groups", 2)})),
        planned_as("group norm, spelled out", "", "add of 504, add of 504", x_to_y({2, 3, 9, 7}, spelled_group_norm)),
        planned_as("argmax of short rows", "reduce", "max of 80, min of 80",
                   one("ArgMax", {37, 80}, {}, {number("axis", 1)})),
    };
}

std::vector<KernelCase> products() {
    const Attribute same{"pads", Shape{1, 1, 1, 1}};
    const auto shrunk = [](const Model& model, Shrinking::Precision precision) {
        return importer::reduce_precision(model, {precision}, {}, {}).model;
    };
    const auto mlp = [](int64_t rows, const Shape& widths) {
        return x_to_y({rows, widths[0]}, [&](ModelBuilder& m, TensorIndex x) {
            for (size_t i = 1; i < widths.size(); ++i)
                x = m.op("Tanh", {m.op("Gemm", {x, m.random({widths[i - 1], widths[i]}), m.random({widths[i]})},
                                       {{"alpha", 0.25F}})});
            return x;
        });
    };
    const auto separable = [](ModelBuilder& m, TensorIndex x) {
        const TensorIndex wide = m.op("Relu", {same_conv(m, same_conv(m, x, 3, 22, 1), 22, 22, 3, 22)});
        return same_conv(m, wide, 22, 14, 1);
    };
    ModelBuilder m;
    const Model of_inputs = m.finish({m.op("MatMul", {m.input("a", {3, 70, 37}), m.input("b", {3, 37, 45})})});
    ModelBuilder n;
    const Model of_bytes =
        n.finish({n.op("MatMulInteger", {n.input("x", {20, 2000}, Uint8), n.random({2000, 18}, Int8)})});
    const Model vector = one("MatMul", {1, 512}, {{512, 70}});
    return {
        planned_as("large blocks", "matmul", "block", one("MatMul", {1021, 50}, {{50, 1019}})),
        planned_as("small blocks with slices", "matmul", "slices", one("MatMul", {19, 601}, {{601, 30}})),
        planned_as("blocks of two inputs", "matmul", "block", of_inputs),
        planned_as("blocks of integers", "matmul", "block", of_bytes),
        planned_as("blocks of halves", "matmul", "block", one("MatMul", {33, 48}, {{48, 40}}, {}, Float16), kHalves),
        planned_as("blocks of int4 weights", "matmul", "block",
                   shrunk(one("MatMul", {33, 64}, {{64, 40}}), Shrinking::Precision::Int4Weights)),
        planned_as("blocks of patches", "conv", "block",
                   one("Conv", {2, 10, 13, 11}, {{22, 10, 3, 2}, {22}},
                       {same, {"strides", Shape{2, 1}}, {"dilations", Shape{1, 2}}})),
        planned_as("blocks of groups", "conv", "block",
                   one("Conv", {1, 16, 9, 9}, {{64, 8, 3, 3}}, {same, number("group", 2)})),
        planned_as("blocks of a volume", "conv", "block",
                   one("Conv", {2, 5, 6, 7, 5}, {{18, 5, 3, 2, 3}},
                       {{"pads", Shape{1, 0, 1, 1, 1, 0}}, {"strides", Shape{2, 1, 1}}})),
        planned_as("a grouped volume", "conv", "",
                   one("Conv", {1, 8, 4, 5, 6}, {{8, 4, 2, 3, 2}}, {number("group", 2)})),
        planned_as("a vector by float32 weights", "matmul", "team", vector),
        planned_as("a vector by float16 weights", "matmul", "team", shrunk(vector, Shrinking::Precision::Float16),
                   kHalves),
        planned_as("a vector by int8 weights", "matmul", "team", shrunk(vector, Shrinking::Precision::Int8Weights)),
        planned_as("a vector by int4 weights", "matmul", "team", shrunk(vector, Shrinking::Precision::Int4Weights)),
        planned_as("a few rows", "matmul", "tile 5x4, team", one("MatMul", {5, 333}, {{333, 2051}})),
        planned_as("a deep convolution of a few pixels", "conv", "team",
                   one("Conv", {1, 64, 2, 3}, {{9, 64, 3, 3}}, {same})),
        planned_as("an MLP for one agent", "mlp", "", mlp(1, {10, 30, 17, 3})),
        planned_as("a deep MLP for a crowd", "", "widths 64, 100, 9, 32, 5", mlp(131, {21, 64, 100, 9, 32, 5})),
        planned_as("a separable convolution", "", "with depthwise", x_to_y({1, 3, 19, 23}, separable)),
    };
}

/// Attention as PyTorch's exporter spells it out, with the guard that it adds for rows that are wholly masked.
Model spelled_attention(bool guarded) {
    ModelBuilder m;
    const auto heads = [&](const char* name, const Shape& order) {
        return m.op("Transpose", {m.op("Reshape", {m.input(name, {2, 21, 24}), m.ints({0, 0, 3, 8})})},
                    {{"perm", order}});
    };
    const TensorIndex q = m.op("Mul", {heads("q", {0, 2, 1, 3}), m.scalar(0.6)});
    const TensorIndex k = m.op("Mul", {heads("k", {0, 2, 3, 1}), m.scalar(0.6)});
    const TensorIndex v = heads("v", {0, 2, 1, 3});
    const TensorIndex allowed = m.input("mask", guarded ? Shape{2, 1, 21, 1} : Shape{2, 1, 1, 21}, Bool);
    const TensorIndex scores =
        m.op("Add", {m.op("MatMul", {q, k}), m.op("Where", {allowed, m.scalar(0), m.scalar(-HUGE_VAL)})});
    TensorIndex weights = m.op("Softmax", {scores});
    if (guarded) weights = m.op("Where", {m.op("IsNaN", {weights}), m.scalar(0), weights});
    return m.finish({m.op("MatMul", {weights, v})});
}

Model named_attention(const Shape& q, const Shape& k, int64_t width, const Attributes& attributes,
                      const Shape& mask = {}, ElementType type = Float32) {
    ModelBuilder m(23);
    Tensors operands{m.input("q", q, type), m.input("k", k, type), m.input("v", {k[0], k[1], k[2], width}, type)};
    if (!mask.empty()) operands.push_back(m.input("mask", mask, Bool));
    return m.finish({m.op("Attention", operands, attributes)});
}

std::vector<KernelCase> attentions() {
    const Attribute causal = number("is_causal", 1);
    return {
        planned_as("attention, spelled out", "", " attention ", spelled_attention(false)),
        planned_as("attention with masked rows", "", " attention ", spelled_attention(true)),
        planned_as("causal attention", "", " attention ",
                   named_attention({1, 2, 150, 64}, {1, 2, 150, 64}, 64, {causal})),
        planned_as("attention with grouped heads", "", " attention ",
                   named_attention({2, 6, 5, 10}, {2, 2, 67, 10}, 130, {{"softcap", 2.F}}, {5, 67})),
        planned_as("attention of halves", "", " attention ",
                   named_attention({1, 2, 9, 16}, {1, 2, 9, 16}, 16, {causal}, {}, Float16), kHalves),
        planned_as("attention of one query", "", "8 parts",
                   named_attention({1, 6, 1, 32}, {1, 2, 1101, 32}, 30, {}, {1, 1101})),
    };
}

Model recurrence(const char* type, int64_t gates, const Shape& input, int64_t hidden, Attributes attributes,
                 bool with_lengths) {
    ModelBuilder m;
    const int64_t directions = with_lengths ? 2 : 1;
    if (with_lengths) attributes.push_back({"direction", std::string("bidirectional")});
    // Small recurrent weights keep rounding errors from growing with each step.
    const TensorIndex recurrent =
        m.op("Mul", {m.random({directions, gates * hidden, hidden}), m.scalar(1 / std::sqrt(hidden))});
    Tensors operands{m.input("x", input), m.random({directions, gates * hidden, input[2]}), recurrent,
                     m.random({directions, 2 * gates * hidden})};
    if (with_lengths) {
        operands.push_back(m.constant(Array::from_integers(Int32, {3}, {input[0], 0, 2})));
        operands.push_back(m.input("h", {directions, input[1], hidden}));
    }
    return m.finish(m.op(type, operands, attributes, gates == 4 ? 3 : 2));
}

Model with_list(const char* type, const Shape& input, int64_t entry, size_t outputs, const Attributes& attributes = {},
                ElementType element = Float32) {
    ModelBuilder m;
    return m.finish(m.op(type, {m.input("x", input, element), m.ints({entry})}, attributes, outputs));
}

std::vector<KernelCase> sequences() {
    ModelBuilder m;
    const Tensors boxes{m.input("boxes", {1, 700, 4}), m.input("scores", {1, 2, 700}), m.ints({700}), m.reals({0.4}),
                        m.reals({0.2})};
    return {
        {"LSTM", "recurrent", recurrence("LSTM", 4, {60, 1, 8}, 48, {}, false)},
        {"LSTM both ways, with lengths", "recurrent", recurrence("LSTM", 4, {7, 3, 5}, 7, {}, true)},
        {"GRU both ways, with lengths", "recurrent", recurrence("GRU", 3, {9, 3, 5}, 10, {}, true)},
        {"GRU that resets last", "recurrent",
         recurrence("GRU", 3, {40, 1, 4}, 256, {number("linear_before_reset", 1)}, false)},
        {"RNN", "recurrent", recurrence("RNN", 1, {5, 4, 3}, 33, {}, false)},
        {"GRU too wide for a workgroup", "matmul", recurrence("GRU", 3, {3, 1, 4}, 260, {}, false)},
        {"running totals", "scan",
         with_list("CumSum", {5, 1501}, 1, 1, {number("reverse", 1), number("exclusive", 1)})},
        {"long running totals of int64", "scan", with_list("CumSum", {9001, 2}, 0, 1, {}, Int64)},
        {"the best of short rows", "sort", with_list("TopK", {70, 11}, 3, 2)},
        {"the best of a long row, with ties", "sort", with_list("TopK", {2, 5003}, 21, 2, {}, Int32)},
        {"a whole sort", "sort", with_list("TopK", {1, 2100}, 2100, 2, {number("largest", 0)})},
        {"suppression of many boxes", "suppress", m.finish({m.op("NonMaxSuppression", boxes)})},
    };
}

}  // namespace

std::vector<KernelCase> cooperative_cases() {
    std::vector<KernelCase> all;
    for (const auto family : {rows, products, attentions, sequences}) {
        for (KernelCase& each : family()) all.push_back(std::move(each));
    }
    return all;
}

}  // namespace tp::toolkit
