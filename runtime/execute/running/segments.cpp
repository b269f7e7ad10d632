#include "runtime/execute/running/segments.hpp"

#include <algorithm>

#include "runtime/execute/bindings/checks.hpp"

namespace tp::execute {
namespace {

constexpr size_t kSegmentsKept = 128;

}  // namespace

void Segments::end() {
    flow_.clear();
    absorbed_ = false;
    if (preparing_) std::exchange(preparing_, nullptr)->abandoned = true;
    if (pending_ && !pending_->ready()) cache_.remove(pending_);
    pending_.reset();
    failure_ = nullptr;
    bindings_.clear();
}

void Segments::plan(const Executable& first, std::span<const Binding> outputs, bool block) {
    if (!preparing_) {
        const compile::Request& base = first.plan().request;
        compile::Request request{
            .output_textures = base.output_textures, .options = base.options, .device = base.device};
        bindings_ = flow_.describe(request);
        cache_.remove_if([&](const auto& held) { return held->model() != first.model(); });
        const auto known =
            std::ranges::find_if(cache_, [&](const auto& held) { return held->plan().serves(request, sizes_); });
        if (known != cache_.end()) {
            cache_.splice(cache_.begin(), cache_, known);
            pending_ = cache_.front();
            return pending_->resize(sizes_);
        }
        const auto earlier =
            std::ranges::find(cache_, request.start, [](const auto& held) { return held->plan().request.start; });
        if (earlier != cache_.end()) request.earlier = (*earlier)->plan().capacities;
        preparing_ =
            Preparation::start(context_, block, source_, first.model(), std::move(request), bindings_, outputs);
    }
    if (preparing_->stage == Preparation::Stage::Planning) {
        if (block) std::exchange(preparing_, nullptr)->abandoned = true;
        return;
    }
    if (preparing_->plan_failure) std::rethrow_exception(preparing_->plan_failure);
    // The plan may have been made for another instance, at other lengths.
    preparing_->plan->serves(preparing_->request, sizes_);
    pending_ = cache_.emplace_front(std::make_shared<Executable>(context_, std::move(preparing_)));
    pending_->resize(sizes_);
    if (cache_.size() > kSegmentsKept) cache_.pop_back();
}

void Segments::bind_outputs(graph::Queue& queue, const Executable& first, std::span<const Binding> outputs) {
    const Model& model = *first.model();
    for (size_t i = 0; i < outputs.size(); ++i) {
        const compile::Port& port = pending_->plan().outputs[i];
        const size_t declared = model.main().outputs.size();
        const TensorIndex tensor =
            i < declared ? model.main().outputs[i] : first.plan().request.options.pinned[i - declared];
        Binding& binding = bindings_.emplace_back(outputs[i]);
        require_room(model.tensors[tensor].name, sizes_.ports[pending_->plan().inputs.size() + i], binding);
        if (!binding.is_hosts()) binding.own = context_.memory().temporary(queue, port.capacity_bytes);
        binding.direct = false;
    }
}

std::shared_ptr<Executable> Segments::next(graph::Queue& queue, Executable& done, const Executable& first,
                                           const std::vector<Binding>& ports, Wait wait) {
    if (&done == &first) visited_.clear();
    if (!std::exchange(absorbed_, true)) flow_.absorb(queue, done);
    if (failure_) std::rethrow_exception(failure_);
    const bool block = wait >= Wait::Plans;
    if (!pending_) {
        if (!flow_.advance(queue, wait == Wait::Readbacks)) return nullptr;
        const std::span<const Binding> outputs = std::span(ports).subspan(first.plan().inputs.size());
        do {
            plan(first, outputs, block);
        } while (!pending_ && block);
        if (!pending_) return nullptr;
        if (!pending_->plan().stop) bind_outputs(queue, first, outputs);
    }
    while (!pending_->ready()) {
        if (!block) return nullptr;
        pending_->abandon();
        pending_->build_step(queue, bindings_, true);
    }
    absorbed_ = false;
    if (visited_.size() < kSegmentsKept && std::ranges::count(visited_, pending_) == 0) visited_.push_back(pending_);
    return std::move(pending_);
}

void Segments::trim() {
    cache_.remove_if([](const auto& held) { return held.use_count() == 1; });
}

Progress Segments::update() {
    if (!pending_ || failure_ || pending_->ready() || pending_->waiting()) return Progress::None;
    try {
        graph::Queue queue = context_.open_queue();
        return pending_->build_step(queue, bindings_, false) ? Progress::Program : Progress::Some;
    } catch (const std::exception&) {
        failure_ = std::current_exception();
        return Progress::None;
    }
}

}  // namespace tp::execute
