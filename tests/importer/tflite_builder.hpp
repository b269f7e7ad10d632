#pragma once

#include <tflite_generated.h>

#include <string>

#include "runtime/model/array.hpp"

// Writes small TFLite files.
namespace tp::test {

inline std::string packed(const fb::ModelT& model) {
    flatbuffers::FlatBufferBuilder builder;
    fb::FinishModelBuffer(builder, fb::Model::Pack(builder, &model));
    return {reinterpret_cast<const char*>(builder.GetBufferPointer()), builder.GetSize()};
}

/// Adds a subgraph to a model. A tensor is known by its number.
class TfliteGraph {
public:
    using Code = fb::BuiltinOperator;
    using Type = fb::TensorType;
    using Numbers = std::vector<int32_t>;

    explicit TfliteGraph(fb::ModelT& edited) : model(edited), graph(*model.subgraphs.emplace_back(new fb::SubGraphT)) {
        if (model.buffers.empty()) model.buffers.emplace_back(new fb::BufferT);
    }

    fb::ModelT& model;
    fb::SubGraphT& graph;

    fb::TensorT& operator[](int32_t index) const { return *graph.tensors[index]; }

    int32_t tensor(const Numbers& shape, Type type = Type::FLOAT32) {
        fb::TensorT& added = *graph.tensors.emplace_back(new fb::TensorT);
        added.shape = shape;
        added.type = type;
        added.name = "t" + std::to_string(graph.tensors.size() - 1);
        return static_cast<int32_t>(graph.tensors.size() - 1);
    }

    int32_t input(const Numbers& shape, Type type = Type::FLOAT32) {
        return graph.inputs.emplace_back(tensor(shape, type));
    }
    int32_t output(int32_t index) { return graph.outputs.emplace_back(index); }

    int32_t variable(const Numbers& shape) {
        const int32_t index = tensor(shape);
        (*this)[index].is_variable = true;
        return index;
    }

    /// `values` are repeated to fill the shape.
    int32_t constant(const Numbers& shape, const std::vector<double>& values, Type type = Type::FLOAT32) {
        using enum ElementType;
        std::vector<double> all(element_count({shape.begin(), shape.end()}));
        for (size_t i = 0; i < all.size(); ++i) all[i] = values[i % values.size()];
        const ElementType element = type == Type::INT32     ? Int32
                                    : type == Type::INT8    ? Int8
                                    : type == Type::FLOAT16 ? Float16
                                                            : Float32;
        const Bytes bytes = Array::from_doubles(element, {std::ssize(all)}, all).bytes;
        const auto* first = reinterpret_cast<const uint8_t*>(bytes.data());
        model.buffers.emplace_back(new fb::BufferT)->data.assign(first, first + bytes.size());
        const int32_t index = tensor(shape, type);
        (*this)[index].buffer = model.buffers.size() - 1;
        return index;
    }

    int32_t list(const std::vector<double>& values) {
        return constant({static_cast<int32_t>(values.size())}, values, Type::INT32);
    }

    int32_t quantised(int32_t index, const std::vector<float>& scales, int64_t zero = 0) {
        (*this)[index].quantization = std::make_unique<fb::QuantizationParametersT>();
        (*this)[index].quantization->scale = scales;
        (*this)[index].quantization->zero_point.assign(scales.size(), zero);
        return index;
    }

    /// Returns the first output.
    int32_t op(Code code, const Numbers& inputs, const Numbers& outputs) {
        model.operator_codes.emplace_back(new fb::OperatorCodeT)->builtin_code = code;
        fb::OperatorT& added = *graph.operators.emplace_back(new fb::OperatorT);
        added.opcode_index = model.operator_codes.size() - 1;
        added.inputs = inputs;
        added.outputs = outputs;
        return outputs.empty() ? -1 : outputs[0];
    }

    template <typename Options>
    int32_t op(Code code, const Numbers& inputs, const Numbers& outputs, Options options) {
        const int32_t result = op(code, inputs, outputs);
        graph.operators.back()->builtin_options.Set(std::move(options));
        return result;
    }

    int32_t custom(const std::string& name, const Numbers& inputs, const Numbers& outputs,
                   const std::vector<uint8_t>& options = {}) {
        const int32_t result = op(Code::CUSTOM, inputs, outputs);
        model.operator_codes.back()->custom_code = name;
        graph.operators.back()->custom_options = options;
        return result;
    }
};

}  // namespace tp::test
