#include "editor/importer/onnx/convert.hpp"

#include <google/protobuf/text_format.h>

#include <algorithm>
#include <deque>
#include <map>
#include <queue>
#include <tuple>
#include <unordered_map>

#include "editor/importer/edits/graph_editing.hpp"
#include "editor/importer/edits/pinned_shapes.hpp"
#include "editor/importer/onnx/tensor_proto.hpp"
#include "runtime/model/file.hpp"

namespace tp::importer {
namespace {

std::string normal_domain(const std::string& domain) {
    return domain == "ai.onnx" ? "" : domain;
}

/// Names a type that is not a tensor, such as "sequence". Returns null for a tensor, or if no type is given.
const char* non_tensor_kind(const onnx::TypeProto& type) {
    switch (type.value_case()) {
        case onnx::TypeProto::VALUE_NOT_SET:
        case onnx::TypeProto::kTensorType: return nullptr;
        case onnx::TypeProto::kSequenceType: return "sequence";
        case onnx::TypeProto::kMapType: return "map";
        case onnx::TypeProto::kOptionalType: return "optional";
        case onnx::TypeProto::kSparseTensorType: return "sparse tensor";
        default: return "opaque";
    }
}

void require_tensors(const google::protobuf::RepeatedPtrField<onnx::ValueInfoProto>& values, const char* role) {
    for (const onnx::ValueInfoProto& value : values) {
        if (const char* kind = non_tensor_kind(value.type())) {
            fail(Fault::Unsupported, "{} {} is of {} type, and only tensors are supported; export it as plain tensors",
                 role, quote(value.name()), kind);
        }
    }
}

Dimension to_dimension(const onnx::TensorShapeProto::Dimension& proto) {
    if (proto.has_dim_value() && proto.dim_value() >= 0) return {proto.dim_value(), ""};
    // Some exporters write "?" for every unknown extent, and do not mean that they are equal.
    return {Dimension::kFree, proto.dim_param() == "?" ? "" : proto.dim_param()};
}

void declare_type(Tensor& tensor, const onnx::TypeProto& type) {
    const onnx::TypeProto::Tensor& proto = type.tensor_type();
    if (proto.elem_type() > 0) tensor.type = static_cast<ElementType>(proto.elem_type());
    if (tensor.type == ElementType::Bfloat16) tensor.type = ElementType::Float32;
    // Only an input's shape is binding. Others are hints, so one with too high a rank is ignored and not refused.
    if (!proto.has_shape() || (proto.shape().dim_size() > kMaxRank && tensor.kind != TensorKind::Input)) return;
    tensor.shape.emplace();
    for (const auto& dimension : proto.shape().dim()) tensor.shape->push_back(to_dimension(dimension));
}

/// Prints a type as text. It avoids ShortDebugString(), to which newer versions of Protobuf add random marks that would
/// end up in the asset.
std::string type_text(const onnx::TypeProto& type) {
    google::protobuf::TextFormat::Printer printer;
    printer.SetSingleLineMode(true);
    std::string text;
    std::ignore = printer.PrintToString(type, &text);  // Printing to a string cannot fail.
    if (text.ends_with(' ')) text.pop_back();
    return text;
}

/// Returns an attribute's type. Before IR version 2 there was no type field, so the type follows from which value is
/// set.
onnx::AttributeProto::AttributeType type_of(const onnx::AttributeProto& proto) {
    using Proto = onnx::AttributeProto;
    if (proto.type() != Proto::UNDEFINED) return proto.type();
    if (proto.has_f()) return Proto::FLOAT;
    if (proto.has_i()) return Proto::INT;
    if (proto.has_s()) return Proto::STRING;
    if (proto.has_t()) return Proto::TENSOR;
    if (proto.has_g()) return Proto::GRAPH;
    if (proto.floats_size() > 0) return Proto::FLOATS;
    if (proto.strings_size() > 0) return Proto::STRINGS;
    if (proto.tensors_size() > 0) return Proto::TENSORS;
    if (proto.graphs_size() > 0) return Proto::GRAPHS;
    return Proto::INTS;
}

template <typename Items, typename Convert = std::identity>
auto convert_each(const Items& items, Convert convert = {}) {
    std::vector<std::decay_t<decltype(convert(items[0]))>> result;
    result.reserve(items.size());
    for (const auto& item : items) result.push_back(convert(item));
    return result;
}

/// The names that one graph defines, and the dependencies between its nodes.
struct Scope {
    static constexpr int kNoNode = -1;
    struct Name {
        TensorIndex tensor;
        int writer;
    };

