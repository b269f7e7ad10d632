#pragma once

#include <doctest/doctest.h>

#include "runtime/model/error.hpp"
#include "tests/support/networks.hpp"

namespace tp::test {

/// Stands for an omitted input.
inline const Array kOmitted{ElementType::Undefined};

/// A model of one operator, whose first input is the model's and whose others are constants.
struct Single {
    int64_t opset;
    std::string type;
    std::vector<Array> inputs;
    std::vector<Attribute> attributes;
    size_t outputs = 1;

    Model model() const {
        ModelBuilder m(opset);
        ModelBuilder::Tensors tensors{m.input("x", inputs[0].shape, inputs[0].type)};
        for (size_t i = 1; i < inputs.size(); ++i) {
            tensors.push_back(inputs[i].type == kOmitted.type ? m.omitted() : m.constant(inputs[i]));
        }
        return m.finish(m.op(type, tensors, attributes, outputs));
    }

    /// Returns the same operator with every input supplied at run time.
    Model open_model() const {
        ModelBuilder m(opset);
        ModelBuilder::Tensors tensors;
        for (const Array& x : inputs) tensors.push_back(m.input(std::to_string(tensors.size()), x.shape, x.type));
        return m.finish(m.op(type, tensors, attributes, outputs));
    }

    Array result(size_t output = 0) const { return evaluate(model(), {inputs[0]})[output]; }
    std::vector<double> values(size_t output = 0) const { return result(output).reals(); }
    ir::Program program() const { return ops::lower(model(), {{inputs[0].shape}}); }
};

using Values = std::vector<double>;

inline Array row(const Values& values) {
    return floats({std::ssize(values)}, values);
}

/// Returns the message of the Error that `action` throws, or an empty string.
template <typename Action>
std::string refusal(Action action) {
    try {
        action();
    } catch (const Error& error) {
        return error.what();
    }
    return "";
}

inline void check_mentions(const std::string& text, const std::string& part) {
    CHECK_MESSAGE(text.find(part) != std::string::npos, "'", part, "' is not in: ", text);
}

}  // namespace tp::test
