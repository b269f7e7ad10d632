#include "editor/importer/edits/trial.hpp"

#include <algorithm>
#include <utility>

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

void declare_outputs(Model& model) {
    const auto is_undeclared = [&](TensorIndex output) {
        return !model.tensors[output].shape || model.tensors[output].type == ElementType::Undefined;
    };
    const std::vector<TensorIndex>& outputs = model.main().outputs;
    if (std::ranges::none_of(outputs, is_undeclared)) return;
    const auto trial = [&](int64_t batch, int64_t extent) {
        return trial_program(model, [&](TensorIndex input, size_t axis) {
            const auto pair =
                std::ranges::find(model.settings.state_pairs, model.tensors[input].name, &StatePair::input);
            if (pair == model.settings.state_pairs.end()) return axis == 0 ? batch : extent;
            return std::cmp_equal(axis, pair->batch_axis) ? batch : 0;
        });
    };
    // Many models take only pictures whose sides are multiples of 32 or 64, and some take only a batch of one.
    std::optional<ir::Program> small = trial(2, 64);
    const std::optional<ir::Program> large = small ? trial(3, 128) : std::nullopt;
    if (!small) small = trial(1, 64);
    for (size_t i = 0; small && i < outputs.size(); ++i) {
        if (!is_undeclared(outputs[i])) continue;
        const ir::Value& value = small->value(small->outputs[i]);
        const Shape other = large ? large->value(large->outputs[i]).shape.lengths() : Shape();
        Tensor& output = model.tensors[outputs[i]];
        output.type = value.type;
        output.shape.emplace(value.rank());
        for (size_t axis = 0; axis < other.size() && other.size() == value.shape.size(); ++axis) {
            if (!value.shape[axis].is_counted() && value.shape[axis].length() == other[axis])
                (*output.shape)[axis].size = other[axis];
        }
    }
}

}  // namespace tp::importer
