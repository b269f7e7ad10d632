#pragma once

#include <google/protobuf/text_format.h>
#include <onnx/onnx_pb.h>

#include <sstream>

#include "runtime/model/element_type.hpp"
#include "tests/support/scratch.hpp"

// Small ONNX files, written in protobuf's text format.
namespace tp::test {

template <typename Message>
std::string serialised(const std::string& text) {
    Message message;
    REQUIRE(google::protobuf::TextFormat::ParseFromString(text, &message));
    return message.SerializeAsString();
}

inline std::string onnx_model(const std::string& graph, const std::string& opsets = "opset_import { version: 17 }") {
    return serialised<onnx::ModelProto>("ir_version: 8 " + opsets + " graph { " + graph + " }");
}

inline std::string onnx_tensor(const std::string& fields) {
    return serialised<onnx::TensorProto>(fields);
}

/// Declares a tensor. `field` is input, output or value_info, and `dimensions` is a list such as "batch 3 224".
inline std::string value(const char* field, const std::string& name, const std::string& dimensions,
                         ElementType type = ElementType::Float32) {
    std::istringstream words(dimensions);
    std::string shape;
    for (std::string word; words >> word;) {
        const bool number = word.find_first_not_of("-0123456789") == std::string::npos;
        shape += number ? "dim { dim_value: " + word + " } " : "dim { dim_param: '" + word + "' } ";
    }
    return fmt::format("{} {{ name: '{}' type {{ tensor_type {{ elem_type: {} shape {{ {} }} }} }} }} ", field, name,
                       static_cast<int>(type), shape);
}

/// An output of undeclared type.
inline std::string output(const std::string& name) {
    return "output { name: '" + name + "' } ";
}

inline std::string node(const std::string& type, const std::vector<std::string>& inputs, const std::string& result,
                        const std::string& more = "") {
    std::string text = "node { op_type: '" + type + "' output: '" + result + "' " + more;
    for (const std::string& input : inputs) text += " input: '" + input + "'";
    return text + " } ";
}

}  // namespace tp::test
