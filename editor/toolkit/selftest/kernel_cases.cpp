#include "editor/toolkit/selftest/kernel_cases.hpp"

#include "editor/importer/edits/precision.hpp"

namespace tp::toolkit {
namespace {

using Attributes = std::vector<Attribute>;

Attribute pads(const Shape& values) {
    return {"pads", values};
}
Attribute strides(const Shape& values) {
    return {"strides", values};
}
Attribute dilations(const Shape& values) {
    return {"dilations", values};
}
Attribute number(const char* name, int64_t value) {
    return {name, value};
}

/// Returns a model of a convolution with a bias and an activation.
Model conv(const Shape& input, const Shape& weights, const Attributes& attributes = {}) {
    return x_to_y(input, [&](ModelBuilder& m, TensorIndex x) {
        return m.op("LeakyRelu", {m.op("Conv", {x, m.random(weights), m.random({weights[0]})}, attributes)});
    });
}

/// Returns a model of one operator whose second operand is a constant.
Model with_weights(const char* type, const Shape& input, const Shape& weights, const Attributes& attributes = {}) {
    return x_to_y(input, [&](ModelBuilder& m, TensorIndex x) {
        return m.op(type, {x, m.random(weights)}, attributes);
    });
}

/// Returns a model of one operator whose two operands are both inputs.
Model of_two(const char* type, const Shape& a, const Shape& b, const Attributes& attributes = {}) {
    ModelBuilder m;
    return m.finish({m.op(type, {m.input("a", a), m.input("b", b)}, attributes)});
}

/// Returns a model of one operator with one input. Its further operands are the constant `lists` of integers.
Model of_one(const char* type, const Shape& input, const std::vector<Shape>& lists = {},
             const Attributes& attributes = {}, ElementType element = ElementType::Float32) {
    const auto build = [&](ModelBuilder& m, TensorIndex x) {
        ModelBuilder::Tensors operands{x};
        for (const Shape& list : lists) operands.push_back(m.ints(list));
        return m.op(type, operands, attributes);
    };
    return x_to_y(input, build, element);
}

/// Puts `middle` between two convolutions, so that its input and its result both have packed, padded channels.
template <typename Middle>
Model between_layers(int64_t channels_after, Middle middle) {
    return x_to_y({2, 3, 6, 5}, [&](ModelBuilder& m, TensorIndex x) {
        return same_conv(m, middle(m, same_conv(m, x, 3, 6, 1)), channels_after, 2, 1);
    });
}

std::vector<KernelCase> products() {
    const Attribute same = pads({1, 1, 1, 1});
    return {
        {"dense", "conv", conv({1, 8, 9, 11}, {8, 8, 3, 3}, {same})},
        {"odd channels, a batch", "conv", conv({2, 5, 7, 6}, {7, 5, 3, 3}, {same})},
        {"one channel", "conv", conv({1, 1, 9, 13}, {5, 1, 5, 5})},
        {"strided, uneven pads", "conv", conv({1, 3, 12, 15}, {6, 3, 3, 2}, {strides({2, 3}), pads({0, 2, 1, 0})})},
        {"dilated", "conv", conv({1, 4, 10, 10}, {4, 4, 3, 3}, {dilations({2, 3}), pads({2, 3, 2, 3})})},
        {"kernel wider than the image", "conv", conv({1, 2, 2, 3}, {3, 2, 3, 9}, {pads({1, 4, 1, 4})})},
        {"grouped by vec4s", "conv", conv({1, 16, 6, 6}, {8, 8, 3, 3}, {number("group", 2), same})},
        {"grouped by threes", "", conv({2, 6, 5, 5}, {9, 2, 3, 3}, {number("group", 3)})},
        {"1D", "conv", conv({2, 5, 37}, {6, 5, 4}, {strides({2}), dilations({3}), pads({4, 1})})},
        {"3D", "conv", conv({1, 2, 4, 5, 6}, {3, 2, 2, 3, 2})},
        {"pointwise", "pointwise", conv({2, 7, 5, 5}, {10, 7, 1, 1})},
        {"1x1, strided and padded", "", conv({1, 8, 7, 7}, {4, 8, 1, 1}, {strides({2, 2}), same})},
        {"depthwise", "depthwise", conv({2, 7, 9, 10}, {7, 1, 3, 3}, {number("group", 7), same})},
        {"depthwise, strided and dilated", "depthwise",
         conv({1, 8, 15, 17}, {8, 1, 5, 3}, {number("group", 8), strides({2, 2}), dilations({1, 2}), same})},
        {"depthwise with a multiplier", "", conv({1, 3, 6, 6}, {6, 1, 3, 3}, {number("group", 3)})},
        {"weights that are an input", "conv", of_two("Conv", {1, 3, 6, 6}, {5, 3, 3, 3})},
        {"transposed", "transposed",
         with_weights("ConvTranspose", {2, 5, 5, 6}, {5, 7, 4, 4}, {strides({2, 2}), same})},
        {"transposed, with gaps", "",
         with_weights("ConvTranspose", {1, 4, 4, 5}, {4, 3, 2, 2}, {strides({3, 3}), {"output_padding", Shape{1, 2}}})},
        {"transposed, dilated and grouped", "",
         with_weights("ConvTranspose", {1, 8, 4, 4}, {8, 4, 3, 3}, {dilations({2, 2}), number("group", 2)})},
        {"transposed 1D", "", with_weights("ConvTranspose", {1, 3, 11}, {3, 5, 5}, {strides({2})})},
        {"matmul", "matmul", with_weights("MatMul", {13, 7}, {7, 9})},
        {"vector by matrix", "", with_weights("MatMul", {1, 301}, {301, 10})},
        {"matrix by vector", "", of_two("MatMul", {9, 33}, {33})},
        {"batches", "matmul", of_two("MatMul", {3, 5, 6}, {3, 6, 7})},
        {"broadcast batches", "matmul", of_two("MatMul", {2, 1, 9, 5}, {3, 5, 6})},
        {"both operands transposed", "matmul",
         of_two("Gemm", {6, 11}, {5, 6}, {number("transA", 1), number("transB", 1)})},
        {"wide and deep", "", conv({1, 64, 3, 32}, {16, 64, 3, 3}, {same})},
        {"a very long product", "", of_two("MatMul", {2, 300000}, {300000, 3})},
    };
}

std::vector<KernelCase> others() {
    using enum ElementType;
    const Attribute window{"kernel_shape", Shape{3, 3}};
    std::vector<KernelCase> cases{
        {"broadcasting", "map", of_two("Mul", {2, 1, 5, 3}, {7, 1, 3})},
        {"transpose", "raster", of_one("Transpose", {2, 3, 5, 7}, {}, {{"perm", Shape{2, 0, 3, 1}}})},
        {"transpose with large positions", "raster", of_one("Transpose", {32, 14400})},
        {"transpose of bytes", "raster", of_one("Transpose", {3, 5, 7}, {}, {}, Uint8)},
        {"backward slice of halves", "raster",
         of_one("Slice", {5, 9}, {{4, 7}, {0, 0}, {0, 1}, {-1, -3}}, {}, Float16)},
        {"tile of int64", "raster", of_one("Tile", {3, 2}, {{2, 3}}, {}, Int64)},
        {"concat", "raster", of_two("Concat", {2, 3, 5}, {2, 6, 5}, {number("axis", 1)})},
        {"reflection", "", of_one("Pad", {2, 5, 6}, {{0, 2, 3, 0, 1, 4}}, {{"mode", std::string("reflect")}})},
        {"depth to space", "raster", of_one("DepthToSpace", {1, 12, 3, 5}, {}, {number("blocksize", 2)})},
        {"no elements", "", of_one("Relu", {0, 3})},
        {"max pooling", "", of_one("MaxPool", {2, 5, 9, 8}, {}, {window, strides({2, 2}), pads({1, 1, 1, 1})})},
        {"average pooling", "", of_one("AveragePool", {1, 4, 7, 7}, {}, {window, pads({1, 0, 1, 2})})},
        {"softmax", "normalise", of_one("Softmax", {3, 37})},
        {"argmax", "reduce", of_one("ArgMax", {3, 5000}, {}, {number("axis", 1)})},
        {"a very long sum", "reduce", of_one("ReduceL1", {2, 1000003}, {{1}})},
        {"a very long strided maximum", "reduce", of_one("ReduceMax", {70001, 3}, {{0}})},
        {"a sum of integers", "reduce", of_one("ReduceSum", {3, 9001}, {{1}}, {}, Int64)},
        {"a minimum of bytes", "reduce", of_one("ReduceMin", {7, 9}, {{1}}, {}, Int8)},
        {"packed, reduced over channels", "normalise",
         between_layers(6, [](ModelBuilder& m, TensorIndex x) { return m.op("Softmax", {x}, {number("axis", 1)}); })},
        {"packed, normalised", "",
         between_layers(6,
                        [](ModelBuilder& m, TensorIndex x) {
                            return m.op("InstanceNormalization", {x, m.random({6}), m.random({6})});
                        }),
         2e-5, " normalise "},
        {"packed, joined inside a vec4", "",
         between_layers(12,
                        [](ModelBuilder& m, TensorIndex x) {
                            return m.op("Concat", {x, m.op("Abs", {x})}, {number("axis", 1)});
                        })},
        {"packed, sliced inside a vec4", "",
         between_layers(5,
                        [](ModelBuilder& m, TensorIndex x) {
                            return m.op("Slice", {x, m.ints({1}), m.ints({6}), m.ints({1})});
                        })},
        {"packed, with padding that would divide by zero", "",
         between_layers(6,
                        [](ModelBuilder& m, TensorIndex x) {
                            return m.op("Div", {m.op("Mul", {x, x}), m.op("Abs", {x})});
                        })},
        {"packed, resized", "",
         between_layers(
             6,
             [](ModelBuilder& m, TensorIndex x) {
                 return m.op("Resize", {x, m.omitted(), m.reals({1, 1, 2, 1.5})}, {{"mode", std::string("linear")}});
             })},
    };
    for (const Shape& axes : std::vector<Shape>{{0}, {1}, {2}, {3}, {0, 2}, {1, 3}, {0, 1, 2, 3}}) {
        cases.push_back({"mean over " + to_string(axes), "reduce", of_one("ReduceMean", {3, 5, 6, 7}, {axes})});
    }
    return cases;
}

std::vector<KernelCase> low_precision() {
    using enum Shrinking::Precision;
    const auto shrunk = [](const Model& model, Shrinking::Precision precision) {
        return importer::reduce_precision(model, {precision}, {}, {}).model;
    };
    const auto of_halves = [](const char* type, const Shape& input, const Shape& weights) {
        const auto build = [&](ModelBuilder& m, TensorIndex x) {
            return m.op(type, {x, m.random(weights, ElementType::Float16)});
        };
        return x_to_y(input, build, ElementType::Float16);
    };
    // This is the tolerance of float16 in ONNX's suite.
    constexpr double kHalves = 4e-3;
    ModelBuilder m;
    const TensorIndex bytes = m.input("x", {1, 8, 7, 9}, ElementType::Uint8);
    return {
        {"convolution of halves", "conv", of_halves("Conv", {1, 8, 6, 7}, {8, 8, 3, 3}), kHalves},
        {"matmul of halves", "", of_halves("MatMul", {9, 24}, {24, 10}), kHalves},
        {"convolution of bytes", "",
         m.finish({m.op("ConvInteger", {bytes, m.random({8, 8, 3, 3}, ElementType::Int8)})})},
        {"int8 weights", "", shrunk(with_weights("MatMul", {9, 64}, {64, 20}), Int8Weights)},
        {"int4 weights", "", shrunk(with_weights("MatMul", {9, 64}, {64, 20}), Int4Weights)},
    };
}

KernelCase suppression() {
    ModelBuilder m;
    const ModelBuilder::Tensors operands{m.input("boxes", {2, 70, 4}), m.input("scores", {2, 3, 70}), m.ints({9}),
                                         m.reals({0.3})};
    return {"non-maximum suppression", "suppress", m.finish({m.op("NonMaxSuppression", operands)})};
}

}  // namespace

const std::vector<KernelCase>& kernel_cases() {
    static const std::vector<KernelCase> cases = [] {
        std::vector<KernelCase> all = products();
        for (KernelCase& other : others()) all.push_back(std::move(other));
        for (KernelCase& other : low_precision()) all.push_back(std::move(other));
        all.push_back(suppression());
        for (KernelCase& other : cooperative_cases()) all.push_back(std::move(other));
        return all;
    }();
    return cases;
}

std::vector<KernelCase> realistic_cases() {
    const Attribute same = pads({1, 1, 1, 1});
    return {
        {"dense", "conv", conv({1, 64, 112, 112}, {64, 64, 3, 3}, {same})},
        {"a stem", "conv", conv({1, 3, 224, 224}, {32, 3, 7, 7}, {strides({2, 2}), pads({3, 3, 3, 3})})},
        {"deep and small", "conv", conv({1, 512, 7, 7}, {256, 512, 3, 3}, {same})},
        {"pointwise", "pointwise", conv({2, 144, 56, 56}, {24, 144, 1, 1})},
        {"depthwise", "depthwise", conv({1, 96, 112, 112}, {96, 1, 3, 3}, {number("group", 96), same})},
        {"transposed", "transposed",
         with_weights("ConvTranspose", {1, 32, 90, 160}, {32, 12, 4, 4}, {strides({2, 2}), same})},
        {"matmul", "matmul", of_two("MatMul", {509, 515}, {515, 511})},
        {"attention", "matmul", of_two("MatMul", {12, 197, 64}, {12, 64, 197})},
    };
}

}  // namespace tp::toolkit
