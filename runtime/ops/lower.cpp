#include "runtime/ops/lower.hpp"

#include "runtime/model/error.hpp"
#include "runtime/ops/lowering.hpp"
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

std::vector<std::optional<ir::Value>> lower_graph(const Model& model, ir::Builder& builder,
                                                  const std::vector<ir::Value>& inputs) {
    require_supported(model);
    Lowering lowering(model, builder);
    lowering.graph(model.main(), inputs);
    return lowering.values();
}

ir::Program lower(const Model& model, const std::vector<InputSpec>& inputs) {
    require_supported(model);
    const Graph& graph = model.main();
    if (inputs.size() != graph.inputs.size()) {
        fail(Fault::InvalidArgument, "the model has {} input(s), but {} were given", graph.inputs.size(),
             inputs.size());
    }
    ir::Builder builder;
    std::vector<ir::Value> values;
    for (size_t i = 0; i < inputs.size(); ++i) {
        values.push_back(declare_input(builder, model.tensors[graph.inputs[i]], inputs[i]));
    }
    return builder.finish(Lowering(model, builder).graph(graph, values));
}

}  // namespace tp::ops
