#include "plugin/src/boundary.hpp"

using namespace tp;
using namespace tp::plugin;
using execute::Instance;

tp_status tp_instance_create(tp_model model, tp_instance* instance, tp_error* error) {
    return guarded(model.context, error, [&] {
        *required(instance, "instance") = {};
        std::shared_ptr<const Model> loaded = resolve(model);
        tp_context& context = on_gl_thread(model.context);
        auto created = std::make_unique<Instance>(context.runtime, std::move(loaded));
        const std::lock_guard lock(context.mutex);
        context.instances.emplace(++context.last_id, std::move(created));
        *instance = {&context, context.last_id};
    });
}

void tp_instance_destroy(tp_instance instance) {
    if (instance.context == nullptr) return;
    guarded(instance.context, nullptr, [&] { on_gl_thread(instance.context).instances.erase(instance.id); });
}

tp_status tp_instance_set_shape(tp_instance instance, const char* input, const int64_t* dims, uint32_t rank,
                                tp_error* error) {
    return with_instance(instance, error, [&](Instance& self) {
        if (rank > TP_MAX_RANK) fail(Fault::Shape, "the rank {} is past the limit of {}", rank, TP_MAX_RANK);
        self.set_shape(required(input, "input"), {rank == 0 ? dims : required(dims, "dims"), rank});
    });
}

tp_status tp_instance_get_tensor(tp_instance instance, const char* name, tp_tensor_info* info, tp_error* error) {
    return with_instance(instance, error, [&](Instance& self) {
        const Instance::Description found = self.describe(required(name, "name"));
        tp_tensor_info result{.type = static_cast<tp_type>(found.type),
                              .name = found.tensor.name.c_str(),
                              .rank = static_cast<int32_t>(found.shape.size()),
                              .bytes = static_cast<uint64_t>(element_count(found.shape) * element_size(found.type))};
        std::ranges::copy(found.shape, result.dims);
        std::ranges::fill(result.symbols, "");
        write_struct(info, "info", result);
    });
}

tp_status tp_instance_write(tp_instance instance, const char* input, tp_type type, const void* data, size_t bytes,
                            tp_error* error) {
    return with_instance(instance, error, [&](Instance& self) {
        const auto* first = static_cast<const std::byte*>(bytes == 0 ? data : required(data, "data"));
        self.write(required(input, "input"), static_cast<ElementType>(type), {first, bytes});
    });
}

tp_status tp_instance_read(tp_instance instance, const char* output, tp_type type, void* data, size_t bytes,
                           tp_error* error) {
    return with_instance(instance, error, [&](Instance& self) {
        auto* first = static_cast<std::byte*>(bytes == 0 ? data : required(data, "data"));
        self.read(required(output, "output"), static_cast<ElementType>(type), {first, bytes});
    });
}

tp_status tp_instance_bind_buffer(tp_instance instance, const char* name, const tp_buffer_desc* desc, tp_error* error) {
    return with_instance(instance, error, [&](Instance& self) {
        if (desc == nullptr) return self.unbind(required(name, "name"));
        const tp_buffer_desc range = read_struct(desc, "desc");
        self.bind_buffer(required(name, "name"), range.buffer, range.offset);
    });
}

tp_status tp_instance_bind_texture(tp_instance instance, const char* name, const tp_texture_desc* desc,
                                   tp_error* error) {
    return with_instance(instance, error, [&](Instance& self) {
        if (desc == nullptr) return self.unbind(required(name, "name"));
        const tp_texture_desc texture = read_struct(desc, "desc");
        self.bind_texture(required(name, "name"), texture.texture, TensorLayout::Unspecified);
    });
}

tp_status tp_instance_prepare(tp_instance instance, tp_error* error) {
    return with_instance(instance, error, [](Instance& self) { self.prepare(); });
}

tp_status tp_instance_enqueue(tp_instance instance, tp_error* error) {
    return with_instance(instance, error, [](Instance& self) { self.enqueue(); });
}
