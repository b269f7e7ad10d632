#pragma once

#include <random>
#include <string>
#include <vector>

#include "runtime/ir/evaluation/evaluator.hpp"
#include "runtime/model/validate.hpp"
#include "runtime/ops/lower.hpp"

// Models built in code, and their results on the CPU.
//
//     ModelBuilder m;
//     const auto x = m.input("x", {1, 3, 8, 8});
//     const auto y = m.op("Conv", {x, m.random({4, 3, 3, 3})}, {{"pads", Shape{1, 1, 1, 1}}});
//     const Model model = m.finish({m.op("Relu", {y})});
//     const std::vector<Array> expected = evaluate(model, {random_array({1, 3, 8, 8})});
namespace tp::toolkit {

inline Array floats(Shape shape, const std::vector<double>& values) {
    return Array::from_doubles(ElementType::Float32, std::move(shape), values);
}

inline Array int64s(const std::vector<int64_t>& values) {
    return Array::from_integers(ElementType::Int64, {std::ssize(values)}, values);
}

/// Returns random values that are the same on every system. Floats are uniform in [-1, 1), and integers in [-100, 100)
/// before they wrap.
inline Array random_array(Shape shape, uint32_t seed = 1, ElementType type = ElementType::Float32) {
    std::mt19937 random(seed);
    std::vector<double> values(element_count(shape));
    for (double& value : values) {
        const double unit = static_cast<double>(random()) * 0x1p-31 - 1;
        value = is_float(type) ? unit : type == ElementType::Bool ? double(unit < 0) : unit * 100;
    }
    return Array::from_doubles(type, std::move(shape), values);
}

class ModelBuilder {
public:
    using Tensors = std::vector<TensorIndex>;

    explicit ModelBuilder(int64_t opset = 21) : opset_(opset) { model_.graphs.emplace_back(); }

    /// Adds an input. An extent of -1 is free.
    TensorIndex input(const std::string& name, const Shape& shape, ElementType type = ElementType::Float32) {
        model_.graphs[0].inputs.push_back(add({name, TensorKind::Input, type, dimensions(shape)}));
        return model_.graphs[0].inputs.back();
    }

    TensorIndex constant(const Array& values) {
        Tensor tensor{fresh_name(), TensorKind::Initializer, values.type, dimensions(values.shape)};
        blob_.resize(round_up(std::ssize(blob_), 64));
        tensor.offset = blob_.size();
        tensor.size = values.bytes.size();
        blob_.insert(blob_.end(), values.bytes.span().begin(), values.bytes.span().end());
        return add(std::move(tensor));
    }

    TensorIndex ints(const std::vector<int64_t>& values) { return constant(int64s(values)); }
    TensorIndex reals(const std::vector<double>& values) { return constant(floats({std::ssize(values)}, values)); }
    TensorIndex scalar(double value) { return constant(floats({}, {value})); }

    /// Adds a constant from random_array(), with different values at each call.
    TensorIndex random(const Shape& shape, ElementType type = ElementType::Float32) {
        return constant(random_array(shape, 1000 + model_.tensors.size(), type));
    }

    /// Adds a tensor that stands for an omitted optional input.
    TensorIndex omitted() { return add({"", TensorKind::Empty}); }

    /// Adds an operator, and returns its outputs. The node is named after its type and position, as in "Relu_2".
    Tensors op(const std::string& type, Tensors inputs, std::vector<Attribute> attributes, size_t output_count) {
        std::vector<Operator>& operators = model_.graphs[0].operators;
        Tensors outputs;
        while (outputs.size() < output_count) outputs.push_back(add({fresh_name()}));
        operators.push_back({type + "_" + std::to_string(operators.size()), type, "", opset_, std::move(inputs),
                             outputs, std::move(attributes)});
        return outputs;
    }

    TensorIndex op(const std::string& type, Tensors inputs, std::vector<Attribute> attributes = {}) {
        return op(type, std::move(inputs), std::move(attributes), 1)[0];
    }

    /// Returns the model so far, after validating it.
    Model finish(const Tensors& outputs) const {
        Model model = model_;
        model.graphs[0].outputs = outputs;
        for (const TensorIndex index : outputs) {
            if (model.tensors[index].kind == TensorKind::Intermediate) model.tensors[index].kind = TensorKind::Output;
        }
        model.blob = Bytes(blob_);
        validate(model);
        return model;
    }

private:
    static std::vector<Dimension> dimensions(const Shape& shape) {
        std::vector<Dimension> result;
        for (const int64_t extent : shape) result.push_back({extent});
        return result;
    }

    std::string fresh_name() const { return "t" + std::to_string(model_.tensors.size()); }

    TensorIndex add(Tensor tensor) {
        model_.tensors.push_back(std::move(tensor));
        return static_cast<TensorIndex>(model_.tensors.size() - 1);
    }

    int64_t opset_;
    Model model_;
    std::vector<std::byte> blob_;
};

/// Adds a square convolution with a bias, padded so that the height and width stay the same.
inline TensorIndex same_conv(ModelBuilder& m, TensorIndex x, int64_t from, int64_t to, int64_t kernel = 3,
                             int64_t groups = 1) {
    return m.op("Conv", {x, m.random({to, from / groups, kernel, kernel}), m.random({to})},
                {{"pads", Shape(4, kernel / 2)}, {"group", groups}});
}

/// Returns a model with one input, "x", and one output, "y". `build` makes the output from the input.
template <typename Build>
Model x_to_y(const Shape& shape, const Build& build, ElementType type = ElementType::Float32) {
    ModelBuilder m;
    const TensorIndex y = build(m, m.input("x", shape, type));
    Model model = m.finish({y});
    model.tensors[y].name = "y";
    return model;
}

/// Makes random inputs for a model whose inputs have fixed shapes.
inline std::vector<Array> random_inputs(const Model& model) {
    std::vector<Array> inputs;
    for (const TensorIndex input : model.main().inputs) {
        inputs.push_back(random_array(fixed_shape(model.tensors[input]).value(), input + 1, model.tensors[input].type));
    }
    return inputs;
}

/// Computes the model's outputs with the CPU evaluator.
inline std::vector<Array> evaluate(const Model& model, const std::vector<Array>& inputs) {
    std::vector<ops::InputSpec> specs;
    specs.reserve(inputs.size());
    for (const Array& input : inputs) specs.push_back({input.shape, input});
    const ir::Program program = ops::lower(model, specs, ops::Decisions::OnCpu);
    ir::Evaluator evaluator(program);
    std::vector<Array> outputs;
    outputs.reserve(program.outputs.size());
    for (const ir::ValueId id : program.outputs) outputs.push_back(evaluator.evaluate(id));
    return outputs;
}

}  // namespace tp::toolkit
