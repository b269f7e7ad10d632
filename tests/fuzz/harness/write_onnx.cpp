#include "tests/fuzz/harness/write_onnx.hpp"

#include <map>

#include "runtime/model/file.hpp"

namespace tp::fuzz {
namespace {

using onnx::AttributeProto;

class Writer {
public:
    explicit Writer(const Model& model) : model_(model) {}

    void write(GraphRef index, onnx::GraphProto& proto) {
        const Graph& graph = model_.graphs[index.index];
        for (const TensorIndex input : graph.inputs) declare(input, *proto.add_input());
        for (const TensorIndex output : graph.outputs) declare(output, *proto.add_output());
        for (const Operator& op : graph.operators) {
            onnx::NodeProto& node = *proto.add_node();
            node.set_op_type(op.type);
            if (!op.domain.empty()) node.set_domain(op.domain);
            opsets.emplace(op.domain, op.version);
            for (const TensorIndex input : op.inputs) node.add_input(name(input));
            for (const TensorIndex output : op.outputs) node.add_output(name(output));
            for (const Attribute& attribute : op.attributes) {
                AttributeProto& added = *node.add_attribute();
                added.set_name(attribute.name);
                std::visit([&](const auto& value) { this->set(added, value); }, attribute.value);
            }
        }
    }

    void write(TensorRef index, onnx::TensorProto& proto) const {
        const Tensor& tensor = model_.tensors[index.index];
        proto.set_name(name(index.index));
        proto.set_data_type(static_cast<int32_t>(tensor.type));
        for (const Dimension& dimension : tensor.shape.value()) proto.add_dims(dimension.size);
        proto.set_raw_data(std::string(as_text(model_.blob.slice(tensor.offset, tensor.size).span())));
    }

    std::map<std::string, int64_t> opsets;

private:
    std::string name(TensorIndex index) const {
        return model_.tensors[index].kind == TensorKind::Empty ? "" : std::to_string(index);
    }

    void declare(TensorIndex index, onnx::ValueInfoProto& info) const {
        const Tensor& tensor = model_.tensors[index];
        info.set_name(name(index));
        onnx::TypeProto::Tensor& type = *info.mutable_type()->mutable_tensor_type();
        type.set_elem_type(static_cast<int32_t>(tensor.type));
        if (!tensor.shape) return;
        onnx::TensorShapeProto& shape = *type.mutable_shape();
        for (const Dimension& dimension : *tensor.shape) shape.add_dim()->set_dim_value(dimension.size);
    }

    // These leave the attribute's type unset, so the importer goes by which field is set.
    static void set(AttributeProto& proto, int64_t value) { proto.set_i(value); }
    static void set(AttributeProto& proto, float value) { proto.set_f(value); }
    static void set(AttributeProto& proto, const std::string& value) { proto.set_s(value); }
    void set(AttributeProto& proto, TensorRef value) const { write(value, *proto.mutable_t()); }
    void set(AttributeProto& proto, GraphRef value) { write(value, *proto.mutable_g()); }

    template <typename T>
    void set(AttributeProto& proto, const std::vector<T>& items) {
        for (const T& item : items) {
            if constexpr (std::is_same_v<T, int64_t>) proto.add_ints(item);
            if constexpr (std::is_same_v<T, float>) proto.add_floats(item);
            if constexpr (std::is_same_v<T, std::string>) proto.add_strings(item);
            if constexpr (std::is_same_v<T, TensorRef>) write(item, *proto.add_tensors());
            if constexpr (std::is_same_v<T, GraphRef>) write(item, *proto.add_graphs());
        }
    }

    const Model& model_;
};

}  // namespace

void write_onnx(const Model& model, onnx::ModelProto& proto) {
    proto.clear_graph();
    proto.clear_opset_import();
    proto.set_ir_version(onnx::IR_VERSION);
    Writer writer(model);
    writer.write(GraphRef{0}, *proto.mutable_graph());
    for (TensorIndex index = 0; index < model.tensors.size(); ++index) {
        if (model.tensors[index].kind == TensorKind::Initializer)
            writer.write(TensorRef{index}, *proto.mutable_graph()->add_initializer());
    }
    for (const auto& [domain, version] : writer.opsets) {
        onnx::OperatorSetIdProto& opset = *proto.add_opset_import();
        opset.set_domain(domain);
        opset.set_version(version);
    }
}

}  // namespace tp::fuzz
