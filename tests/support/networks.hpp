#pragma once

#include "tests/support/model_builder.hpp"

// Small networks that tests of several layers share.
namespace tp::test {

/// Adds a square convolution with a bias, padded so that the height and width stay the same.
inline TensorIndex same_conv(ModelBuilder& m, TensorIndex x, int64_t from, int64_t to, int64_t kernel = 3,
                             int64_t groups = 1) {
    return m.op("Conv", {x, m.random({to, from / groups, kernel, kernel}), m.random({to})},
                {{"pads", Shape(4, kernel / 2)}, {"group", groups}});
}

/// Returns a model with one input, "x", and one output, "y". `build` makes the output from the input.
template <typename Build>
Model x_to_y(const Shape& shape, Build build, ElementType type = ElementType::Float32) {
    ModelBuilder m;
    const TensorIndex y = build(m, m.input("x", shape, type));
    Model model = m.finish({y});
    model.tensors[y].name = "y";
    return model;
}

/// Returns a network with three channels in and out. It has a branch, a residual, foldable constants, a reduction and
/// the usual kinds of convolution.
inline Model image_network(const Shape& shape) {
    return x_to_y(shape, [](ModelBuilder& m, TensorIndex x) {
        const TensorIndex stem = m.op("Relu", {same_conv(m, x, 3, 8)});
        const TensorIndex deep = m.op("Tanh", {same_conv(m, stem, 8, 8, 3, 8)});
        const TensorIndex sum = m.op("Add", {same_conv(m, deep, 8, 8, 1), stem});
        const TensorIndex gate = m.op("Mul", {m.op("GlobalAveragePool", {sum}), m.op("Exp", {m.random({8, 1, 1})})});
        return same_conv(m, m.op("Mul", {sum, gate}), 8, 3, 1);
    });
}

/// Returns a two-layer perceptron from [rows, 16] to [rows, 4].
inline Model perceptron(int64_t rows, int64_t hidden = 32) {
    return x_to_y({rows, 16}, [&](ModelBuilder& m, TensorIndex x) {
        const TensorIndex layer = m.op("Relu", {m.op("Gemm", {x, m.random({16, hidden}), m.random({hidden})})});
        return m.op("MatMul", {layer, m.random({hidden, 4})});
    });
}

/// Returns a model of y = x * factor.
inline Model scaler(const Shape& shape, double factor) {
    return x_to_y(shape, [&](ModelBuilder& m, TensorIndex x) { return m.op("Mul", {x, m.scalar(factor)}); });
}

}  // namespace tp::test
