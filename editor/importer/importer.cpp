#include <algorithm>

#include "editor/importer/edits/pinned_shapes.hpp"
#include "editor/importer/edits/state_pairs.hpp"
#include "editor/importer/edits/trial.hpp"
#include "editor/importer/importer.hpp"
#include "runtime/model/file.hpp"
#include "runtime/model/validate.hpp"
#include "runtime/ops/support.hpp"

namespace tp::importer {

ImportOptions stored_options(const Model& model) {
    const ImportSettings& settings = model.settings;
    return {settings.pinned_shapes,  settings.images,    settings.state_pairs,
            settings.kept_operators, settings.shrinking, settings.reservations};
}

Model apply_options(Model model, const ImportOptions& options) {
    ImportSettings& settings = model.settings;
    settings.images = options.images;
    settings.state_pairs = expand_state_patterns(model, options.state_pairs);
    settings.reservations = options.reservations;
    settings.kept_operators = options.kept_operators;
    // Sort the settings, so that the order of the flags does not affect the asset.
    std::ranges::stable_sort(settings.images, {}, &ImageSetting::tensor);
    std::ranges::stable_sort(settings.state_pairs, {}, &StatePair::input);
    std::ranges::stable_sort(settings.reservations, {}, &Reservation::symbol);
    std::ranges::sort(settings.kept_operators, {}, [](const KeptOperator& k) { return std::tie(k.domain, k.type); });

    const Model unpinned = settings.state_pairs.empty() ? Model() : model;
    pin_shapes(model, options.shapes);
    if (!settings.state_pairs.empty()) complete_state_pairs(model, unpinned);
    validate_settings(model);
    validate(model);
    require_state_agreement(model);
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
        tensor.shape = fixed_dimensions(value.shape.lengths());
        for (int axis = 0; axis < value.rank(); ++axis) {
            if (value.shape[axis].is_counted()) (*tensor.shape)[axis] = {};
        }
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
