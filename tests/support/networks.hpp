#pragma once

#include "editor/toolkit/selftest/model_builder.hpp"

// The model builder, and small networks that tests of several layers share.
namespace tp::test {

using toolkit::evaluate;
using toolkit::floats;
using toolkit::int64s;
using toolkit::ModelBuilder;
using toolkit::random_array;
using toolkit::random_inputs;
using toolkit::same_conv;
using toolkit::x_to_y;

/// Gives names to an input's dimensions, in order. An empty name leaves a dimension as it is.
inline Model with_symbols(Model model, size_t input, const std::vector<std::string>& symbols) {
    std::vector<Dimension>& shape = model.tensors[model.main().inputs[input]].shape.value();
    for (size_t axis = 0; axis < symbols.size(); ++axis) {
        if (!symbols[axis].empty()) shape[axis] = {Dimension::kFree, symbols[axis]};
    }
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

/// Returns a perceptron whose hidden layer is too wide for both layers to share a pass.
inline Model two_pass_perceptron() {
    return perceptron(4, 132);
}

/// Returns a model of y = x * factor.
inline Model scaler(const Shape& shape, double factor) {
    return x_to_y(shape, [&](ModelBuilder& m, TensorIndex x) { return m.op("Mul", {x, m.scalar(factor)}); });
}

}  // namespace tp::test
