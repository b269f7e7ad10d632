#pragma once

#include "tests/support/networks.hpp"

// Models for the tests of the graph and of failed runs.
namespace tp::test {

/// Halves a picture three times and doubles it again, so its sides must be multiples of 8. Add_2 is where that shows.
inline Model pyramid() {
    const Model model = x_to_y({1, 3, 16, 16}, [](ModelBuilder& m, TensorIndex x) {
        const auto small = m.op("MaxPool", {x}, {{"kernel_shape", Shape{8, 8}}, {"strides", Shape{8, 8}}});
        return m.op("Relu", {m.op("Add", {x, m.op("Resize", {small, m.omitted(), m.reals({1, 1, 8, 8})})})});
    });
    return with_symbols(model, 0, {"", "", "height", "width"});
}

/// A stem, residual blocks of five operators each, and a head. With `scoped`, the names are those that PyTorch gives.
inline Model residual_network(int blocks, bool scoped) {
    Model model = x_to_y({1, 4, 8, 8}, [&](ModelBuilder& m, TensorIndex x) {
        x = m.op("Tanh", {x});
        for (int i = 0; i < blocks; ++i) {
            const auto inner = m.op("Relu", {same_conv(m, x, 4, 4, 1)});
            x = m.op("Sigmoid", {m.op("Add", {same_conv(m, inner, 4, 4, 1), x})});
        }
        return m.op("Identity", {m.op("Slice", {m.op("Identity", {x}), m.ints({1}), m.ints({3}), m.ints({1})})});
    });
    for (int i = 0; scoped && i < 5 * blocks; ++i) {
        std::string& name = model.graphs[0].operators[1 + i].name;
        name.insert(0, "/body/layers." + std::to_string(i / 5) + "/");
    }
    return model;
}

}  // namespace tp::test
