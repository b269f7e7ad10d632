#include "runtime/ops/helpers/empty_loop.hpp"

#include <algorithm>

#include "runtime/model/scopes.hpp"
#include "runtime/ops/graph_walker.hpp"

namespace tp::ops {
namespace {

using Values = std::vector<Value>;
using Sources = std::vector<std::pair<TensorIndex, Value>>;

/// Returns the cost of listing the tensors that a graph uses, in ir::LoweringBudget's units of work.
int64_t work_to_walk(const Model& model, const Graph& graph) {
    int64_t work = std::ssize(graph.outputs);
    for (const Operator& op : graph.operators) {
        work += 1 + std::ssize(op.inputs) + std::ssize(op.outputs);
        for (const GraphRef inner : subgraphs(op)) work += work_to_walk(model, model.graphs[inner.index]);
    }
    return work;
}

/// Returns the body's inputs and the tensors that it reads from the graphs around it, except for initializers.
Sources sources_of(const Call& c, const Graph& body, const Values& inputs) {
    const Model& model = c.walker().model();
    const std::vector<bool> needed = tensors_needed(model, body, 0);
    std::vector<bool> own = tensors_written(model, body, 0, body.operators.size());
    Sources sources;
    for (size_t i = 0; i < inputs.size(); ++i) {
        own[body.inputs[i]] = true;
        sources.emplace_back(body.inputs[i], inputs[i]);
    }
    for (TensorIndex tensor = 0; tensor < needed.size(); ++tensor) {
        const std::optional<Value>& value = c.walker().values()[tensor];
        if (needed[tensor] && !own[tensor] && value && model.tensors[tensor].kind != TensorKind::Initializer)
            sources.emplace_back(tensor, *value);
    }
    if (std::ranges::any_of(
            sources, [&](const auto& source) { return std::ranges::any_of(source.second.shape, &Size::is_counted); }))
        throw ir::Undecided("it depends on a size that the GPU decides");
    return sources;
}

/// Returns zeros with the type and shape of `value`, but with `extent` in place of each extent of 0.
Value made_up(ir::Builder& builder, const Value& value, int64_t extent) {
    Shape shape = value.shape;
    std::ranges::replace(shape, 0, extent);
    return builder.zeros(value.type, shape);
}

/// Lowers one iteration on made-up data, in a separate builder, and returns the body's outputs from `first` on. Only
/// their types and shapes are valid after the call. Returns none if the body cannot be lowered.
Values trial_iteration(const Call& c, const Graph& body, const Sources& sources, size_t first, int64_t extent) {
    // Short lists of constants may decide shapes, so they keep their values.
    std::vector<std::optional<Array>> lists;
    for (const auto& [tensor, value] : sources) {
        const bool keep = value.count() > 0 && value.count() <= Call::kMaxList && c.builder.is_constant(value) &&
                          c.builder.is_cheap(value);
        lists.push_back(keep ? std::optional(c.builder.host(value)) : std::nullopt);
    }
    ir::Builder builder;
    builder.budget() = c.builder.budget();
    Values results;
    try {
        GraphWalker walker(c.walker().model(), builder, Decisions::OnCpu, false);
        for (size_t i = 0; i < sources.size(); ++i) {
            const std::optional<Array>& list = lists[i];
            walker.define(sources[i].first,
                          list ? builder.constant(*list) : made_up(builder, sources[i].second, extent));
        }
        for (const Operator& op : body.operators) {
            walker.lower(op);
            // Made-up zeros often lead to empty crops and selections, so those are made up again. An empty list is left
            // alone, because it may be a shape or an omitted input.
            for (const TensorIndex output : op.outputs) {
                const std::optional<Value>& value = walker.values()[output];
                if (value && value->count() == 0 && value->rank() > 1)
                    walker.define(output, made_up(builder, *value, extent));
            }
        }
        for (size_t i = first; i < body.outputs.size(); ++i) results.push_back(walker.value(body.outputs[i]));
    } catch (const std::runtime_error&) {
        results.clear();
    }
    c.builder.budget() = builder.budget();
    return results;
}

Value as_declared(ir::Builder& builder, const Tensor& tensor) {
    if (!is_supported(tensor.type)) {
        fail(Fault::BadModel,
             "it has no iterations, and the type of its body's output {} is unknown; declare that type",
             quote(tensor.name));
    }
    Sizes shape;
    for (const Dimension& dimension : tensor.shape.value_or(std::vector<Dimension>()))
        shape.push_back(std::max<int64_t>(dimension.size, 0));
    return builder.zeros(tensor.type, shape);
}

}  // namespace

Values empty_loop_outputs(const Call& c, const Graph& body, const Values& inputs, size_t first) {
    const Model& model = c.walker().model();
    c.builder.budget().spend_work(std::ssize(model.tensors) + work_to_walk(model, body));
    const Sources sources = sources_of(c, body, inputs);
    // An extent that differs between these two trials depends on the made-up extent, and so becomes 0.
    const Values one = trial_iteration(c, body, sources, first, 1);
    const Values two = one.empty() ? one : trial_iteration(c, body, sources, first, 2);
    Values results;
    for (size_t i = 0; first + i < body.outputs.size(); ++i) {
        if (one.empty()) {
            results.push_back(as_declared(c.builder, model.tensors[body.outputs[first + i]]));
            continue;
        }
        Sizes shape = one[i].shape;
        const Sizes& other = two.empty() || two[i].rank() != one[i].rank() ? one[i].shape : two[i].shape;
        for (size_t axis = 0; axis < shape.size(); ++axis) {
            if (shape[axis] != other[axis]) shape[axis] = 0;
        }
        results.push_back(c.builder.zeros(one[i].type, shape));
    }
    return results;
}

}  // namespace tp::ops
