#include "runtime/compile/stages/partial_batches.hpp"

#include <algorithm>

#include "runtime/compile/stages/build_program.hpp"
#include "runtime/ir/analysis/batch.hpp"

namespace tp::compile {
namespace {

/// The numbers of rows that get limits. A run rounds its own number up to the next of these. They are close enough that
/// the extra rows are at most a quarter of those asked for, and at most a sixteenth of the capacity.
std::vector<int64_t> row_counts(int64_t capacity) {
    std::vector<int64_t> counts;
    for (int64_t rows = 1; rows < capacity; rows += std::max<int64_t>(std::min(rows / 4, capacity / 16), 1))
        counts.push_back(rows);
    return counts;
}

/// Follows the first `rows` of the outputs back through the footprints of the passes. A pass that mixes rows turns out
/// to need all of its input, so the result is right for any model.
RowLimits limits_for(const Passes& passes, const std::vector<Port>& outputs, int64_t rows, int64_t capacity) {
    const graph::Graph& graph = passes.graph;
    // For each resource, how many bytes at its start must be computed.
    std::vector<int64_t> needed(graph.resources.size());
    for (const Port& port : outputs) {
        if (port.resource)
            needed[*port.resource] = port.batch_axis == 0 ? port.bytes() / capacity * rows : port.bytes();
    }
    RowLimits limits{rows, std::vector<int64_t>(graph.passes.size(), 1)};
    for (auto pass = graph.passes.rbegin(); pass != graph.passes.rend(); ++pass) {
        const std::vector<kernels::Footprint>& footprints = passes.footprints[pass->tag];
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

/// The number of rows in a full batch, which is the first extent of the first input.
int64_t capacity_of(const Signature& signature) {
    return signature.inputs.empty() || signature.inputs[0].shape.empty() ? 1 : signature.inputs[0].shape[0];
}

/// The axis of an input that the model declares to be the batch, or -1. That is the first axis of the first input,
/// and in other inputs the axis that has the same symbol.
int declared_batch_axis(const Model& model, size_t input) {
    if (input == 0) return 0;
    const auto& first = model.tensors[model.main().inputs[0]].shape;
    const auto& own = model.tensors[model.main().inputs[input]].shape;
    if (!first || first->empty() || !names_one_extent(first->front()) || !own) return -1;
    const auto found = std::ranges::find(*own, first->front());
    return found == own->end() ? -1 : static_cast<int>(found - own->begin());
}

/// The axis that a state pair names, or -1 if it cannot be the batch because it has another extent, or because it is
/// fixed while the batch is free.
int named_batch_axis(const Model& model, const Signature& signature, const StatePair& pair, size_t input) {
    const auto is_free = [&](size_t port, size_t axis) {
        const auto& shape = model.tensors[model.main().inputs[port]].shape;
        return !shape || (axis < shape->size() && (*shape)[axis].is_free());
    };
    const Shape& shape = signature.inputs[input].shape;
    const bool fits = pair.batch_axis < std::ssize(shape) && shape[pair.batch_axis] == capacity_of(signature);
    return fits && (is_free(input, pair.batch_axis) || !is_free(0, 0)) ? pair.batch_axis : -1;
}

/// Follows the batch from the inputs through the program, and records where it ends up in each output.
void find_output_axes(const Model& model, const ir::Program& program, Signature& signature) {
    const int64_t capacity = capacity_of(signature);
    std::vector<std::optional<ir::BatchAxis>> found(program.definitions.size());
    for (size_t i = 0; i < program.inputs.size(); ++i) {
        const Terminal& terminal = signature.terminals[i];
        if (terminal.port == Terminal::kRandomKey || terminal.texture) continue;
        const int axis = declared_batch_axis(model, terminal.port);
        if (axis >= 0) found[terminal_value(program, i)] = {axis};
    }
    ir::follow_batch(program, capacity, found);
    for (size_t i = program.inputs.size(); i < signature.terminals.size(); ++i) {
        const Terminal& terminal = signature.terminals[i];
        const std::optional<ir::BatchAxis>& batch = found[terminal_value(program, i)];
        if (!batch || terminal.texture || terminal.is_count) continue;
        Port& port = signature.outputs[terminal.port];
        if (port.shape[batch->axis] == capacity) port.batch_axis = batch->axis;
    }
}

}  // namespace

Signature find_batch_axes(const Model& model, const ir::Program& program, Signature signature) {
    if (!signature.stop && capacity_of(signature) > 1) find_output_axes(model, program, signature);
    const auto position = [&](const std::vector<TensorIndex>& ports, const std::string& name) -> size_t {
        return std::ranges::find(ports, name, [&](TensorIndex i) { return model.tensors[i].name; }) - ports.begin();
    };
    for (const StatePair& pair : model.settings.state_pairs) {
        const size_t input = position(model.main().inputs, pair.input);
        Port& state = signature.inputs[input];
        state.batch_axis = named_batch_axis(model, signature, pair, input);
        if (signature.stop) continue;
        Port& next = signature.outputs[position(model.main().outputs, pair.output)];
        if (next.shape == state.shape && next.batch_axis >= 0) state.batch_axis = next.batch_axis;
        // The rows that are copied back into the state must be computed, so the two have to agree on the axis.
        next.batch_axis = next.shape == state.shape ? state.batch_axis : -1;
    }
    return signature;
}

std::vector<RowLimits> limit_rows(const Passes& passes, const Signature& signature) {
    const auto is_counted = [](const Port& port) { return port.counted_axis >= 0; };
    if (signature.stop || std::ranges::any_of(signature.outputs, is_counted)) return {};
    const int64_t capacity = capacity_of(signature);
    std::vector<RowLimits> limits;
    for (const int64_t rows : row_counts(capacity))
        limits.push_back(limits_for(passes, signature.outputs, rows, capacity));
    return limits;
}

}  // namespace tp::compile
