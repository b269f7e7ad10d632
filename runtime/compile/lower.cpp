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
        plan.inputs.push_back({tensor.type, input.tensor.shape, {}, std::vector<TexturePort>(input.textures.size())});
        plan.request.inputs[i].tensor.values.reset();
        for (size_t k = 0; k < input.textures.size(); ++k) work.terminals.push_back({false, i, k});
        if (input.textures.empty()) work.terminals.push_back({false, i});
        inputs.push_back(input.textures.empty()
                             ? builder.input(tensor.name, tensor.type, input.tensor.shape, input.tensor.values)
                             : from_textures(builder, tensor.name, plan.inputs.back(), input.textures));
    }

    const std::vector<std::optional<ir::Value>> values = ops::lower_graph(model, builder, inputs);

    if (builder.program().inputs.size() > work.terminals.size())
        work.terminals.push_back({false, Terminal::kRandomKey});

    builder.set_source(ir::kNoOperator);
    std::vector<TensorIndex> wanted = model.main().outputs;
    wanted.insert(wanted.end(), request.options.pinned.begin(), request.options.pinned.end());
    std::vector<ir::Value> outputs;
    for (size_t i = 0; i < wanted.size(); ++i) {
        const std::string& name = model.tensors[wanted[i]].name;
        const std::optional<ir::Value>& value = values[wanted[i]];
        if (!value) fail(Fault::UnknownName, "{} has no value in the main graph, so it cannot be pinned", quote(name));
        const Textures textures = i < request.output_textures.size() ? request.output_textures[i] : Textures{};
        plan.outputs.push_back({value->type, value->shape, {}, std::vector<TexturePort>(textures.size())});
        if (textures.size() > 1) work.terminals.push_back({true, i, 1});
        outputs.push_back(textures.empty() ? *value : to_texture(builder, name, *value, textures));
    }
    work.program = builder.finish(outputs);
    for (size_t i = 0; i < wanted.size(); ++i) {
        work.terminals.push_back({true, i, plan.outputs[i].textures.empty() ? std::nullopt : std::optional<size_t>(0)});
    }

    for (size_t i = 0; i < work.program.inputs.size(); ++i) {
        const auto& input = std::get<ir::Input>(work.program.definitions[work.program.inputs[i]].primitive);
        if (input.consulted && input.values->count() > 0) plan.inputs[work.terminals[i].port].assumed = input.values;
    }
}

}  // namespace tp::compile
