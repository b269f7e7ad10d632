#include "plugin/src/boundary.hpp"

using namespace tp;
using namespace tp::plugin;
using execute::Instance;
using execute::Ports;

tp_status tp_instance_create(tp_model model, tp_instance* instance, tp_error* error) {
    if (instance != nullptr) *instance = {};
    return on_gl_thread(model.context, error, [&] {
        required(instance, "instance");
        const std::shared_ptr<execute::ModelSource> source = resolve(model);
        tp_context& context = *model.context;
        *instance = adopt(context, std::make_unique<Instance>(context.runtime, source));
    });
}

void tp_instance_destroy(tp_instance instance) {
    if (instance.context == nullptr) return;
    on_gl_thread(instance.context, nullptr, [&] { instance.context->instances.erase(instance.id); });
}

tp_status tp_instance_set_shape(tp_instance instance, const char* input, const int64_t* dims, uint32_t rank,
                                tp_error* error) {
    return with_instance(instance, error, [&](Instance& self) {
        if (rank > TP_MAX_RANK) fail(Fault::Shape, "the rank {} is past the limit of {}", rank, TP_MAX_RANK);
        self.ports().set_shape(port_named(self, input, Ports::kInputs),
                               {rank == 0 ? dims : required(dims, "dims"), rank});
    });
}

tp_status tp_instance_set_length(tp_instance instance, const char* symbol, int64_t length, tp_error* error) {
    return with_instance(instance, error,
                         [&](Instance& self) { self.ports().set_length(required(symbol, "symbol"), length); });
}

tp_status tp_instance_reserve(tp_instance instance, const char* symbol, int64_t capacity, tp_error* error) {
    return with_instance(instance, error,
                         [&](Instance& self) { self.ports().reserve(required(symbol, "symbol"), capacity); });
}

tp_status tp_instance_set_memory_limit(tp_instance instance, uint64_t bytes, tp_error* error) {
    return with_instance(instance, error, [&](Instance& self) {
        self.planner().set_memory_limit(static_cast<int64_t>(std::min<uint64_t>(bytes, INT64_MAX)));
    });
}

tp_status tp_instance_get_tensor(tp_instance instance, const char* name, tp_tensor_info* info, tp_error* error) {
    return with_instance(instance, error, [&](Instance& self) {
        const size_t port = port_named(self, name, Ports::kAll);
        const Tensor& tensor = self.ports().tensor(port);
        const bool is_input = port < self.ports().input_count();
        const compile::Form* output = is_input ? nullptr : self.output(port);
        if (!is_input && output == nullptr) return false;
        const ElementType type = is_input ? tensor.type : output->type;
        const Shape& shape = is_input ? self.ports().shape(port) : output->shape;
        tp_tensor_info result{.type = static_cast<tp_type>(type),
                              .name = tensor.name.c_str(),
                              .rank = type == ElementType::Undefined ? -1 : static_cast<int32_t>(shape.size()),
                              .bytes = static_cast<uint64_t>(element_count(shape) * element_size(type)),
                              .counted_axis = is_input ? -1 : output->counted_axis};
        std::ranges::copy(shape, result.dims);
        std::ranges::fill(result.symbols, "");
        write_struct(info, "info", result);
        return true;
    });
}
