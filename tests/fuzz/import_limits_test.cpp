// Small files that would expand to a great size must be refused, and models that really are large must still import.
#include "editor/importer/importer.hpp"
#include "runtime/model/validate.hpp"
#include "tests/ops/control_models.hpp"

namespace tp::test {
namespace {

const std::string kOpsets = "opset_import { version: 21 } opset_import { domain: 'own' version: 1 } ";
const std::string kRelu = kX + node("Relu", {"x"}, "y") + output("y");

onnx::ModelProto parsed(const std::string& graph, const std::string& functions = "") {
    onnx::ModelProto proto;
    REQUIRE(proto.ParseFromString(onnx_model(graph, kOpsets + functions)));
    return proto;
}

Model imported(const std::string& file, const std::filesystem::path& path = "model.onnx") {
    return importer::finish_import(importer::decode_source(Bytes::copy_of(file.data(), file.size()), path));
}

void refused(const char* text, const onnx::ModelProto& proto, const std::filesystem::path& path = "model.onnx") {
    check_refused(Fault::Unsupported, text, [&] { imported(proto.SerializeAsString(), path); });
}

/// Repeats the graph's first node, each copy with an output of its own.
void repeat_node(onnx::GraphProto& graph, int copies) {
    for (int i = 0; i < copies; ++i) {
        onnx::NodeProto& copy = *graph.add_node() = graph.node(0);
        copy.set_output(0, std::to_string(i));
    }
}

TEST_CASE("a file's records are counted before any is made") {
    // An empty entry of 'metadata_props', which is field 14.
    std::string file = onnx_model(kRelu);
    for (size_t i = 0; i < kMaxFileRecords; ++i) file.append({14 << 3 | 2, 0});
    check_refused(Fault::Unsupported, "limit of 4194304 nodes", [&] { imported(file); });
}

TEST_CASE("subgraphs that nest too deeply are refused by that limit, not as damage") {
    for (const int depth : {kMaxGraphDepth + 1, 500}) {
        onnx::ModelProto proto = parsed(kRelu);
        onnx::GraphProto* graph = proto.mutable_graph();
        for (int i = 0; i < depth; ++i) {
            onnx::NodeProto& branch = *graph->add_node();
            branch.set_op_type("If");
            graph = branch.add_attribute()->mutable_g();
        }
        refused("nest past the limit", proto);
    }
}

TEST_CASE("external data may be shared, but not without bound") {
    const Scratch scratch;
    scratch.write("w.bin", std::string(size_t{1} << 20, 1));
    const auto sharing = [&](int tensors) {
        std::string graph = output("0");
        for (int i = 0; i < tensors; ++i) {
            // Each initializer names the same file by a different path.
            graph += fmt::format(
                "initializer {{ name: '{0}' data_type: 2 dims: 1048576 data_location: EXTERNAL "
                "external_data {{ key: 'location' value: '{0}/../w.bin' }} }} ",
                i);
        }
        return parsed(graph);
    };
    CHECK(imported(sharing(3).SerializeAsString(), scratch / "model.onnx").blob.size() == 3 << 20);
    refused("its external data would make the model expand past the limit", sharing(300), scratch / "model.onnx");
}

TEST_CASE("functions are charged for their size in memory") {
    onnx::ModelProto proto =
        parsed(node("F", {"x"}, "y", "domain: 'own'") + kX + output("y"),
               "functions { domain: 'own' name: 'F' input: 'a' output: 'b' " + node("Relu", {"a"}, "b") + " }");
    for (int i = 0; i < 10000; ++i) proto.mutable_functions(0)->mutable_node(0)->add_attribute();
    repeat_node(*proto.mutable_graph(), 1000);
    refused("its functions would make the model expand past the limit", proto);
}

TEST_CASE("the names that tensor attributes are given are charged") {
    onnx::ModelProto proto = parsed(kRelu + node("Constant", {}, std::string(size_t{1} << 20, 'n')));
    onnx::AttributeProto& list = *proto.mutable_graph()->mutable_node(1)->add_attribute();
    for (int i = 0; i < 1000; ++i) {
        onnx::TensorProto& empty = *list.add_tensors();
        empty.set_data_type(onnx::TensorProto::FLOAT);
        empty.add_dims(0);
    }
    refused("tensor attributes would make the model expand past the limit", proto);
}

TEST_CASE("scales that many tensors share are charged for each" * doctest::test_suite("slow")) {
    onnx::ModelProto proto = parsed(node("QuantizeLinear", {"x", "s"}, "y") + value("input", "x", "1 65536") +
                                    "initializer { name: 's' data_type: 1 dims: 65536 } " + output("y"));
    proto.mutable_graph()->mutable_initializer(0)->mutable_float_data()->Resize(65536, 1);
    repeat_node(*proto.mutable_graph(), 2000);
    refused("its scales and zero points would make the model expand past the limit", proto);
}

TEST_CASE("an import that would give an invalid asset is refused") {
    // The branch that is never lowered implies that the output is quantised.
    const std::string branches = subgraph("then_branch", node("DequantizeLinear", {"y", "s", "z"}, "a") + output("a")) +
                                 subgraph("else_branch", node("Neg", {"y"}, "b") + output("b"));
    const std::string graph = kRelu + node("If", {"never"}, "c", branches) +
                              "initializer { name: 'never' data_type: 9 int32_data: 0 } "
                              "initializer { name: 's' data_type: 1 float_data: 1 } "
                              "initializer { name: 'z' data_type: 3 int32_data: 0 } ";
    check_refused(Fault::BadModel, "'y' is quantised, but of the type float32", [&] { imported(onnx_model(graph)); });
}

TEST_CASE("a graph of 100,000 convolutions imports" * doctest::test_suite("slow")) {
    constexpr int kNodes = 100000;
    onnx::ModelProto proto = parsed(value("input", "0", "1 1 4 4") + output(std::to_string(kNodes)) +
                                    "initializer { name: 'w' data_type: 1 dims: [1, 1, 1, 1] float_data: 2 } "
                                    "initializer { name: 'b' data_type: 1 dims: 1 float_data: 3 } ");
    for (int i = 0; i < kNodes; ++i) {
        onnx::NodeProto& conv = *proto.mutable_graph()->add_node();
        conv.set_op_type("Conv");
        for (const std::string& input : {std::to_string(i), std::string("w"), std::string("b")}) conv.add_input(input);
        conv.add_output(std::to_string(i + 1));
    }
    const Model model = imported(proto.SerializeAsString());
    CHECK(fixed_shape(model.tensors[model.main().outputs[0]]) == Shape{1, 1, 4, 4});
}

}  // namespace
}  // namespace tp::test
