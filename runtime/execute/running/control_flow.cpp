#include "runtime/execute/running/control_flow.hpp"

#include "runtime/model/error.hpp"
#include "runtime/model/scopes.hpp"

namespace tp::execute {
namespace {

using enum ElementType;
using compile::Received;

Array scalar(ElementType type, int64_t number) {
    return Array::from_integers(type, {}, {number});
}

[[noreturn]] void refuse_endless() {
    fail(Fault::Unsupported, "the run's loops go past the limit of {} iterations; give them a trip count or an end",
         kMaxIterations);
}

}  // namespace

void ControlFlow::clear() {
    tensors_.clear();
    frames_.clear();
    model_.reset();
}

void ControlFlow::absorb(graph::Queue& queue, Executable& segment) {
    if (frames_.empty()) {
        model_ = segment.model();
        frames_.emplace_back();
        iterations_ = 0;
    }
    Frame& frame = frames_.back();
    const compile::Stop& stop = segment.plan().stop.value();
    if (std::exchange(frame.informed, false) && stop.end == frame.next)
        fail(Fault::Unsupported, "{}, which only the body of a Loop or an If may do", stop.reason);
    frame.next = stop.end;
    frame.due = false;
    tensors_.absorb(queue, segment);
}

bool ControlFlow::advance(graph::Queue& queue, bool block) {
    while (tensors_.settled(queue, block)) {
        const Frame& frame = frames_.back();
        if (frame.due) return true;
        const bool ended = frame.next == model_->graphs[frame.graph].operators.size();
        const Operator& op = current(ended ? frames_[frames_.size() - 2] : frame);
        try {
            ended ? end_body(queue, op) : resume(queue, op);
        } catch (const Error& error) {
            fail(error.fault(), "{}: {}", tp::describe(*model_, op), error.what());
        }
    }
    return false;
}

bool ControlFlow::is_given(const Operator& op, size_t input) const {
    return input < op.inputs.size() && model_->tensors[op.inputs[input]].kind != TensorKind::Empty;
}

SegmentTensor ControlFlow::tensor_of(TensorIndex tensor) {
    if (model_->tensors[tensor].kind == TensorKind::Initializer)
        return SegmentTensor::constant(model_->initializer(tensor));
    const SegmentTensor* value = tensors_.find(tensor);
    if (value == nullptr) fail(Fault::BadModel, "one of its inputs is omitted, but is required");
    return *value;
}

int64_t ControlFlow::decision(const char* what, TensorIndex tensor, ElementType type) {
    const SegmentTensor value = tensor_of(tensor);
    if (value.type == type && element_count(value.shape) == 1) return value.values.value().integer(0);
    fail(Fault::Shape, "{} is {} {}, but must be one {}", what, to_string(value.type), to_string(value.shape),
         to_string(type));
}

uint32_t ControlFlow::subgraph(const Operator& op, const char* name, size_t inputs, size_t outputs) const {
    const uint32_t index = std::get<GraphRef>(*op.attribute(name)).index;
    const Graph& graph = model_->graphs[index];
    if (graph.inputs.size() == inputs && graph.outputs.size() == outputs && outputs + 1 >= inputs) return index;
    fail(Fault::BadModel, "its '{}' has {} input(s) and {} output(s), which do not fit its own", name,
         graph.inputs.size(), graph.outputs.size());
}

// Goes on from an operator at which a segment stopped. If it has to fetch a value first, it returns, and is called
// again when the value has arrived. So does end_body().
void ControlFlow::resume(graph::Queue& queue, const Operator& op) {
    const bool steers = op.domain.empty() && (op.type == "If" || op.type == "Loop") && !is_kept(*model_, op);
    bool fetching = false;
    for (size_t i = 0; i < op.inputs.size() && (i < 2 || !steers); ++i) fetching |= tensors_.fetch(queue, op.inputs[i]);
    if (fetching) return;
    if (!steers) {
        frames_.back().due = frames_.back().informed = true;
    } else if (op.type == "If") {
        const bool taken = decision("the condition", op.inputs[0], Bool) != 0;
        frames_.push_back({subgraph(op, taken ? "then_branch" : "else_branch", 0, op.outputs.size())});
    } else {
        enter_loop(queue, op);
    }
}

void ControlFlow::enter_loop(graph::Queue& queue, const Operator& op) {
    std::vector<SegmentTensor> carried;
    for (size_t i = 2; i < op.inputs.size(); ++i) carried.push_back(tensor_of(op.inputs[i]));
    Frame body{subgraph(op, "body", carried.size() + 2, op.outputs.size() + 1)};
    body.trips = is_given(op, 0) ? decision("the trip count", op.inputs[0], Int64) : INT64_MAX;
    if (!is_given(op, 1) && body.trips > kMaxIterations) refuse_endless();
    body.stacks.resize(op.outputs.size() - carried.size());
    const bool starts = !is_given(op, 1) || decision("the condition", op.inputs[1], Bool) != 0;
    if ((!starts || body.trips <= 0) && !body.stacks.empty()) return skip_loop(op);
    frames_.push_back(std::move(body));
    iterate(queue, op, starts, std::move(carried));
}

// Only lowering can tell the shapes of scan outputs that no iteration gave. The next segment starts with the loop, and
// takes the trip count and the condition as constants, so it finds that there is no iteration.
void ControlFlow::skip_loop(const Operator& op) {
    for (size_t i = 0; i < 2; ++i) {
        if (SegmentTensor* value = is_given(op, i) ? tensors_.find(op.inputs[i]) : nullptr) value->is_constant = true;
    }
    frames_.back().due = frames_.back().informed = true;
}

void ControlFlow::end_body(graph::Queue& queue, const Operator& op) {
    Frame& frame = frames_.back();
    const std::vector<TensorIndex>& outputs = model_->graphs[frame.graph].outputs;
    const bool loops = op.type == "Loop";
    // Without a condition of its own, a loop ignores the one that its body gives.
    const bool asks = loops && is_given(op, 1) && frame.iterations + 1 < frame.trips;
    if (asks && tensors_.fetch(queue, outputs[0])) return;

    std::vector<SegmentTensor> results;
    for (size_t i = loops ? 1 : 0; i < outputs.size(); ++i) results.push_back(tensor_of(outputs[i]));
    if (!loops) return leave(op, std::move(results));
    for (auto stack = frame.stacks.rbegin(); stack != frame.stacks.rend(); ++stack, results.pop_back())
        push_slice(queue, *stack, frame.iterations, tensors_.on_gpu(queue, results.back()));
    ++frame.iterations;
    iterate(queue, op, !asks || decision("the condition", outputs[0], Bool) != 0, std::move(results));
}

void ControlFlow::iterate(graph::Queue& queue, const Operator& op, bool goes_on, std::vector<SegmentTensor> carried) {
    Frame& frame = frames_.back();
    const Graph& body = model_->graphs[frame.graph];
    if (!goes_on || frame.iterations >= frame.trips) {
        for (const Stack& stack : frame.stacks) carried.push_back(stacked(stack, frame.iterations));
        return leave(op, std::move(carried));
    }
    if (++iterations_ > kMaxIterations) refuse_endless();
    SegmentTensor number = tensors_.on_gpu(queue, SegmentTensor::constant(scalar(Int64, frame.iterations)));
    number.values = scalar(Int64, frame.iterations);
    tensors_.set(body.inputs[0], std::move(number));
    tensors_.set(body.inputs[1], SegmentTensor::constant(scalar(Bool, 1)));
    for (size_t i = 0; i < carried.size(); ++i) tensors_.set(body.inputs[i + 2], tensors_.on_gpu(queue, carried[i]));
    frame.next = 0;
    frame.due = true;
}

void ControlFlow::push_slice(graph::Queue& queue, Stack& stack, int64_t slices, const SegmentTensor& slice) {
    if (slices == 0) stack.slice = slice;
    stack.free_axes |= slice.free_axes;
    if (slice.type != stack.slice.type || slice.shape != stack.slice.shape) {
        fail(Fault::Shape, "a scan output was {} {}, but then {} {}", to_string(stack.slice.type),
             to_string(stack.slice.shape), to_string(slice.type), to_string(slice.shape));
    }
    const int64_t bytes = slice.bytes();
    element_count({slices + 1, element_count(slice.shape)});
    if (!stack.buffer || stack.buffer->buffer.size() < (slices + 1) * bytes) {
        const SharedBuffer old = std::exchange(stack.buffer, context_.memory().temporary(queue, (slices + 1) * bytes));
        if (old) queue.run(graph::Copy{old->attachment(), stack.buffer->attachment(), slices * bytes});
    }
    queue.run(graph::Copy{slice.place, stack.buffer->attachment() + slices * bytes, bytes});
}

SegmentTensor ControlFlow::stacked(const Stack& stack, int64_t slices) {
    Shape shape{slices};
    shape.insert(shape.end(), stack.slice.shape.begin(), stack.slice.shape.end());
    return {{{stack.slice.type, shape}, stack.buffer->attachment(), stack.buffer},
            std::nullopt,
            false,
            stack.free_axes << 1 | std::bitset<kMaxRank>(1)};
}

void ControlFlow::leave(const Operator& op, std::vector<SegmentTensor> results) {
    for (size_t i = 0; i < results.size(); ++i) {
        if (model_->tensors[op.outputs[i]].kind != TensorKind::Empty)
            tensors_.set(op.outputs[i], std::move(results[i]));
    }
    frames_.pop_back();
    ++frames_.back().next;
    frames_.back().due = true;
}

std::vector<Binding> ControlFlow::describe(compile::Request& request) {
    const Frame& frame = frames_.back();
    const Graph& graph = model_->graphs[frame.graph];
    request.start = {frame.graph, frame.next, frame.graph == 0 ? ir::kNoOperator : static_cast<int>(frames_[0].next),
                     true};
    std::vector<bool> needed = tensors_needed(*model_, graph, frame.next);
    for (const TensorIndex pinned : request.options.pinned) needed[pinned] = needed[pinned] || frame.graph == 0;
    // The segments ahead will write these tensors. Any values that they have now are left from the previous iteration
    // of a loop.
    const std::vector<bool> ahead = tensors_written(*model_, graph, frame.next, graph.operators.size());

    std::vector<Binding> bindings;
    for (TensorIndex tensor = 0; tensor < needed.size(); ++tensor) {
        const SegmentTensor* value = needed[tensor] && !ahead[tensor] ? tensors_.find(tensor) : nullptr;
        if (value == nullptr) continue;
        const auto kind = value->is_constant ? Received::Kind::Constant
                          : value->values    ? Received::Kind::Known
                                             : Received::Kind::OnGpu;
        request.received.push_back({tensor, value->type, kind, value->free_axes, value->fixed_elements});
        request.inputs.push_back({{value->shape, value->values}});
        bindings.push_back({.own = value->own});
    }
    return bindings;
}

float ControlFlow::progress() const {
    return frames_.empty() ? 0
                           : static_cast<float>(frames_[0].next) / static_cast<float>(model_->main().operators.size());
}

}  // namespace tp::execute
