#include <algorithm>

#include "runtime/compile/stages.hpp"
#include "runtime/ir/analysis/batch.hpp"

namespace tp::compile {
namespace {

/// Row counts are rounded up to one of these, so that at most a quarter of the work, or a sixteenth of the whole, is
/// spent on rows that nobody asked for.
std::vector<int64_t> row_steps(int64_t capacity) {
    std::vector<int64_t> steps;
    for (int64_t rows = 1; rows < capacity; rows += std::max<int64_t>(std::min(rows / 4, capacity / 16), 1))
        steps.push_back(rows);
    return steps;
}

// A pass whose rows depend on one another simply turns out to need all of its input, so any model stays right.
RowLimits limits_for(const Work& work, int64_t rows, int64_t capacity) {
    const graph::Graph& graph = work.plan.graph;
    // By resource: how many of its first bytes must be right.
    std::vector<int64_t> needed(graph.resources.size());
    for (const Port& port : work.plan.outputs) {
        if (port.resource)
            needed[*port.resource] = port.batch_axis == 0 ? port.bytes() / capacity * rows : port.bytes();
    }
    RowLimits limits{rows, std::vector<int64_t>(graph.passes.size(), 1)};
    for (auto pass = graph.passes.rbegin(); pass != graph.passes.rend(); ++pass) {
        const std::vector<kernels::Footprint>& footprints = work.footprints[pass->tag];
        int64_t& items = limits.items[pass->tag];
        for (size_t i = 0; i < pass->uses.size(); ++i) {
            const graph::Use& use = pass->uses[i];
            const int64_t bytes = use.access == graph::Access::Image ? footprints[i].bytes : needed[use.resource];
            if (writes(use.access)) items = std::max(items, footprints[i].items_for(bytes, pass->items()));
        }
        for (size_t i = 0; i < pass->uses.size(); ++i) {
            if (writes(pass->uses[i].access)) continue;
            int64_t& bytes = needed[pass->uses[i].resource];
            bytes = std::max(bytes, footprints[i].high(0, items));
        }
    }
    return limits;
}

int64_t capacity_of(const Plan& plan) {
    return plan.inputs.empty() || plan.inputs[0].shape.empty() ? 1 : plan.inputs[0].shape[0];
}

/// The axis of an input that the model declares to be the batch, or -1: the first input's first axis, and any axis
/// that has the same symbol.
int declared_batch_axis(const Model& model, size_t input) {
    if (input == 0) return 0;
    const auto& first = model.tensors[model.main().inputs[0]].shape;
    const auto& own = model.tensors[model.main().inputs[input]].shape;
    if (!first || first->empty() || !names_one_extent(first->front()) || !own) return -1;
    const auto found = std::ranges::find(*own, first->front());
    return found == own->end() ? -1 : static_cast<int>(found - own->begin());
}

/// The axis that a state pair names, or -1 if it cannot be the batch: it has another extent, or is fixed while the
/// batch is free.
int named_batch_axis(const Work& work, const StatePair& pair, size_t input) {
    const auto is_free = [&](size_t port, size_t axis) {
        const auto& shape = work.model.tensors[work.model.main().inputs[port]].shape;
        return !shape || (axis < shape->size() && (*shape)[axis].is_free());
    };
    const Shape& shape = work.plan.inputs[input].shape;
    const bool fits = pair.batch_axis < std::ssize(shape) && shape[pair.batch_axis] == capacity_of(work.plan);
    return fits && (is_free(input, pair.batch_axis) || !is_free(0, 0)) ? pair.batch_axis : -1;
}

void find_output_axes(Work& work) {
    const int64_t capacity = capacity_of(work.plan);
    std::vector<std::optional<ir::BatchAxis>> found(work.program.definitions.size());
    for (size_t i = 0; i < work.program.inputs.size(); ++i) {
        const Terminal& terminal = work.terminals[i];
        if (terminal.port == Terminal::kRandomKey || terminal.texture) continue;
        const int axis = declared_batch_axis(work.model, terminal.port);
        if (axis >= 0) found[work.terminal_value(i)] = {axis};
    }
    ir::follow_batch(work.program, capacity, found);
    for (size_t i = work.program.inputs.size(); i < work.terminals.size(); ++i) {
        const Terminal& terminal = work.terminals[i];
        const std::optional<ir::BatchAxis>& batch = found[work.terminal_value(i)];
        if (!batch || terminal.texture || terminal.is_count) continue;
        Port& port = work.plan.outputs[terminal.port];
        if (port.shape[batch->axis] == capacity) port.batch_axis = batch->axis;
    }
}

}  // namespace

void find_batch_axes(Work& work) {
    if (!work.plan.stop && capacity_of(work.plan) > 1) find_output_axes(work);
    const auto position = [&](const std::vector<TensorIndex>& ports, const std::string& name) -> size_t {
        return std::ranges::find(ports, name, [&](TensorIndex i) { return work.model.tensors[i].name; }) -
               ports.begin();
    };
    for (const StatePair& pair : work.model.settings.state_pairs) {
        const size_t input = position(work.model.main().inputs, pair.input);
        Port& state = work.plan.inputs[input];
        state.batch_axis = named_batch_axis(work, pair, input);
        if (work.plan.stop) continue;
        Port& next = work.plan.outputs[position(work.model.main().outputs, pair.output)];
        if (next.shape == state.shape && next.batch_axis >= 0) state.batch_axis = next.batch_axis;
        // Whatever is copied back must have been computed.
        next.batch_axis = next.shape == state.shape ? state.batch_axis : -1;
    }
}

void limit_rows(Work& work) {
    const int64_t capacity = capacity_of(work.plan);
    for (const int64_t rows : row_steps(capacity)) work.plan.row_limits.push_back(limits_for(work, rows, capacity));
}

}  // namespace tp::compile