    std::unordered_map<std::string_view, Name> names;
    /// The node that is being converted. If one of its subgraphs reads a name from this scope, the node counts as the
    /// reader.
    int reader = kNoNode;
    /// For each node, the nodes that read its outputs.
    std::vector<std::vector<int>> readers;
};

class Converter {
public:
    Converter(const onnx::ModelProto& proto, const std::filesystem::path& path, Expansion& expansion)
        : expansion_(expansion), files_(path, expansion) {
        // Files before IR version 3 have no opset imports, and use opset 1.
        if (proto.ir_version() < 3 && proto.opset_import().empty()) opsets_[""] = 1;
        for (const auto& opset : proto.opset_import()) opsets_[normal_domain(opset.domain())] = opset.version();
    }

    Model convert(const onnx::GraphProto& graph) && {
        require_tensors(graph.input(), "input");
        require_tensors(graph.output(), "output");
        add_graph(graph);
        const auto is_bfloat16 = [](const onnx::ValueInfoProto& port) {
            return port.type().tensor_type().elem_type() == onnx::TensorProto::BFLOAT16;
        };
        if (widened_ || std::ranges::any_of(graph.input(), is_bfloat16) ||
            std::ranges::any_of(graph.output(), is_bfloat16))
            model_.metadata.notes.emplace_back("the bfloat16 tensors are float32 here, which holds them exactly");
        std::vector<std::byte> blob(blob_size_);
        for (auto& [offset, bytes] : pieces_) {
            std::copy_n(bytes.data(), bytes.size(), blob.data() + offset);
            bytes = {};
        }
        model_.blob = Bytes(std::move(blob));
        return std::move(model_);
    }

private:
    TensorIndex add_tensor(const std::string& name, TensorKind kind) {
        model_.tensors.push_back({name, kind});
        return static_cast<TensorIndex>(model_.tensors.size() - 1);
    }

    TensorIndex empty_tensor() {
        if (!empty_) empty_ = add_tensor("", TensorKind::Empty);
        return *empty_;
    }

    Array values_of(const onnx::TensorProto& proto) {
        widened_ = widened_ || proto.data_type() == onnx::TensorProto::BFLOAT16;
        return to_array(proto, &files_);
    }
    Array values_of(const onnx::SparseTensorProto& proto) { return to_array(proto, &files_, expansion_); }

    template <typename Proto>
    TensorRef add_initializer(const std::string& name, const Proto& proto) {
        Array array;
        try {
            array = values_of(proto);
        } catch (const Error& error) {
            fail(error.fault(), "tensor {}: {}", quote(name), error.what());
        }
        const TensorIndex index = add_tensor(name, TensorKind::Initializer);
        Tensor& tensor = model_.tensors[index];
        tensor.type = array.type;
        tensor.shape = fixed_dimensions(array.shape);
        tensor.offset = round_up(static_cast<int64_t>(blob_size_), kTensorAlignment);
        tensor.size = array.bytes.size();
        blob_size_ = tensor.offset + tensor.size;
        if (blob_size_ > kMaxFileBytes) {
            fail(Fault::Unsupported, "the weights are past the limit of {} bytes; use a smaller model", kMaxFileBytes);
        }
        pieces_.emplace_back(tensor.offset, std::move(array.bytes));
        return {index};
    }

    /// Adds a name to the innermost scope. `name` must outlive the scope.
    TensorIndex define(const std::string& name, TensorIndex tensor, int writer = Scope::kNoNode) {
        if (!scopes_.front().names.emplace(name, Scope::Name{tensor, writer}).second) {
            fail(Fault::BadModel, "tensor {} is defined twice; export the model again", quote(name));
        }
        return tensor;
    }

