#include <fmt/ranges.h>

#include "plugin/src/inspect.hpp"
#include "runtime/asset/asset.hpp"
#include "runtime/model/quantisation.hpp"
#include "runtime/ops/support.hpp"

using namespace tp;
using namespace tp::plugin;

namespace {

struct AttributeParts {
    std::vector<std::string> words;
    std::vector<uint32_t> tensors;
    std::vector<uint32_t> graphs;

    void operator()(int64_t value) { words.push_back(fmt::to_string(value)); }
    void operator()(float value) { words.push_back(fmt::to_string(value)); }
    void operator()(const std::string& value) { words.push_back(printable(value)); }
    void operator()(TensorRef value) { tensors.push_back(value.index); }
    void operator()(GraphRef value) { graphs.push_back(value.index); }
    template <typename T>
    void operator()(const std::vector<T>& values) {
        for (const T& value : values) (*this)(value);
    }
};

class ModelView : public tp_model_view {
public:
    explicit ModelView(std::shared_ptr<const Model> given) : tp_model_view{}, model(std::move(given)) {
        for (const ops::Refusal& refusal : ops::find_unsupported(*model)) {
            std::string& reasons = reasons_[refusal.op];
            reasons += (reasons.empty() ? "" : "; ") + refusal.reason;
        }
        unsupported = "";
        try {
            if (!reasons_.empty()) ops::require_supported(*model);
        } catch (const Error& error) {
            unsupported = store_.keep(error.what());
        }
        for (const Tensor& tensor : model->tensors) add(tensor);
        for (const Graph& graph : model->graphs) {
            graphs_.push_back({graph.name.c_str(), ViewStore::indices_of(graph.inputs),
                               ViewStore::indices_of(graph.outputs), static_cast<uint32_t>(operators_.size()),
                               static_cast<uint32_t>(graph.operators.size())});
            for (const Operator& op : graph.operators) add(op);
        }
        for (const auto& [key, value] : model->metadata.entries)
            facts.emplace_back(key.c_str(), key == kTokenizerKey ? "stored in the asset" : value.c_str());
        for (const Labels& labels : model->metadata.labels)
            facts.emplace_back("labels", store_.keep(quote(labels.output) + " has " + to_string(labels)));
        for (const std::string& note : model->metadata.notes) facts.emplace_back("note", note.c_str());
        tensors = tensors_.data();
        operators = operators_.data();
        graphs = graphs_.data();
        tensor_count = tensors_.size();
        operator_count = operators_.size();
        graph_count = graphs_.size();
    }

    const std::shared_ptr<const Model> model;
    std::vector<std::pair<const char*, const char*>> facts;

private:
    void add(const Tensor& tensor) {
        tp_tensor_view view{.name = tensor.name.c_str(),
                            .kind = static_cast<tp_tensor_kind>(tensor.kind),
                            .layout = static_cast<tp_layout>(tensor.layout),
                            .array = {static_cast<int32_t>(unpacked_type(tensor.type)),
                                      tensor.shape ? static_cast<int32_t>(tensor.shape->size()) : -1},
                            .type_name = store_.keep(to_string(tensor.type)),
                            .quantisation = store_.keep(describe_quantisation(tensor)),
                            .has_levels = tensor.quantisation.kind != Quantisation::Kind::None};
        std::ranges::fill(view.symbols, "");
        for (int axis = 0; axis < view.array.rank; ++axis) {
            view.array.dims[axis] = (*tensor.shape)[axis].size;
            view.symbols[axis] = (*tensor.shape)[axis].symbol.c_str();
        }
        if (tensor.kind == TensorKind::Initializer) {
            view.array.data = initializers_.emplace_back(model->initializer(tensors_.size()).bytes).data();
            view.offset = tensor.offset;
            view.bytes = tensor.size;
        }
        tensors_.push_back(view);
    }

