#include "plugin/src/boundary.hpp"
#include "runtime/asset/asset.hpp"
#include "runtime/model/file.hpp"
#include "runtime/ops/custom/custom_operators.hpp"
#include "runtime/ops/support.hpp"

using namespace tp;
using namespace tp::plugin;

namespace {

const std::vector<Tensor>& ports(const execute::ModelSource& source, tp_role role) {
    return checked_enum<tp_role>(role, TP_OUTPUT, "role") == TP_INPUT ? source.inputs() : source.outputs();
}

std::shared_ptr<const Model> read_model(tp_context& context, const tp_model_desc* given) {
    const tp_model_desc desc = read_struct(given, "desc");
    auto model = std::make_shared<Model>(
        desc.path != nullptr
            ? asset::open(path_from_utf8(desc.path))
            : asset::decode(Bytes::copy_of(required(desc.data, "desc->path or desc->data"), desc.data_size)));
    ops::require_supported(*model);
    const std::lock_guard lock(context.mutex);
    ops::attach_custom_operators(*model, context.operators);
    return model;
}

}  // namespace

tp_status tp_model_load(tp_context* context, const tp_model_desc* desc, tp_model* model, tp_error* error) {
    return guarded(context, error, [&] {
        *required(model, "model") = {};
        required(context, "context");
        auto loaded = std::make_shared<execute::ModelSource>(read_model(*context, desc));
        const std::lock_guard lock(context->mutex);
        context->models.emplace(++context->last_id, std::move(loaded));
        *model = {context, context->last_id};
    });
}

tp_status tp_model_reload(tp_model model, const tp_model_desc* desc, tp_error* error) {
    return guarded(model.context, error, [&] { resolve(model)->reload(read_model(*model.context, desc)); });
}

void tp_model_destroy(tp_model model) {
    if (model.context == nullptr) return;
    const std::lock_guard lock(model.context->mutex);
    model.context->models.erase(model.id);
}

tp_status tp_model_count(tp_model model, tp_role role, uint32_t* count, tp_error* error) {
    return guarded(model.context, error, [&] { *required(count, "count") = ports(*resolve(model), role).size(); });
}

tp_status tp_model_get_tensor(tp_model model, tp_role role, uint32_t index, tp_tensor_info* info, tp_error* error) {
    return guarded(model.context, error, [&] {
        const std::shared_ptr<execute::ModelSource> source = resolve(model);
        const std::vector<Tensor>& tensors = ports(*source, role);
        if (index >= tensors.size())
            fail(Fault::InvalidArgument, "'index' is {}, but there are {}", index, tensors.size());
        const Tensor& tensor = tensors[index];
        tp_tensor_info result{
            .type = static_cast<tp_type>(is_supported(tensor.type) ? tensor.type : ElementType::Undefined),
            .name = tensor.name.c_str(),
            .rank = tensor.shape ? static_cast<int32_t>(tensor.shape->size()) : -1};
        result.counted_axis = -1;
        std::ranges::fill(result.symbols, "");
        result.bytes = tensor.shape ? element_size(tensor.type) : 0;
        for (int axis = 0; axis < result.rank; ++axis) {
            const Dimension& dimension = (*tensor.shape)[axis];
            result.dims[axis] = dimension.size;
            result.symbols[axis] = dimension.symbol.c_str();
            result.bytes *= dimension.is_free() ? 0 : dimension.size;
        }
        write_struct(info, "info", result);
    });
}

tp_status tp_model_get_metadata(tp_model model, uint32_t index, const char** key, const char** value, tp_error* error) {
    return guarded(model.context, error, [&] {
        *required(key, "key") = *required(value, "value") = nullptr;
        const std::shared_ptr<execute::ModelSource> source = resolve(model);
        const std::vector<MetadataEntry>& entries = source->metadata().entries;
        if (index >= entries.size()) return;
        *key = entries[index].key.c_str();
        *value = entries[index].value.c_str();
    });
}

tp_status tp_model_get_label(tp_model model, const char* output, int64_t index, const char** label, tp_error* error) {
    return guarded(model.context, error, [&] {
        *required(label, "label") = nullptr;
        const std::shared_ptr<execute::ModelSource> source = resolve(model);
        if (std::ranges::count(source->outputs(), required(output, "output"), &Tensor::name) == 0)
            fail(Fault::UnknownName, "the model has no output named {}", quote(output));
        const Labels* labels = source->metadata().labels_of(output);
        if (labels != nullptr && index >= 0 && index < std::ssize(labels->names)) *label = labels->names[index].c_str();
    });
}
