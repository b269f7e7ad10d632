#include "plugin/src/boundary.hpp"

// Tensors in host memory and in GL buffers.
using namespace tp;
using namespace tp::plugin;
using execute::Instance;
using execute::Ports;

tp_status tp_instance_write(tp_instance instance, const char* input, tp_type type, const void* data, size_t bytes,
                            tp_error* error) {
    return with_instance(instance, error, [&](Instance& self) {
        self.write(port_named(self, input, Ports::kInputs), static_cast<ElementType>(type), bytes_of(data, bytes));
    });
}

tp_status tp_instance_read(tp_instance instance, const char* output, tp_type type, void* data, size_t bytes,
                           tp_error* error) {
    return with_instance(instance, error, [&](Instance& self) {
        self.read(port_named(self, output, Ports::kOutputs), static_cast<ElementType>(type), bytes_of(data, bytes));
    });
}

tp_status tp_instance_request_readback(tp_instance instance, const char* name, tp_error* error) {
    return with_instance(instance, error,
                         [&](Instance& self) { return self.request_readback(port_named(self, name, Ports::kAll)); });
}

tp_status tp_instance_poll_readback(tp_instance instance, const char* name, tp_type type, void* data, size_t bytes,
                                    uint64_t* run, tp_error* error) {
    return with_instance(instance, error, [&](Instance& self) {
        const std::optional<uint64_t> from = self.poll_readback(port_named(self, name, Ports::kAll),
                                                                static_cast<ElementType>(type), bytes_of(data, bytes));
        if (from && run != nullptr) *run = *from;
        return from.has_value();
    });
}

tp_status tp_instance_bind_buffer(tp_instance instance, const char* name, const tp_buffer_desc* desc, tp_error* error) {
    return with_instance(instance, error, [&](Instance& self) {
        const size_t port = port_named(self, name, Ports::kAll);
        if (desc == nullptr) {
            self.ports().unbind(port);
        } else {
            const tp_buffer_desc range = read_struct(desc, "desc");
            self.ports().bind_buffer(port, range.buffer, range.offset, barriers_for(range.next_use));
        }
        self.rebound(port);
    });
}

tp_status tp_instance_get_buffer(tp_instance instance, const char* output, tp_buffer_desc* desc, tp_error* error) {
    return with_instance(instance, error, [&](Instance& self) {
        const std::optional<graph::Attachment> place = self.output_buffer(port_named(self, output, Ports::kOutputs));
        if (place) write_struct(desc, "desc", {.buffer = place->name, .offset = static_cast<uint64_t>(place->offset)});
        return place.has_value();
    });
}