    std::optional<TensorIndex> resolve(const std::string& name) {
        for (Scope& scope : scopes_) {
            const auto found = scope.names.find(name);
            if (found == scope.names.end()) continue;
            if (found->second.writer != Scope::kNoNode && scope.reader != Scope::kNoNode) {
                scope.readers[found->second.writer].push_back(scope.reader);
            }
            return found->second.tensor;
        }
        return std::nullopt;
    }

    GraphRef add_graph(const onnx::GraphProto& proto) {
        const auto index = static_cast<uint32_t>(model_.graphs.size());
        model_.graphs.emplace_back();
        Scope& scope = scopes_.emplace_front();
        scope.readers.resize(proto.node_size());

        Graph graph{proto.name()};
        graph.inputs = define_sources(proto, index == 0 ? TensorKind::Input : TensorKind::Intermediate);
        // All outputs are defined before any input is resolved, since files do not always keep their nodes in order.
        for (int node = 0; node < proto.node_size(); ++node) graph.operators.push_back(declare(proto.node(node), node));
        for (int node = 0; node < proto.node_size(); ++node) {
            scope.reader = node;
            connect(graph.operators[node], proto.node(node));
        }
        scope.reader = Scope::kNoNode;
        graph.outputs = convert_each(proto.output(), [&](const auto& info) { return add_output(info, index == 0); });
        for (const onnx::ValueInfoProto& info : proto.value_info()) add_hint(info);
        for (const onnx::ValueInfoProto& info : proto.output()) add_hint(info);
        sort_operators(graph.operators, scope.readers);

        scopes_.pop_front();
        model_.graphs[index] = std::move(graph);
        return {index};
    }

    /// Defines initializers and inputs, and returns the inputs: those that are not also initializers.
    std::vector<TensorIndex> define_sources(const onnx::GraphProto& proto, TensorKind input_kind) {
        for (const onnx::TensorProto& dense : proto.initializer()) {
            define(dense.name(), add_initializer(dense.name(), dense).index);
        }
        for (const onnx::SparseTensorProto& sparse : proto.sparse_initializer()) {
            define(sparse.values().name(), add_initializer(sparse.values().name(), sparse).index);
        }
        std::vector<TensorIndex> inputs;
        for (const onnx::ValueInfoProto& info : proto.input()) {
            const Tensor* known = local(info.name());
            if (known && known->kind == TensorKind::Initializer) continue;
            inputs.push_back(define(info.name(), add_tensor(info.name(), input_kind)));
            declare_type(model_.tensors.back(), info.type());
        }
        return inputs;
    }

    Tensor* local(const std::string& name) {
        const auto found = scopes_.front().names.find(name);
        return found == scopes_.front().names.end() ? nullptr : &model_.tensors[found->second.tensor];
    }

    void add_hint(const onnx::ValueInfoProto& info) {
        Tensor* tensor = local(info.name());
        if (tensor && tensor->kind != TensorKind::Input && tensor->kind != TensorKind::Initializer) {
            declare_type(*tensor, info.type());
        }
    }

    TensorIndex add_output(const onnx::ValueInfoProto& info, bool of_main_graph) {
        const std::optional<TensorIndex> index = resolve(info.name());
        if (!index) fail(Fault::BadModel, "nothing writes the output {}; export the model again", quote(info.name()));
        TensorKind& kind = model_.tensors[*index].kind;
        if (of_main_graph && kind == TensorKind::Intermediate) kind = TensorKind::Output;
        return *index;
    }

    /// Creates an operator and defines its outputs. Its inputs and attributes are filled in later.
    Operator declare(const onnx::NodeProto& proto, int node) {
        Operator op{proto.name(), proto.op_type(), normal_domain(proto.domain())};
        op.outputs = convert_each(proto.output(), [&](const std::string& name) {
            return name.empty() ? empty_tensor() : define(name, add_tensor(name, TensorKind::Intermediate), node);
        });
        const auto opset = opsets_.find(op.domain);
        if (opset == opsets_.end()) {
            fail(Fault::BadModel,
                 "the model gives no opset for the domain of {}: it is cut short or damaged; copy or export it again",
                 describe(model_, op));
        }
        op.version = opset->second;
        return op;
    }

