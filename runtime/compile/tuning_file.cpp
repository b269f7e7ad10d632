// Which variant of the kernels each layer gets.
#include "runtime/compile/tuning_file.hpp"

#include <nlohmann/json.hpp>

#include "runtime/compile/stages.hpp"
#include "runtime/compile/stages/fusion/usage.hpp"
#include "runtime/kernels/devices/variants.hpp"
#include "runtime/model/error.hpp"

namespace tp::compile {

kernels::Choices read_choices(std::string_view text, std::string_view renderer) {
    try {
        // Parsing does not recurse, but a copy would, as deep as the text is nested.
        const nlohmann::json document = nlohmann::json::parse(text);
        return document.at("tensorpass_tuning").value(std::string(renderer), kernels::Choices{});
    } catch (const nlohmann::json::exception& error) {
        fail(Fault::InvalidArgument, "the tuning is not what `tensorpass tune` writes: {}", printable(error.what()));
    }
}

void name_layers(Work& work) {
    const ir::Program& program = work.program;
    for (const ir::Definition& definition : program.definitions) {
        const auto* reduce = std::get_if<ir::Reduce>(&definition.primitive);
        const std::vector<ir::ValueId> operands = product_operands(definition);
        if (definition.source == ir::kNoOperator || (operands.empty() && reduce == nullptr)) continue;
        std::string key = reduce ? "reduce " + to_string(reduce->extents)
                          : std::holds_alternative<ir::Conv>(definition.primitive) ? "conv"
                                                                                   : "matmul";
        for (const ir::ValueId id : operands) {
            const ir::Dequantisation* dequantisation = dequantisation_of(program.definitions[id]);
            const ir::Value& held = program.value(dequantisation ? dequantisation->quantised : id);
            key += fmt::format(" {} {}", to_string(held.type), to_string(held.shape));
        }
        work.layers.emplace(definition.source, fmt::format("{} to {}", key, to_string(definition.value.shape)));
    }
}

kernels::Device Work::device_for(int source) const {
    const kernels::Device& device = request.device;
    if (!request.options.variant.empty()) return with_variant(device, request.options.variant);
    const auto layer = layers.find(source);
    if (!device.choices || layer == layers.end() || !device.choices->contains(layer->second)) return device;
    return with_variant(device, device.choices->at(layer->second));
}

}  // namespace tp::compile
