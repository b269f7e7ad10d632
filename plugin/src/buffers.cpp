#include <algorithm>

#include "plugin/src/boundary.hpp"
#include "runtime/model/quantisation.hpp"

// Tensors in host memory and in GL buffers.
using namespace tp;
using namespace tp::plugin;
using execute::Instance;
using execute::Ports;

namespace {

/// Copies an output to the host, and converts quantised values to float32 if the host asked for that. `copy` takes a
/// type and bytes, and gives a result if it has filled them.
template <typename Copy>
bool copy_out(const Tensor& tensor, tp_type type, std::span<std::byte> bytes, tp_result* result, Copy copy) {
    if (result != nullptr) checked_size(result, "result");
    const bool converts = type == TP_FLOAT32 && tensor.quantisation.kind != Quantisation::Kind::None;
    // The quantised values are put at the end of the host's memory, and are converted in place from the start.
    const std::span<std::byte> stored =
        converts ? bytes.last(bytes.size() / sizeof(float) * element_size(tensor.type)) : bytes;
    std::optional<execute::ReadResult> outcome = copy(converts ? tensor.type : static_cast<ElementType>(type), stored);
    if (!outcome) return false;
    if (converts) {
        outcome->bytes = outcome->bytes / element_size(tensor.type) * static_cast<int64_t>(sizeof(float));
        dequantise(tensor, std::span(outcome->dims).first(outcome->rank), stored, bytes.first(outcome->bytes));
        std::ranges::fill(bytes.subspan(outcome->bytes), std::byte{});
    }
    tp_result found{.rank = outcome->rank, .bytes = static_cast<uint64_t>(outcome->bytes), .run = outcome->run};
    std::ranges::copy(outcome->dims, found.dims);
    if (result != nullptr) write_struct(result, "result", found);
    return true;
}

}  // namespace

tp_status tp_instance_write(tp_instance instance, const char* input, tp_type type, const void* data, size_t bytes,
                            tp_error* error) {
    return with_instance(instance, error, [&](Instance& self) {
        self.write(port_named(self, input, Ports::kInputs), static_cast<ElementType>(type), bytes_of(data, bytes));
    });
}

tp_status tp_instance_read(tp_instance instance, const char* output, tp_type type, void* data, size_t bytes,
                           tp_result* result, tp_error* error) {
    return with_instance(instance, error, [&](Instance& self) {
        const size_t port = port_named(self, output, Ports::kOutputs);
        copy_out(self.ports().tensor(port), type, bytes_of(data, bytes), result,
                 [&](ElementType stored, std::span<std::byte> into) { return self.read(port, stored, into); });
    });
}

tp_status tp_instance_request_readback(tp_instance instance, const char* name, tp_error* error) {
    return with_instance(instance, error,
                         [&](Instance& self) { return self.request_readback(port_named(self, name, Ports::kAll)); });
}

tp_status tp_instance_poll_readback(tp_instance instance, const char* name, tp_type type, void* data, size_t bytes,
                                    tp_result* result, tp_error* error) {
    return with_instance(instance, error, [&](Instance& self) {
        const size_t port = port_named(self, name, Ports::kAll);
        return copy_out(
            self.ports().tensor(port), type, bytes_of(data, bytes), result,
            [&](ElementType stored, std::span<std::byte> into) { return self.poll_readback(port, stored, into); });
    });
}

tp_status tp_instance_bind_count(tp_instance instance, const char* output, uint32_t buffer, uint64_t offset,
                                 tp_error* error) {
    return with_instance(instance, error, [&](Instance& self) {
        self.bind_count(port_named(self, output, Ports::kOutputs), buffer, offset);
    });
}

tp_status tp_instance_bind_length(tp_instance instance, const char* symbol, uint32_t buffer, uint64_t offset,
                                  tp_error* error) {
    return with_instance(instance, error,
                         [&](Instance& self) { self.bind_length(required(symbol, "symbol"), buffer, offset); });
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
