#include "plugin/src/boundary.hpp"
#include "runtime/asset/asset.hpp"
#include "runtime/ops/support.hpp"

using namespace tp;
using namespace tp::plugin;

namespace {

const std::vector<TensorIndex>& ports(const Model& model, tp_role role) {
    if (role != TP_INPUT && role != TP_OUTPUT) fail(Fault::InvalidArgument, "'role' must be TP_INPUT or TP_OUTPUT");
    return role == TP_INPUT ? model.main().inputs : model.main().outputs;
}

Model read_model(const tp_model_desc& desc) {
    if (desc.path != nullptr) return asset::load(std::u8string(desc.path, desc.path + std::strlen(desc.path)));
    return asset::decode(Bytes::copy_of(required(desc.data, "desc->path or desc->data"), desc.data_size));
}

}  // namespace

tp_status tp_model_load(tp_context* context, const tp_model_desc* desc, tp_model* model, tp_error* error) {
    return guarded(context, error, [&] {
        *required(model, "model") = {};
        required(context, "context");
        auto loaded = std::make_shared<const Model>(read_model(read_struct(desc, "desc")));
        ops::require_supported(*loaded);
        const std::lock_guard lock(context->mutex);
        context->models.emplace(++context->last_id, std::move(loaded));
        *model = {context, context->last_id};
    });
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
        const std::shared_ptr<const Model> loaded = resolve(model);
        const std::vector<TensorIndex>& indices = ports(*loaded, role);
        if (index >= indices.size())
            fail(Fault::InvalidArgument, "'index' is {}, but there are {}", index, indices.size());
        const Tensor& tensor = loaded->tensors[indices[index]];
        tp_tensor_info result{
            .type = static_cast<tp_type>(is_supported(tensor.type) ? tensor.type : ElementType::Undefined),
            .name = tensor.name.c_str(),
            .rank = tensor.shape ? static_cast<int32_t>(tensor.shape->size()) : -1};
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
