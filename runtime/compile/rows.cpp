#include <algorithm>

#include "runtime/compile/stages.hpp"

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
        const bool batched = !port.shape.empty() && port.shape[0] == capacity;
        if (port.resource) needed[*port.resource] = batched ? port.bytes() / capacity * rows : port.bytes();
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
            if (writes(pass->uses[i].access) || graph.resources[pass->uses[i].resource].imported) continue;

            int64_t& bytes = needed[pass->uses[i].resource];
            bytes = std::max(bytes, footprints[i].high(0, items));
        }
    }
    return limits;
}

}  // namespace

void limit_rows(Work& work) {
    const std::vector<Port>& inputs = work.plan.inputs;
    const int64_t capacity = inputs.empty() || inputs[0].shape.empty() ? 1 : inputs[0].shape[0];
    for (const int64_t rows : row_steps(capacity)) work.plan.row_limits.push_back(limits_for(work, rows, capacity));
}

}  // namespace tp::compile