    void connect(Operator& op, const onnx::NodeProto& proto) {
        op.inputs = convert_each(proto.input(), [&](const std::string& name) {
            const std::optional<TensorIndex> index = name.empty() ? empty_tensor() : resolve(name);
            if (!index) {
                fail(Fault::BadModel, "{} reads {}, which nothing writes; export the model again", describe(model_, op),
                     quote(name));
            }
            return *index;
        });
        op.attributes = convert_each(proto.attribute(), [&](const onnx::AttributeProto& attribute) {
            return Attribute{attribute.name(), convert_attribute(op, attribute)};
        });
    }

    AttributeValue convert_attribute(const Operator& op, const onnx::AttributeProto& proto) {
        using Proto = onnx::AttributeProto;
        if (!proto.ref_attr_name().empty()) {
            fail(Fault::BadModel, "attribute {} of {} refers to a function's, outside any; export the model again",
                 quote(proto.name()), describe(model_, op));
        }
        // An attribute's tensor is not in any scope, and its own name often equals that of the node's output.
        const auto tensor = [&](const auto& value) {
            const std::string owner = op.outputs.empty() ? op.name : model_.tensors[op.outputs[0]].name;
            expansion_.spend(owner.size() + proto.name().size(), "the names of its tensor attributes");
            return add_initializer(owner + ":" + proto.name(), value);
        };
        const auto graph = [&](const onnx::GraphProto& value) { return add_graph(value); };
        switch (type_of(proto)) {
            case Proto::FLOAT: return proto.f();
            case Proto::INT: return proto.i();
            case Proto::STRING: return proto.s();
            case Proto::TENSOR: return tensor(proto.t());
            case Proto::SPARSE_TENSOR: return tensor(proto.sparse_tensor());
            case Proto::GRAPH: return graph(proto.g());
            case Proto::TYPE_PROTO: return type_text(proto.tp());
            case Proto::FLOATS: return convert_each(proto.floats());
            case Proto::STRINGS: return convert_each(proto.strings());
            case Proto::TENSORS: return convert_each(proto.tensors(), tensor);
            case Proto::SPARSE_TENSORS: return convert_each(proto.sparse_tensors(), tensor);
            case Proto::GRAPHS: return convert_each(proto.graphs(), graph);
            case Proto::TYPE_PROTOS: return convert_each(proto.type_protos(), type_text);
            default: return convert_each(proto.ints());
        }
    }

    /// Sorts the operators topologically. It always takes the first one that is ready, so a valid order stays as it is.
    void sort_operators(std::vector<Operator>& operators, const std::vector<std::vector<int>>& readers) const {
        std::vector<int> waiting(operators.size());
        for (const std::vector<int>& list : readers) {
            for (const int reader : list) ++waiting[reader];
        }
        std::priority_queue<size_t, std::vector<size_t>, std::greater<>> ready;
        for (size_t node = 0; node < operators.size(); ++node) {
            if (waiting[node] == 0) ready.push(node);
        }
        std::vector<Operator> sorted;
        while (!ready.empty()) {
            const size_t node = ready.top();
            ready.pop();
            sorted.push_back(std::move(operators[node]));
            for (const int reader : readers[node]) {
                if (--waiting[reader] == 0) ready.push(reader);
            }
        }
        if (sorted.size() < operators.size()) {
            const auto stuck = std::ranges::find_if(waiting, [](int count) { return count > 0; }) - waiting.begin();
            fail(Fault::BadModel, "{} depends on a cycle of operators; export the model again",
                 describe(model_, operators[stuck]));
        }
        operators = std::move(sorted);
    }

    Expansion& expansion_;
    ExternalData files_;
    std::map<std::string, int64_t> opsets_;
    Model model_;
    /// The open scopes, innermost first. A deque keeps references to a scope valid while inner ones are added and
    /// removed.
    std::deque<Scope> scopes_;
    std::optional<TensorIndex> empty_;
    /// The bytes of each initializer, with the offset that they will have in the blob.
    std::vector<std::pair<uint64_t, Bytes>> pieces_;
    uint64_t blob_size_ = 0;
    bool widened_ = false;
};

}  // namespace

Model convert(const onnx::ModelProto& proto, const std::filesystem::path& path, Expansion& expansion) {
    return Converter(proto, path, expansion).convert(proto.graph());
}

}  // namespace tp::importer
