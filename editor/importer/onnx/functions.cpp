#include "editor/importer/onnx/functions.hpp"

#include <algorithm>
#include <map>
#include <tuple>

#include "editor/importer/onnx/parse_proto.hpp"
#include "runtime/model/error.hpp"

namespace tp::importer {
namespace {

using Nodes = google::protobuf::RepeatedPtrField<onnx::NodeProto>;

/// These limits are needed because a small file can describe endless recursion, or exponentially many calls.
constexpr int kMaxDepth = 64;
constexpr size_t kMaxNodes = size_t{1} << 18;

// The numbers of the fields that older ONNX libraries do not know.
constexpr int kNodeOverload = 8;
constexpr int kFunctionOverload = 13;
constexpr int kFunctionDefaults = 11;

/// Returns the encoded values of a field, whether or not this ONNX library knows it. The field must be a string or a
/// list of messages.
std::vector<std::string> newer_field(const google::protobuf::Message& message, int number) {
    std::vector<std::string> values;
    const google::protobuf::Reflection& reflection = *message.GetReflection();
    if (const google::protobuf::FieldDescriptor* known = message.GetDescriptor()->FindFieldByNumber(number)) {
        if (!known->is_repeated()) return {reflection.GetString(message, known)};
        for (int i = 0; i < reflection.FieldSize(message, known); ++i)
            values.push_back(reflection.GetRepeatedMessage(message, known, i).SerializeAsString());
        return values;
    }
    const google::protobuf::UnknownFieldSet& fields = reflection.GetUnknownFields(message);
    for (int i = 0; i < fields.field_count(); ++i) {
        const google::protobuf::UnknownField& field = fields.field(i);
        if (field.number() == number && field.type() == google::protobuf::UnknownField::TYPE_LENGTH_DELIMITED) {
            values.emplace_back(field.length_delimited());
        }
    }
    return values;
}

/// Returns the overload's name. As for any Protobuf string field, the last value counts, and the default is "".
std::string overload_of(const google::protobuf::Message& message, int number) {
    const std::vector<std::string> values = newer_field(message, number);
    return values.empty() ? "" : values.back();
}

template <typename Visit>
void for_each_subgraph(onnx::AttributeProto& attribute, Visit visit) {
    if (attribute.has_g()) visit(*attribute.mutable_g());
    for (onnx::GraphProto& graph : *attribute.mutable_graphs()) visit(graph);
}

class Budget {
public:
    explicit Budget(Expansion& expansion) : expansion_(expansion) {}

    /// Counts nodes and bytes against the limits. `bytes` is their size in memory, which can be a hundred times that in
    /// the file.
    void charge(size_t nodes, size_t bytes) {
        expansion_.spend(bytes, "its functions");
        nodes_ += nodes;
        if (nodes_ <= kMaxNodes) return;
        fail(Fault::Unsupported, "its functions expand past the limit of {} nodes; export a smaller model", kMaxNodes);
    }

private:
    Expansion& expansion_;
    size_t nodes_ = 0;
};

/// A function's definition, which all of its calls share.
struct Function {
    Function(const onnx::FunctionProto& source, Budget& budget) : proto(source), bytes(source.SpaceUsedLong()) {
        for (const std::string& field : newer_field(source, kFunctionDefaults)) {
            if (!parse_proto(field, defaults.emplace_back())) {
                fail(Fault::BadModel, "the function {} is damaged; export the model again", quote(source.name()));
            }
            budget.charge(0, defaults.back().SpaceUsedLong());
        }
    }

    const onnx::FunctionProto& proto;
    size_t bytes;
    std::vector<onnx::AttributeProto> defaults;
};

/// A copy of a function's nodes, rewritten for one call.
class Instance {
public:
    Instance(const onnx::NodeProto& call, const Function& called, std::string prefix, Budget& budget)
        : prefix_(std::move(prefix)), budget_(budget) {
        const onnx::FunctionProto& function = called.proto;
        if (call.input_size() > function.input_size() || call.output_size() > function.output_size()) {
            fail(Fault::BadModel, "a call of the function {} has too many inputs or outputs; export the model again",
                 quote(function.name()));
        }
        budget_.charge(1, called.bytes);
        for (const onnx::AttributeProto& given : called.defaults) attributes_[given.name()] = &given;
        for (const onnx::AttributeProto& given : call.attribute()) attributes_[given.name()] = &given;
        for (int i = 0; i < function.input_size(); ++i) {
            names_[function.input(i)] = i < call.input_size() ? call.input(i) : "";
        }
        Nodes copies;
        for (int i = 0; i < call.output_size(); ++i) {
            if (call.output(i).empty() || names_.emplace(function.output(i), call.output(i)).second) continue;
            onnx::NodeProto& copy = *copies.Add();
            copy.set_op_type("Identity");
            copy.add_input(names_[function.output(i)]);
            copy.add_output(call.output(i));
            budget_.charge(1, copy.SpaceUsedLong());
        }
        nodes = function.node();
        rewrite(nodes);
        nodes.MergeFrom(copies);
    }

