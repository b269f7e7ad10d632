#include "runtime/ops/lower.hpp"

#include "runtime/model/error.hpp"
#include "runtime/model/scopes.hpp"
#include "runtime/ops/graph_walker.hpp"
#include "runtime/ops/support.hpp"

namespace tp::ops {
namespace {

ir::Value declare_input(ir::Builder& builder, const Tensor& tensor, const InputSpec& spec) {
    if (spec.values && spec.values->type != tensor.type) {
        fail(Fault::Type, "the input {} is {}, but was given {} values", quote(tensor.name), to_string(tensor.type),
             to_string(spec.values->type));
    }
    if (spec.values && spec.values->shape != spec.shape) {
        fail(Fault::Shape, "the input {} has the shape {}, but was given values of shape {}", quote(tensor.name),
             to_string(spec.shape), to_string(spec.values->shape));
    }
    return builder.input(tensor.name, tensor.type, spec.shape, spec.values);
}

}  // namespace

Lowered lower_segment(const Model& model, ir::Builder& builder, const Start& start,
                      const std::vector<std::pair<TensorIndex, ir::Value>>& given, Decisions decisions,
                      std::span<Cache> caches) {
    if (!start.resumes) require_supported(model);
    builder.budget().limit_work(kMaxLoweringWork);
    if (decisions != Decisions::OnCpu)
        builder.budget().limit_steps(kMaxLoweringSteps + static_cast<int64_t>(model.blob.size()));
    GraphWalker walker(model, builder, decisions, start.resumes);
    walker.set_caches(caches);
    for (const auto& [tensor, value] : given) walker.define(tensor, value);
    const Graph& graph = model.graphs[start.graph];
    Lowered lowered{.end = start.op};
    try {
        for (; lowered.end < graph.operators.size(); ++lowered.end) {
            builder.set_source(start.graph == 0 ? static_cast<int>(lowered.end) : start.owner);
            walker.lower(graph.operators[lowered.end]);
        }
    } catch (const ir::Undecided& undecided) {
        lowered.reason = undecided.what();
    }
    builder.set_source(ir::kNoOperator);
    for (const TensorIndex output : graph.outputs) {
        if (model.tensors[output].kind == TensorKind::Initializer) walker.stored(output);
    }
    lowered.values = walker.values();
    const std::vector<bool> unreached = tensors_written(model, graph, lowered.end, graph.operators.size());
    for (size_t tensor = 0; tensor < unreached.size(); ++tensor) {
        if (unreached[tensor]) lowered.values[tensor].reset();
    }
    return lowered;
}

Lowered lower_graph(const Model& model, ir::Builder& builder, const std::vector<ir::Value>& inputs,
                    Decisions decisions) {
    std::vector<std::pair<TensorIndex, ir::Value>> given;
    given.reserve(inputs.size());
    for (const ir::Value& input : inputs) given.emplace_back(model.main().inputs.at(given.size()), input);
    return lower_segment(model, builder, {}, given, decisions);
}

ir::Program lower(const Model& model, const std::vector<InputSpec>& inputs, Decisions decisions) {
    require_supported(model);
    const Graph& graph = model.main();
    if (inputs.size() != graph.inputs.size()) {
        fail(Fault::InvalidArgument, "the model has {} input(s), but {} were given", graph.inputs.size(),
             inputs.size());
    }
    ir::Builder builder;
    std::vector<ir::Value> values;
    values.reserve(inputs.size());
    for (size_t i = 0; i < inputs.size(); ++i) {
        values.push_back(declare_input(builder, model.tensors[graph.inputs[i]], inputs[i]));
    }
    const Lowered lowered = lower_graph(model, builder, values, decisions);
    if (!lowered.reason.empty()) fail(Fault::MissingInput, "{}", lowered.reason);
    values.clear();
    for (const TensorIndex output : graph.outputs) values.push_back(lowered.values[output].value());
    return builder.finish(values);
}

}  // namespace tp::ops
