#include "runtime/execute/running/segment_tensors.hpp"

#include <algorithm>
#include <functional>
#include "runtime/execute/bindings/checks.hpp"

namespace tp::execute {
namespace {

/// No operator takes a shape from a larger tensor.
constexpr int64_t kLargestFetch = 4096;

}  // namespace

void SegmentTensors::clear() {
    tensors_.clear();
    fetches_.clear();
}

void SegmentTensors::absorb(graph::Queue& queue, Executable& segment) {
    const compile::Stop& stop = segment.plan().stop.value();
    for (const auto& [tensor, values] : stop.constants) set(tensor, SegmentTensor::constant(values));
    for (const compile::Stop::Known& known : stop.known) {
        Shape numbers(known.elements.size());
        std::ranges::transform(known.elements, numbers.begin(), std::cref(segment.sizes().lengths));
        const Array values = Array::from_integers(known.form.type, known.form.shape, numbers);
        SegmentTensor value = on_gpu(queue, SegmentTensor::constant(values));
        value.values = values;
        for (size_t i = 0; i < numbers.size(); ++i) value.fixed_elements[i] = known.elements[i].is_fixed();
        set(known.tensor, std::move(value));
    }
    for (size_t i = 0; i < stop.outputs.size(); ++i) {
        SegmentTensor value{segment.take_output(i)};
        const ir::Sizes& sizes = segment.plan().outputs[i].sizes;
        for (int axis = 0; axis < std::ssize(sizes); ++axis)
            value.free_axes[axis] = !sizes[axis].is_fixed() || axis == value.counted_axis;
        if (value.count) start_fetch(queue, stop.outputs[i], value.count, sizeof(int32_t));
        set(stop.outputs[i], std::move(value));
    }
}

SegmentTensor* SegmentTensors::find(TensorIndex tensor) {
    const auto found = tensors_.find(tensor);
    return found == tensors_.end() ? nullptr : &found->second;
}

SegmentTensor SegmentTensors::on_gpu(graph::Queue& queue, SegmentTensor value) {
    if (value.values && !value.own) {
        value.own = context_.memory().temporary(queue, value.bytes());
        value.place = value.own->attachment();
        queue.run(graph::Upload{value.place, value.values->bytes.span()});
    }
    return {static_cast<DeviceTensor&>(value), std::nullopt, false, value.free_axes};
}

bool SegmentTensors::fetch(graph::Queue& queue, TensorIndex tensor) {
    const SegmentTensor* value = find(tensor);
    if (value == nullptr || value->values || value->bytes() == 0 || value->bytes() > kLargestFetch) return false;
    start_fetch(queue, tensor, value->own, value->bytes());
    return true;
}

void SegmentTensors::start_fetch(graph::Queue& queue, TensorIndex tensor, const SharedBuffer& source, int64_t bytes) {
    const Fetch& fetch = fetches_.emplace_back(Fetch{tensor, context_.memory().temporary(queue, bytes)});
    queue.run(graph::Copy{source->attachment(), fetch.copy->attachment(), bytes});
    fence_.insert(queue.state());
}

bool SegmentTensors::settled(graph::Queue& queue, bool block) {
    if (!fetches_.empty() && !block && !fence_.passed(queue.state())) return false;
    for (const Fetch& fetch : std::exchange(fetches_, {})) {
        SegmentTensor& value = tensors_.at(fetch.tensor);
        std::vector<std::byte> bytes(value.count ? sizeof(int32_t) : value.bytes());
        queue.run(graph::Readback{fetch.copy->attachment(), bytes});
        if (std::exchange(value.count, nullptr)) {
            const int64_t count =
                checked_count(Array{ElementType::Int32, {}, Bytes(std::move(bytes))}.integer(0), value);
            value.shape[std::exchange(value.counted_axis, -1)] = count;
        } else {
            value.values = Array{value.type, value.shape, Bytes(std::move(bytes))};
        }
    }
    return true;
}

}  // namespace tp::execute