    void add(const Operator& op) {
        constexpr std::array kTypes{"int",  "float",  "string",  "tensor",  "graph",
                                    "ints", "floats", "strings", "tensors", "graphs"};
        static_assert(kTypes.size() == std::variant_size_v<AttributeValue>);
        std::vector<tp_attribute_view>& attributes = attributes_.emplace_back();
        for (const Attribute& attribute : op.attributes) {
            AttributeParts parts;
            std::visit(parts, attribute.value);
            attributes.push_back({attribute.name.c_str(), kTypes[attribute.value.index()],
                                  store_.keep(fmt::format("{}", fmt::join(parts.words, ", "))),
                                  store_.keep(std::move(parts.tensors)), store_.keep(std::move(parts.graphs))});
        }
        const auto reason = reasons_.find(&op);
        operators_.push_back({op.name.c_str(), op.type.c_str(), op.domain.c_str(), op.version,
                              reason == reasons_.end() ? "" : reason->second.c_str(), ViewStore::indices_of(op.inputs),
                              ViewStore::indices_of(op.outputs), attributes.data(),
                              static_cast<uint32_t>(attributes.size())});
    }

    ViewStore store_;
    std::map<const Operator*, std::string> reasons_;
    std::vector<tp_tensor_view> tensors_;
    std::vector<Bytes> initializers_;
    std::vector<tp_operator_view> operators_;
    std::vector<tp_graph_view> graphs_;
    std::deque<std::vector<tp_attribute_view>> attributes_;
};

}  // namespace

const std::shared_ptr<const Model>& tp::plugin::model_of(const tp_model_view* view) {
    return static_cast<const ModelView*>(required(view, "model"))->model;
}

tp_status tp_inspect_open(const tp_model_desc* desc, const tp_model_view** view, tp_error* error) {
    return guarded(nullptr, error, [&] {
        *required(view, "view") = nullptr;
        const tp_model_desc given = read_struct(desc, "desc");
        *view = new ModelView(std::make_shared<const Model>(
            given.path != nullptr
                ? asset::load(path_from_utf8(given.path))
                : asset::decode(Bytes::copy_of(required(given.data, "desc->path or desc->data"), given.data_size))));
    });
}

tp_status tp_inspect_model(tp_instance instance, const tp_model_view** view, tp_error* error) {
    return with_instance(instance, error, [&](execute::Instance& self) {
        *required(view, "view") = nullptr;
        *view = new ModelView(self.source()->model());
    });
}

tp_status tp_inspect_fact(const tp_model_view* model, uint32_t index, const char** name, const char** text,
                          tp_error* error) {
    return guarded(nullptr, error, [&] {
        *required(name, "name") = *required(text, "text") = nullptr;
        const auto& facts = static_cast<const ModelView*>(required(model, "model"))->facts;
        if (index < facts.size()) std::tie(*name, *text) = facts[index];
    });
}

tp_status tp_inspect_label(const tp_model_view* model, uint32_t tensor, int64_t index, const char** label,
                           tp_error* error) {
    return guarded(nullptr, error, [&] {
        *required(label, "label") = nullptr;
        const Model& source = *model_of(model);
        if (tensor >= source.tensors.size()) fail(Fault::InvalidArgument, "'tensor' is {}, which is no tensor", tensor);
        const Labels* labels = source.metadata.labels_of(source.tensors[tensor].name);
        if (labels != nullptr && index >= 0 && index < std::ssize(labels->names)) *label = labels->names[index].c_str();
    });
}

tp_status tp_inspect_real_values(const tp_model_view* model, uint32_t tensor, const tp_array* quantised, float* reals,
                                 tp_error* error) {
    return guarded(nullptr, error, [&] {
        const std::vector<Tensor>& tensors = model_of(model)->tensors;
        if (tensor >= tensors.size() || tensors[tensor].quantisation.kind == Quantisation::Kind::None)
            fail(Fault::InvalidArgument, "'tensor' is {}, which is no quantised tensor", tensor);
        const ElementType type = unpacked_type(tensors[tensor].type);
        if (required(quantised, "quantised")->type != static_cast<int32_t>(type) || quantised->rank < 0 ||
            quantised->rank > kMaxRank)
            fail(Fault::Type, "'quantised' must be an array of {}", to_string(type));
        const Shape shape(quantised->dims, quantised->dims + quantised->rank);
        const int64_t count = element_count(shape);
        dequantise(tensors[tensor], shape, bytes_of(quantised->data, count * element_size(type)),
                   bytes_of(static_cast<void*>(reals), count * sizeof(float)));
    });
}

void tp_inspect_free_model(const tp_model_view* view) {
    delete static_cast<const ModelView*>(view);
}
