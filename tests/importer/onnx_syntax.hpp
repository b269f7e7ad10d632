#pragma once

#include <onnx/defs/parser.h>

#include "editor/importer/importer.hpp"
#include "runtime/asset/asset.hpp"
#include "tests/importer/onnx_text.hpp"
#include "tests/support/networks.hpp"

// Small ONNX files, written in ONNX's own text syntax.
namespace tp::test {

using Values = std::vector<double>;
using Texts = std::vector<std::string>;

/// `graph` starts with its inputs. `more` has further fields of the model, in protobuf's text format.
inline std::string onnx_file(const std::string& graph, const std::string& more = "") {
    const std::string text =
        R"(<ir_version: 8, opset_import: ["" : 18, "ai.onnx.ml" : 3, "com.microsoft" : 1, "game" : 1]> g )" + graph;
    onnx::ModelProto proto;
    const onnx::Common::Status status = onnx::OnnxParser::Parse(proto, text.c_str());
    REQUIRE_MESSAGE(status.IsOK(), status.ErrorMessage());
    return proto.SerializeAsString() + serialised<onnx::ModelProto>(more);
}

/// Imports a file, and gives the model that its asset holds.
inline Model imported(const std::string& file, const importer::ImportOptions& options = {},
                      const Scratch& folder = Scratch()) {
    return asset::decode(asset::encode(importer::import_source(folder.write("model", file), options)));
}

inline Texts names_of(const Model& model, const std::vector<TensorIndex>& tensors) {
    Texts names;
    for (const TensorIndex index : tensors) names.push_back(model.tensors[index].name);
    return names;
}

inline void check_values(const Array& actual, const Values& expected) {
    REQUIRE(actual.count() == std::ssize(expected));
    for (int64_t i = 0; i < actual.count(); ++i) CHECK(actual.real(i) == doctest::Approx(expected[i]).epsilon(1e-4));
}

}  // namespace tp::test
