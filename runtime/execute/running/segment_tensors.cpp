#include "runtime/execute/running/segment_tensors.hpp"

namespace tp::execute {
namespace {

/// No operator takes a shape from a larger tensor.
constexpr int64_t kLargestFetch = 4096;

}  // namespace

void Scope::clear() {
    tensors_.clear();
    fetches_.clear();
}

void Scope::absorb(graph::Queue& queue, Executable& segment) {
    const compile::Stop& stop = segment.plan().stop.value();
    for (const auto& [tensor, values] : stop.constants) set(tensor, Kept::constant(values));
    for (size_t i = 0; i < stop.outputs.size(); ++i) {
        Kept kept{segment.take_output(i)};
        if (kept.count) start_fetch(queue, stop.outputs[i], kept.count, sizeof(int32_t));
        set(stop.outputs[i], std::move(kept));
    }
}

Kept* Scope::find(TensorIndex tensor) {
    const auto found = tensors_.find(tensor);
    return found == tensors_.end() ? nullptr : &found->second;
}

Kept Scope::on_gpu(graph::Queue& queue, Kept kept) {
    if (kept.values && !kept.own) {
        kept.own = context_.memory().temporary(queue, kept.bytes());
        kept.place = kept.own->attachment();
        queue.run(graph::Upload{kept.place, kept.values->bytes.span()});
    }
    return {static_cast<Held&>(kept)};
}

bool Scope::fetch(graph::Queue& queue, TensorIndex tensor) {
    const Kept* kept = find(tensor);
    if (kept == nullptr || kept->values || kept->bytes() == 0 || kept->bytes() > kLargestFetch) return false;
    start_fetch(queue, tensor, kept->own, kept->bytes());
    return true;
}

void Scope::start_fetch(graph::Queue& queue, TensorIndex tensor, const SharedBuffer& source, int64_t bytes) {
    const Fetch& fetch = fetches_.emplace_back(Fetch{tensor, context_.memory().temporary(queue, bytes)});
    queue.run(graph::Copy{source->attachment(), fetch.copy->attachment(), bytes});
    fence_.insert(queue.state());
}

bool Scope::settled(graph::Queue& queue, bool block) {
    if (!fetches_.empty() && !block && !fence_.passed(queue.state())) return false;
    for (const Fetch& fetch : std::exchange(fetches_, {})) {
        Kept& kept = tensors_.at(fetch.tensor);
        std::vector<std::byte> bytes(kept.count ? sizeof(int32_t) : kept.bytes());
        queue.run(graph::Readback{fetch.copy->attachment(), bytes});
        if (std::exchange(kept.count, nullptr)) {
            kept.shape[std::exchange(kept.counted_axis, -1)] =
                Array{ElementType::Int32, {}, Bytes(std::move(bytes))}.integer(0);
        } else {
            kept.values = Array{kept.type, kept.shape, Bytes(std::move(bytes))};
        }
    }
    return true;
}

}  // namespace tp::execute
