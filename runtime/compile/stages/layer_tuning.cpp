#include "runtime/compile/stages/layer_tuning.hpp"

#include <fmt/format.h>

#include "runtime/ir/primitives/map.hpp"
#include "runtime/kernels/devices/variants.hpp"

namespace tp::compile {

LayerTuning::LayerTuning(const ir::Program& program, kernels::Device device, std::string variant)
    : device_(std::move(device)), variant_(std::move(variant)) {
    for (const ir::Definition& definition : program.definitions) {
        std::string key = definition.primitive->tuning_name();
        if (definition.source == ir::kNoOperator || key.empty()) continue;
        if (definition.primitive->fusion() == ir::Fusion::Tiled) {
            for (const ir::ValueId id : definition.primitive->operands()) {
                const ir::Dequantisation* dequantisation = dequantisation_of(program.definitions[id]);
                const ir::Value& stored = program.value(dequantisation ? dequantisation->quantised : id);
                key += fmt::format(" {} {}", to_string(stored.type), formula(stored.shape));
            }
        }
        keys_.emplace(definition.source, fmt::format("{} to {}", key, formula(definition.value.shape)));
    }
}

std::string LayerTuning::key(int source) const {
    const auto found = keys_.find(source);
    return found == keys_.end() ? "" : found->second;
}

kernels::Device LayerTuning::device_for(int source) const {
    if (!variant_.empty()) return with_variant(device_, variant_);
    const auto found = keys_.find(source);
    if (!device_.choices || found == keys_.end() || !device_.choices->contains(found->second)) return device_;
    return with_variant(device_, device_.choices->at(found->second));
}

}  // namespace tp::compile
