#include "editor/importer/onnx/class_labels.hpp"

#include <algorithm>
#include <map>
#include <memory>
#include <set>

#include "runtime/model/error.hpp"

namespace tp::importer {
namespace {

using onnx::AttributeProto;
using onnx::NodeProto;
using onnx::TensorProto;
using Names = std::shared_ptr<const std::vector<std::string>>;

struct Classes {
    enum class Role : uint8_t { Scores, WasMap, WasText };
    Names names;
    Role role = Role::Scores;
};

template <typename Texts>
Names share(const Texts& texts) {
    return std::make_shared<const std::vector<std::string>>(texts.begin(), texts.end());
}

AttributeProto* find_attribute(NodeProto& node, std::string_view name) {
    const auto found = std::ranges::find(*node.mutable_attribute(), name, &AttributeProto::name);
    return found == node.mutable_attribute()->end() ? nullptr : &*found;
}

/// Follows labels through the main graph, whose nodes converters write in order.
class Numbering {
public:
    explicit Numbering(onnx::GraphProto& graph) {
        // Only a table from which nothing but labels is picked may change.
        std::map<std::string, bool> is_table;
        for (const NodeProto& node : graph.node()) {
            const bool picks = node.op_type() == "ArrayFeatureExtractor" || node.op_type() == "Gather";
            for (int i = 0; i < node.input_size(); ++i)
                is_table.emplace(node.input(i), true).first->second &= picks && i == 0;
        }
        for (TensorProto& tensor : *graph.mutable_initializer()) {
            if (tensor.data_type() != TensorProto::STRING || !is_table[tensor.name()]) continue;
            classes[tensor.name()] = {share(tensor.string_data()), Classes::Role::WasText};
            for (int i = 0; i < tensor.string_data_size(); ++i) tensor.add_int64_data(i);
            tensor.clear_string_data();
            tensor.set_data_type(TensorProto::INT64);
        }
        for (NodeProto& node : *graph.mutable_node()) {
            if (node.input_size() == 0 || node.output_size() == 0) continue;
            if (node.domain() == "ai.onnx.ml") number_labels(node);
            follow(node);
        }
    }

    /// By the tensor's name.
    std::map<std::string, Classes> classes;

private:
    void number_labels(NodeProto& node) {
        const bool is_map = node.op_type() == "ZipMap";
        if (!is_map && !node.op_type().ends_with("Classifier")) return;
        const char* numbers_name =
            is_map || node.op_type().starts_with("Tree") ? "classlabels_int64s" : "classlabels_ints";
        AttributeProto* texts = find_attribute(node, "classlabels_strings");
        AttributeProto* numbers = find_attribute(node, numbers_name);
        const bool has_text = texts != nullptr && texts->strings_size() > 0;
        std::vector<std::string> names;
        if (has_text) names.assign(texts->strings().begin(), texts->strings().end());
        for (int i = 0; !has_text && numbers != nullptr && i < numbers->ints_size(); ++i)
            names.push_back(std::to_string(numbers->ints(i)));
        if (is_map) {
            classes[node.output(0)] = {share(names), Classes::Role::WasMap};
            node.clear_attribute();
            node.set_op_type("Identity");
            node.clear_domain();
            return;
        }
        if (node.output_size() > 1) classes[node.output(1)] = {share(names)};
        if (!has_text) return;
        classes[node.output(0)] = {share(names), Classes::Role::WasText};
        texts->clear_strings();
        texts->set_name(numbers_name);
        texts->set_type(AttributeProto::INTS);
        for (int64_t i = 0; i < std::ssize(names); ++i) texts->add_ints(i);
    }

    void follow(NodeProto& node) {
        static const std::set<std::string, std::less<>> kKeepClasses{"Identity",  "Reshape", "Flatten",    "Squeeze",
                                                                     "Unsqueeze", "Cast",    "Normalizer", "Softmax"};
        const auto known = classes.find(node.input(0));
        if (known == classes.end() || classes.contains(node.output(0))) return;
        const bool is_text = known->second.role == Classes::Role::WasText;
        if (!kKeepClasses.contains(node.op_type()) &&
            !(is_text && (node.op_type() == "ArrayFeatureExtractor" || node.op_type() == "Gather"))) {
            if (!is_text) return;
            fail(Fault::Unsupported,
                 "{} {} computes with labels that are text; train the model with numbers as its labels",
                 printable(node.op_type()), quote(node.name()));
        }
        if (AttributeProto* to = find_attribute(node, "to"); is_text && to != nullptr) {
            if (to->i() != TensorProto::STRING)
                fail(Fault::Unsupported,
                     "Cast {} reads a label's text as a number; train the model with numbers as its labels",
                     quote(node.name()));
            to->set_i(TensorProto::INT64);
        }
        classes[node.output(0)] = known->second;
    }
};

}  // namespace

Metadata number_classes(onnx::GraphProto& graph, Expansion& expansion) {
    const Numbering numbering(graph);
    Metadata found;
    const auto retype = [&](onnx::ValueInfoProto& info) -> const Classes* {
        const auto known = numbering.classes.find(info.name());
        if (known == numbering.classes.end()) return nullptr;
        if (known->second.role != Classes::Role::Scores)
            info.mutable_type()->mutable_tensor_type()->set_elem_type(
                known->second.role == Classes::Role::WasMap ? TensorProto::FLOAT : TensorProto::INT64);
        return &known->second;
    };
    std::ranges::for_each(*graph.mutable_value_info(), retype);
    for (onnx::ValueInfoProto& output : *graph.mutable_output()) {
        const Classes* classes = retype(output);
        if (classes == nullptr) continue;
        for (const std::string& name : *classes->names)
            expansion.spend(sizeof(std::string) + name.size(), "its class labels");
        found.labels.push_back({output.name(), *classes->names});
        if (classes->role == Classes::Role::WasMap)
            found.notes.push_back(
                fmt::format("the output {} was a map, and is now a tensor with a column for each of its labels",
                            quote(output.name())));
        if (classes->role == Classes::Role::WasText)
            found.notes.push_back(fmt::format("the output {} was text, and is now the number of one of its labels",
                                              quote(output.name())));
    }
    return found;
}

}  // namespace tp::importer
