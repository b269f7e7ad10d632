#include <algorithm>
#include <array>
#include <functional>

#include "editor/importer/edits/pinned_shapes.hpp"
#include "editor/importer/importer.hpp"
#include "runtime/model/file.hpp"
#include "runtime/model/validate.hpp"
#include "runtime/ops/lower.hpp"
#include "runtime/ops/support.hpp"

namespace tp::importer {
namespace {

/// Lowers the model. Returns nothing if the result depends on something that is known only at run time: an input's
/// shape or values, or a host's operator.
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

/// Gives the extent to try for a free dimension.
using Extents = std::function<int64_t(TensorIndex input, size_t axis)>;

/// Lowers the model with these extents for its free dimensions. Returns nothing if that fails.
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

/// The shapes that a state pair's two tensors have in a trial program.
struct PairShapes {
    Shape output;
    Shape input;

    int64_t excess() const { return element_count(output) - element_count(input); }
};

std::optional<PairShapes> try_pair(const Model& model, const StatePair& pair, const Extents& extents) {
    const std::optional<ir::Program> program = trial_program(model, extents);
    if (!program) return std::nullopt;
    const std::vector<TensorIndex>& outputs = model.main().outputs;
    const auto output = std::ranges::find(outputs, pair.output, [&](TensorIndex i) { return model.tensors[i].name; });
    const ir::Value& value = program->value(program->outputs[output - outputs.begin()]);
    if (program->definitions[value.id].counted)
        fail(Fault::Shape, "the GPU decides the size of {}, so it cannot be state", quote(pair.output));
    const TensorIndex input = find_input(model, pair.input);
    PairShapes shapes{value.shape};
    for (const Dimension& dimension : *model.tensors[input].shape)
        shapes.input.push_back(dimension.is_free() ? extents(input, shapes.input.size()) : dimension.size);
    return shapes;
}

/// Refuses a state pair whose shapes cannot agree: they differ at the smallest extents that the model accepts, and come
/// no closer as any extent grows.
void require_agreement(const Model& model, const StatePair& pair) {
    constexpr int64_t kMostLeast = 256;
    // Between them, these factors are multiples of the usual strides and block sizes, and are longer than a sliding
    // window.
    constexpr std::array<int64_t, 3> kFactors{2, 960, 967680};

    int64_t least = 1;
    const Extents all_least = [&](TensorIndex, size_t) { return least; };
    std::optional<PairShapes> first = try_pair(model, pair, all_least);
    while (!first && (least *= 2) <= kMostLeast) first = try_pair(model, pair, all_least);
    if (!first || first->excess() == 0) return;

    const auto closer = [&](const Extents& extents) {
        const std::optional<PairShapes> shapes = try_pair(model, pair, extents);
        return shapes &&
               (first->excess() > 0 ? shapes->excess() < first->excess() : shapes->excess() > first->excess());
    };
    for (const int64_t factor : kFactors) {
        if (closer([&](TensorIndex, size_t) { return least * factor; })) return;
        for (const TensorIndex input : model.main().inputs) {
            const std::vector<Dimension>& shape = *model.tensors[input].shape;
            for (size_t axis = 0; axis < shape.size(); ++axis) {
                const auto one_grown = [&](TensorIndex other, size_t other_axis) {
                    const std::string& symbol = (*model.tensors[other].shape)[other_axis].symbol;
                    const bool same =
                        symbol.empty() ? other == input && other_axis == axis : symbol == shape[axis].symbol;
                    return same ? least * factor : least;
                };
                if (shape[axis].is_free() && closer(one_grown)) return;
            }
        }
    }
    fail(Fault::Shape,
         "output {} is {} when input {} is {}, and larger inputs bring them no closer, but a state pair has one shape; "
         "pair other tensors, or pin shapes at which these agree",
         quote(pair.output), to_string(first->output), quote(pair.input), to_string(first->input));
}

/// Replaces the declared type and shape of each state output with what the graph computes, where that is known.
/// Exporters often declare recurrent outputs wrongly.
void correct_state_outputs(Model& model) {
    if (model.settings.state_pairs.empty()) return;
    const std::optional<ir::Program> program = trial_program(model, [](TensorIndex, size_t) { return 1; });
    if (!program) return;
    for (size_t i = 0; i < program->outputs.size(); ++i) {
        Tensor& output = model.tensors[model.main().outputs[i]];
        const auto pair = std::ranges::find(model.settings.state_pairs, output.name, &StatePair::output);
        if (pair == model.settings.state_pairs.end() || output.kind != TensorKind::Output) continue;
        const ir::Value& value = program->value(program->outputs[i]);
        const std::vector<Dimension>& input = *model.tensors[find_input(model, pair->input)].shape;
        output.type = value.type;
        output.shape = fixed_dimensions(value.shape);
        for (size_t axis = 0; axis < std::min(input.size(), value.shape.size()); ++axis) {
            if (input[axis].is_free()) (*output.shape)[axis] = input[axis];
        }
    }
}

int32_t infer_batch_axis(const Model& model, const Tensor& state) {
    if (!state.shape) return 0;
    const auto leads_another_input = [&](const Dimension& dimension) {
        return !dimension.symbol.empty() && std::ranges::any_of(model.main().inputs, [&](TensorIndex index) {
            const Tensor& other = model.tensors[index];
            return &other != &state && other.shape && !other.shape->empty() && other.shape->front() == dimension;
        });
    };
    auto found = std::ranges::find_if(*state.shape, leads_another_input);
    if (found == state.shape->end()) found = std::ranges::find_if(*state.shape, &Dimension::is_free);
    return found == state.shape->end() ? 0 : static_cast<int32_t>(found - state.shape->begin());
}

}  // namespace

ImportOptions stored_options(const Model& model) {
    const ImportSettings& settings = model.settings;
    return {settings.pinned_shapes, settings.images, settings.state_pairs, settings.kept_operators, settings.shrinking};
}

Model apply_options(Model model, const ImportOptions& options) {
    ImportSettings& settings = model.settings;
    settings.images = options.images;
    settings.state_pairs = options.state_pairs;
    settings.kept_operators = options.kept_operators;
    // Sort the settings, so that the order of the flags does not affect the asset.
    std::ranges::stable_sort(settings.images, {}, &ImageSetting::tensor);
    std::ranges::stable_sort(settings.state_pairs, {}, &StatePair::input);
    std::ranges::sort(settings.kept_operators, {}, [](const KeptOperator& k) { return std::tie(k.domain, k.type); });

    // A pin may fix the batch dimension or free it, so look for the batch axis in the shapes both before and after
    // pinning.
    const Model unpinned = settings.state_pairs.empty() ? Model() : model;
    pin_shapes(model, options.shapes);
    for (StatePair& pair : settings.state_pairs) {
        const TensorIndex input = find_input(model, pair.input);
        const Model& source = fixed_shape(model.tensors[input]) ? unpinned : model;
        if (pair.batch_axis == kInferBatchAxis) pair.batch_axis = infer_batch_axis(source, source.tensors[input]);
    }
    correct_state_outputs(model);
    validate_settings(model);
    validate(model);
    for (const StatePair& pair : settings.state_pairs) require_agreement(model, pair);
    return model;
}

Model finish_import(Model model) {
    ops::require_supported(model);
    const std::optional<ir::Program> program = try_lowering(model);
    if (!program) return model;
    for (size_t i = 0; i < program->outputs.size(); ++i) {
        Tensor& tensor = model.tensors[model.main().outputs[i]];
        const ir::Value& value = program->value(program->outputs[i]);
        tensor.type = value.type;
        tensor.shape = fixed_dimensions(value.shape);
        if (const auto& counted = program->definitions[value.id].counted) (*tensor.shape)[counted->axis] = {};
    }
    // The outputs' true types and shapes may contradict their quantisation or their state pairs.
    validate(model);
    return model;
}

Model import_onnx(const std::filesystem::path& path, const ImportOptions& options) {
    Model model = read_onnx(path, options);
    return naming_file(path, [&] { return finish_import(std::move(model)); });
}

}  // namespace tp::importer
