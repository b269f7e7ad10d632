#include "editor/importer/edits/trial.hpp"

#include "runtime/model/error.hpp"
#include "runtime/ops/lower.hpp"

namespace tp::importer {

std::optional<ir::Program> try_lowering(const Model& model) {
    std::vector<ops::InputSpec> inputs;
    for (const TensorIndex input : model.main().inputs) {
        const std::optional<Shape> shape = fixed_shape(model.tensors[input]);
        if (!shape) return std::nullopt;
        inputs.push_back({*shape, std::nullopt});
    }
    try {
        return ops::lower(model, inputs);
    } catch (const Error& error) {
        if (error.fault() != Fault::MissingInput) throw;
        return std::nullopt;
    }
}

std::optional<ir::Program> trial_program(Model model, const Extents& extents) {
    for (const TensorIndex input : model.main().inputs) {
        std::optional<std::vector<Dimension>>& shape = model.tensors[input].shape;
        if (!shape) return std::nullopt;
        for (size_t axis = 0; axis < shape->size(); ++axis) {
            if ((*shape)[axis].is_free()) (*shape)[axis] = {extents(input, axis), ""};
        }
    }
    try {
        return try_lowering(model);
    } catch (const Error&) {
        return std::nullopt;
    }
}

}  // namespace tp::importer
