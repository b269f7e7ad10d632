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
    fail(Fault::Unsupported, "the run's loops go past the limit of {} turns; give them a trip count or an end",
         kMaxTurns);
}

}  // namespace

void Flow::clear() {
    scope_.clear();
    frames_.clear();
    model_.reset();
}

void Flow::absorb(graph::Queue& queue, Executable& segment) {
    if (frames_.empty()) {
        model_ = segment.model();
        frames_.emplace_back();
        turns_ = 0;
    }
    Frame& frame = frames_.back();
    const compile::Stop& stop = segment.plan().stop.value();
    if (std::exchange(frame.informed, false) && stop.end == frame.next)
        fail(Fault::Unsupported, "{}, which only the body of a Loop or an If may do", stop.reason);
    frame.next = stop.end;
    frame.due = false;
    scope_.absorb(queue, segment);
}

bool Flow::advance(graph::Queue& queue, bool block) {
    while (scope_.settled(queue, block)) {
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

bool Flow::is_given(const Operator& op, size_t input) const {
    return input < op.inputs.size() && model_->tensors[op.inputs[input]].kind != TensorKind::Empty;
}

Kept Flow::value(TensorIndex tensor) {
    if (model_->tensors[tensor].kind == TensorKind::Initializer) return Kept::constant(model_->initializer(tensor));
    const Kept* kept = scope_.find(tensor);
    if (kept == nullptr) fail(Fault::BadModel, "one of its inputs is omitted, but is required");
    return *kept;
}

int64_t Flow::decision(const char* what, TensorIndex tensor, ElementType type) {
    const Kept kept = value(tensor);
    if (kept.type == type && element_count(kept.shape) == 1) return kept.values.value().integer(0);
    fail(Fault::Shape, "{} is {} {}, but must be one {}", what, to_string(kept.type), to_string(kept.shape),
         to_string(type));
}

uint32_t Flow::subgraph(const Operator& op, const char* name, size_t inputs, size_t outputs) const {
    const uint32_t index = std::get<GraphRef>(*op.attribute(name)).index;
    const Graph& graph = model_->graphs[index];
    if (graph.inputs.size() == inputs && graph.outputs.size() == outputs && outputs + 1 >= inputs) return index;
    fail(Fault::BadModel, "its '{}' has {} input(s) and {} output(s), which do not fit its own", name,
         graph.inputs.size(), graph.outputs.size());
}

// This and end_body() come again after each fetch that they start.
void Flow::resume(graph::Queue& queue, const Operator& op) {
    const bool steers = op.domain.empty() && (op.type == "If" || op.type == "Loop") && !is_kept(*model_, op);
    bool fetching = false;
    for (size_t i = 0; i < op.inputs.size() && (i < 2 || !steers); ++i) fetching |= scope_.fetch(queue, op.inputs[i]);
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

void Flow::enter_loop(graph::Queue& queue, const Operator& op) {
    std::vector<Kept> carried;
    for (size_t i = 2; i < op.inputs.size(); ++i) carried.push_back(value(op.inputs[i]));
    Frame body{subgraph(op, "body", carried.size() + 2, op.outputs.size() + 1)};
    body.trips = is_given(op, 0) ? decision("the trip count", op.inputs[0], Int64) : INT64_MAX;
    if (!is_given(op, 1) && body.trips > kMaxTurns) refuse_endless();
    body.stacks.resize(op.outputs.size() - carried.size());
    const bool starts = !is_given(op, 1) || decision("the condition", op.inputs[1], Bool) != 0;
    if ((!starts || body.trips <= 0) && !body.stacks.empty()) return skip_loop(op);
    frames_.push_back(std::move(body));
    take_turn(queue, op, starts, std::move(carried));
}

// Only lowering can tell the shapes of scan outputs that no turn gave. The next segment starts with the loop, and takes
// the trip count and the condition as constants, so it finds that there is no turn.
void Flow::skip_loop(const Operator& op) {
    for (size_t i = 0; i < 2; ++i) {
        if (Kept* kept = is_given(op, i) ? scope_.find(op.inputs[i]) : nullptr) kept->is_constant = true;
    }
    frames_.back().due = frames_.back().informed = true;
}

void Flow::end_body(graph::Queue& queue, const Operator& op) {
    Frame& frame = frames_.back();
    const std::vector<TensorIndex>& outputs = model_->graphs[frame.graph].outputs;
    const bool loops = op.type == "Loop";
    // Without a condition of its own, a loop ignores the one that its body gives.
    const bool asks = loops && is_given(op, 1) && frame.turns + 1 < frame.trips;
    if (asks && scope_.fetch(queue, outputs[0])) return;

    std::vector<Kept> results;
    for (size_t i = loops ? 1 : 0; i < outputs.size(); ++i) results.push_back(value(outputs[i]));
    if (!loops) return leave(op, std::move(results));
    for (auto stack = frame.stacks.rbegin(); stack != frame.stacks.rend(); ++stack, results.pop_back())
        push_layer(queue, *stack, frame.turns, scope_.on_gpu(queue, results.back()));
    ++frame.turns;
    take_turn(queue, op, !asks || decision("the condition", outputs[0], Bool) != 0, std::move(results));
}

void Flow::take_turn(graph::Queue& queue, const Operator& op, bool goes_on, std::vector<Kept> carried) {
    Frame& frame = frames_.back();
    const Graph& body = model_->graphs[frame.graph];
    if (!goes_on || frame.turns >= frame.trips) {
        for (const Stack& stack : frame.stacks) carried.push_back(stacked(stack, frame.turns));
        return leave(op, std::move(carried));
    }
    if (++turns_ > kMaxTurns) refuse_endless();
    Kept number = scope_.on_gpu(queue, Kept::constant(scalar(Int64, frame.turns)));
    number.values = scalar(Int64, frame.turns);
    scope_.set(body.inputs[0], std::move(number));
    scope_.set(body.inputs[1], Kept::constant(scalar(Bool, 1)));
    for (size_t i = 0; i < carried.size(); ++i) scope_.set(body.inputs[i + 2], scope_.on_gpu(queue, carried[i]));
    frame.next = 0;
    frame.due = true;
}

void Flow::push_layer(graph::Queue& queue, Stack& stack, int64_t layers, const Kept& layer) {
    if (layers == 0) stack.layer = layer;
    if (layer.type != stack.layer.type || layer.shape != stack.layer.shape) {
        fail(Fault::Shape, "a scan output was {} {}, but then {} {}", to_string(stack.layer.type),
             to_string(stack.layer.shape), to_string(layer.type), to_string(layer.shape));
    }
    const int64_t bytes = layer.bytes();
    element_count({layers + 1, element_count(layer.shape)});
    if (!stack.buffer || stack.buffer->buffer.size() < (layers + 1) * bytes) {
        const SharedBuffer old = std::exchange(stack.buffer, context_.memory().temporary(queue, (layers + 1) * bytes));
        if (old) queue.run(graph::Copy{old->attachment(), stack.buffer->attachment(), layers * bytes});
    }
    queue.run(graph::Copy{layer.place, stack.buffer->attachment() + layers * bytes, bytes});
}

Kept Flow::stacked(const Stack& stack, int64_t layers) {
    Shape shape{layers};
    shape.insert(shape.end(), stack.layer.shape.begin(), stack.layer.shape.end());
    return {{{stack.layer.type, shape}, stack.buffer->attachment(), stack.buffer}};
}

void Flow::leave(const Operator& op, std::vector<Kept> results) {
    for (size_t i = 0; i < results.size(); ++i) {
        if (model_->tensors[op.outputs[i]].kind != TensorKind::Empty) scope_.set(op.outputs[i], std::move(results[i]));
    }
    frames_.pop_back();
    ++frames_.back().next;
    frames_.back().due = true;
}

std::vector<Binding> Flow::describe(compile::Request& request) {
    const Frame& frame = frames_.back();
    const Graph& graph = model_->graphs[frame.graph];
    request.start = {frame.graph, frame.next, frame.graph == 0 ? ir::kNoOperator : static_cast<int>(frames_[0].next),
                     true};
    std::vector<bool> needed = tensors_needed(*model_, graph, frame.next);
    for (const TensorIndex pinned : request.options.pinned) needed[pinned] = needed[pinned] || frame.graph == 0;
    // What a loop's last turn left of these is stale.
    const std::vector<bool> ahead = tensors_written(*model_, graph, frame.next, graph.operators.size());

    std::vector<Binding> bindings;
    for (TensorIndex tensor = 0; tensor < needed.size(); ++tensor) {
        const Kept* kept = needed[tensor] && !ahead[tensor] ? scope_.find(tensor) : nullptr;
        if (kept == nullptr) continue;
        const auto kind = kept->is_constant ? Received::Kind::Constant
                          : kept->values    ? Received::Kind::Known
                                            : Received::Kind::OnGpu;
        request.received.push_back({tensor, kept->type, kind});
        request.inputs.push_back({{kept->shape, kept->values}});
        bindings.push_back({.own = kept->own});
    }
    return bindings;
}

float Flow::progress() const {
    return frames_.empty() ? 0
                           : static_cast<float>(frames_[0].next) / static_cast<float>(model_->main().operators.size());
}

}  // namespace tp::execute
