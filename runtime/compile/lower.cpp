#include "runtime/compile/images.hpp"
#include "runtime/compile/stages.hpp"
#include "runtime/model/error.hpp"

namespace tp::compile {

void lower(Work& work) {
    const Model& model = work.model;
    const Request& request = work.request;
    Plan& plan = work.plan;
    ir::Builder builder;

    std::vector<ir::Value> inputs;
    for (size_t i = 0; i < request.inputs.size(); ++i) {
        const Tensor& tensor = model.tensors[model.main().inputs[i]];
        const InputRequest& input = request.inputs[i];
        plan.inputs.push_back({tensor.type, input.tensor.shape});
        inputs.push_back(input.texture
                             ? from_texture(builder, tensor.name, plan.inputs.back(), *input.texture)
                             : builder.input(tensor.name, tensor.type, input.tensor.shape, input.tensor.values));
    }

    const std::vector<std::optional<ir::Value>> values = ops::lower_graph(model, builder, inputs);

    builder.set_source(ir::kNoOperator);
    std::vector<TensorIndex> wanted = model.main().outputs;
    wanted.insert(wanted.end(), request.options.pinned.begin(), request.options.pinned.end());
    std::vector<ir::Value> outputs;
    for (size_t i = 0; i < wanted.size(); ++i) {
        const std::string& name = model.tensors[wanted[i]].name;
        const std::optional<ir::Value>& value = values[wanted[i]];
        if (!value) fail(Fault::UnknownName, "{} has no value in the main graph, so it cannot be pinned", quote(name));
        plan.outputs.push_back({value->type, value->shape});
        const bool textured = i < request.output_textures.size() && request.output_textures[i];
        outputs.push_back(textured ? to_texture(builder, name, *value, *request.output_textures[i]) : *value);
    }
    work.program = builder.finish(outputs);

    for (size_t i = 0; i < plan.inputs.size(); ++i) {
        const auto& input = std::get<ir::Input>(work.program.definitions[work.program.inputs[i]].primitive);
        if (input.consulted && input.values->count() > 0) plan.inputs[i].assumed = input.values;
        plan.request.inputs[i].tensor.values.reset();
    }
}

}  // namespace tp::compile
