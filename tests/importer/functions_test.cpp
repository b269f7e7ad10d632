// Defaults and overloads are encoded by hand, since an ONNX library before 1.14 or 1.16 has no names for them.
#include "editor/importer/importer.hpp"
#include "tests/importer/onnx_text.hpp"

using namespace tp;
using namespace tp::importer;
using namespace tp::test;

namespace {

std::string field(int number, const std::string& bytes) {
    google::protobuf::UnknownFieldSet fields;
    fields.AddLengthDelimited(number, bytes);
    std::string encoded;
    REQUIRE(fields.SerializeToString(&encoded));
    return encoded;
}

/// Encodes the model's field that defines a function own::F from a to b. `more` holds further encoded fields.
std::string function(const std::string& nodes, const std::string& more) {
    return field(25, serialised<onnx::FunctionProto>("domain: 'own' name: 'F' input: 'a' output: 'b' " + nodes) + more);
}

/// Imports a model that calls F, and returns the one operator that the call becomes.
Operator inlined(const std::string& functions, const std::string& attributes, const std::string& more) {
    const std::string call =
        serialised<onnx::NodeProto>("domain: 'own' op_type: 'F' input: 'x' output: 'y' " + attributes);
    // A second graph field is merged into the first.
    const std::string file = onnx_model(value("input", "x", "2") + output("y"),
                                        "opset_import { version: 17 } opset_import { domain: 'own' version: 1 }") +
                             field(7, field(1, call + more)) + functions;
    return read_source(Scratch().write("model.onnx", file)).main().operators.at(0);
}

}  // namespace

TEST_CASE("a function's default counts where the call gives no attribute") {
    const std::string leak =
        function(node("LeakyRelu", {"a"}, "b", "attribute { name: 'alpha' type: FLOAT ref_attr_name: 'slope' }"),
                 field(11, serialised<onnx::AttributeProto>("name: 'slope' type: FLOAT f: 0.5")));
    const auto alpha = [&](const std::string& given) {
        return std::get<float>(inlined(leak, given, "").attributes.at(0).value);
    };
    CHECK(alpha("") == 0.5F);
    CHECK(alpha("attribute { name: 'slope' type: FLOAT f: 0.25 }") == 0.25F);
}

TEST_CASE("a call gets the overload that it names") {
    const std::string functions = function(node("Relu", {"a"}, "b"), "") +
                                  function(node("Neg", {"a"}, "b"), field(13, "first")) +
                                  function(node("Abs", {"a"}, "b"), field(13, "second"));
    CHECK(inlined(functions, "", "").type == "Relu");
    CHECK(inlined(functions, "", field(8, "")).type == "Relu");
    CHECK(inlined(functions, "", field(8, "first")).type == "Neg");
    CHECK(inlined(functions, "", field(8, "second")).type == "Abs");
    CHECK(inlined(functions, "", field(8, "third")).type == "F");
}

TEST_CASE("a type attribute has the same text with any version of Protobuf") {
    const std::string type = "attribute { name: 'type' type: TYPE_PROTO tp { tensor_type { elem_type: 1 } } }";
    const Operator op = inlined(function(node("Typed", {"a"}, "b", type), ""), "", "");
    CHECK(std::get<std::string>(op.attributes.at(0).value) == "tensor_type { elem_type: 1 }");
}
