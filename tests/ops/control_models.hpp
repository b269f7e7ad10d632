// Models with subgraphs, in protobuf's text format.
#pragma once

#include "editor/importer/importer.hpp"
#include "tests/importer/onnx_text.hpp"

namespace tp::test {

inline Model read_text(const std::string& graph, const std::string& functions = "",
                       const importer::ImportOptions& options = {}) {
    const std::string opsets = "opset_import { version: 17 } opset_import { domain: 'own' version: 1 } ";
    return importer::read_source(Scratch().write("model.onnx", onnx_model(graph, opsets + functions)), options);
}

inline std::string subgraph(const std::string& name, const std::string& graph) {
    return fmt::format("attribute {{ name: '{}' type: GRAPH g {{ {} }} }} ", name, graph);
}

inline std::string input(const std::string& name) {
    return "input { name: '" + name + "' } ";
}

/// Returns an If that gives -x when the condition holds, and otherwise the tensor "no" of the nodes `otherwise`.
inline std::string branch(const std::string& otherwise) {
    return node("If", {"condition"}, "y",
                subgraph("then_branch", node("Neg", {"x"}, "yes") + output("yes")) +
                    subgraph("else_branch", otherwise + output("no"))) +
           output("y");
}

/// Returns a Loop whose output is `result`. Its `body` computes "next" from the carried "value". Names end in `tag`, so
/// that loops can nest.
inline std::string loop(const std::vector<std::string>& inputs, const std::string& result, const std::string& body,
                        const std::string& tag = "", const std::string& condition = "go") {
    return node("Loop", inputs, result,
                subgraph("body", input("i" + tag) + input("go" + tag) + input("value" + tag) + body +
                                     output(condition + tag) + output("next" + tag)));
}

inline Array scalar(ElementType type, int64_t number) {
    return Array::from_integers(type, {}, {number});
}

inline const std::string kX = value("input", "x", "2");
inline const std::string kTrips = value("input", "n", "", ElementType::Int64);

inline const std::string kSameShape = node("Abs", {"x"}, "no");
inline const std::string kOtherShape = node("ReduceMax", {"x"}, "no");

}  // namespace tp::test