    Nodes nodes;

private:
    void rename(std::string& name) {
        if (name.empty()) return;
        const auto found = names_.find(name);
        name = found != names_.end() ? found->second : prefix_ + name;
        budget_.charge(0, name.size());
    }

    void rewrite(onnx::GraphProto& graph) {
        for (auto* values : {graph.mutable_input(), graph.mutable_output(), graph.mutable_value_info()}) {
            for (onnx::ValueInfoProto& value : *values) rename(*value.mutable_name());
        }
        for (onnx::TensorProto& dense : *graph.mutable_initializer()) rename(*dense.mutable_name());
        for (auto& sparse : *graph.mutable_sparse_initializer()) rename(*sparse.mutable_values()->mutable_name());
        rewrite(*graph.mutable_node());
    }

    void rewrite(Nodes& list) {
        for (onnx::NodeProto& node : list) {
            budget_.charge(1, prefix_.size());
            if (!node.name().empty()) node.set_name(prefix_ + node.name());
            for (std::string& name : *node.mutable_input()) rename(name);
            for (std::string& name : *node.mutable_output()) rename(name);
            google::protobuf::RepeatedPtrField<onnx::AttributeProto> declared;
            declared.Swap(node.mutable_attribute());
            for (onnx::AttributeProto& attribute : declared) add_attribute(node, attribute);
        }
    }

    /// Adds an attribute to a node. If it refers to an attribute that the call omits, it is omitted too.
    void add_attribute(onnx::NodeProto& node, onnx::AttributeProto& attribute) {
        if (attribute.ref_attr_name().empty()) {
            for_each_subgraph(attribute, [&](onnx::GraphProto& graph) { rewrite(graph); });
            node.add_attribute()->Swap(&attribute);
        } else if (const auto found = attributes_.find(attribute.ref_attr_name()); found != attributes_.end()) {
            budget_.charge(0, found->second->SpaceUsedLong());
            onnx::AttributeProto& added = *node.add_attribute();
            added = *found->second;
            added.set_name(attribute.name());
        }
    }

    std::string prefix_;
    Budget& budget_;
    std::map<std::string, std::string> names_;
    std::map<std::string_view, const onnx::AttributeProto*> attributes_;
};

class Inliner {
public:
    Inliner(const onnx::ModelProto& model, const std::vector<KeptOperator>& kept, Expansion& expansion)
        : budget_(expansion) {
        for (const onnx::FunctionProto& function : model.functions()) {
            if (std::ranges::count(kept, KeptOperator{function.domain(), function.name()}) > 0) continue;
            functions_[{function.domain(), function.name(), overload_of(function, kFunctionOverload)}] =
                std::make_unique<Function>(function, budget_);
        }
    }

    void expand(onnx::GraphProto& graph, int depth) {
        Nodes given;
        given.Swap(graph.mutable_node());
        expand(given, *graph.mutable_node(), depth);
    }

private:
    void expand(Nodes& given, Nodes& result, int depth) {
        if (depth > kMaxDepth) {
            fail(Fault::Unsupported, "its functions call themselves, or nest past the limit of {} levels; flatten them",
                 kMaxDepth);
        }
        for (onnx::NodeProto& node : given) {
            const auto found = functions_.find({node.domain(), node.op_type(), overload_of(node, kNodeOverload)});
            if (found != functions_.end()) {
                const std::string& name = node.name().empty() ? node.op_type() : node.name();
                Instance instance(node, *found->second, fmt::format("{}#{}/", name, calls_++), budget_);
                expand(instance.nodes, result, depth + 1);
                continue;
            }
            for (onnx::AttributeProto& attribute : *node.mutable_attribute()) {
                for_each_subgraph(attribute, [&](onnx::GraphProto& graph) { expand(graph, depth + 1); });
            }
            result.Add()->Swap(&node);
        }
    }

    /// The model's functions, by domain, name and overload.
    std::map<std::tuple<std::string, std::string, std::string>, std::unique_ptr<Function>> functions_;
    Budget budget_;
    int64_t calls_ = 0;
};

}  // namespace

void inline_functions(onnx::ModelProto& model, const std::vector<KeptOperator>& kept, Expansion& expansion) {
    if (model.functions().empty()) return;
    Inliner(model, kept, expansion).expand(*model.mutable_graph(), 0);
    // ONNX requires a function's operators to mean the same in the model's opsets. So the model's opsets go last, where
    // they override the functions'.
    google::protobuf::RepeatedPtrField<onnx::OperatorSetIdProto> opsets;
    for (const onnx::FunctionProto& function : model.functions()) opsets.MergeFrom(function.opset_import());
    opsets.MergeFrom(model.opset_import());
    model.mutable_opset_import()->Swap(&opsets);
}

}  // namespace tp::importer
