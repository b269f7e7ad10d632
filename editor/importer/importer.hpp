#pragma once

#include <filesystem>
#include <vector>

#include "runtime/model/model.hpp"

// ONNX to the stored model; docs/guides/importing.md describes it.
namespace tp::importer {

/// As a StatePair's batch axis: the input's free dimension (of several, the one that another input starts with), else
/// 0.
constexpr int32_t kInferBatchAxis = -1;

/// What the user chooses at import; option_text.hpp reads each from text.
struct ImportOptions {
    std::vector<PinnedShape> shapes;
    std::vector<ImageSetting> images;
    std::vector<StatePair> state_pairs;
    std::vector<KeptOperator> kept_operators;
    /// Shrinking runs the model, so it is left to cli/shrink.hpp.
    Shrinking shrinking;

    bool operator==(const ImportOptions&) const = default;
};

/// The options that made a model, to import its source again.
ImportOptions stored_options(const Model& model);

/// Converts any valid ONNX file, whether or not its operators can run, and applies `options`. The result is validated,
/// and depends only on the file's name and contents, not on where it lies.
Model read_onnx(const std::filesystem::path& path, const ImportOptions& options = {});

/// The same for a file that is already in memory. `path` gives its name, and the folder of its external data.
Model decode_onnx(Bytes file, const std::filesystem::path& path, const ImportOptions& options = {});

/// A validated copy, sharing the weights, whose images, state pairs and kept operators are those of `options`. Shapes
/// are applied as pin_shapes() does, which cannot be undone: to try several, keep the model as it was read.
Model apply_options(Model model, const ImportOptions& options);

/// Refuses a model that cannot run, with one report of all that is unsupported. If every input's shape is fixed it also
/// lowers the model once, so that shapes which do not fit are refused here, and the outputs get their true types and
/// shapes. That is left to the host if the model has kept operators.
Model finish_import(Model model);

/// read_onnx(), then finish_import().
Model import_onnx(const std::filesystem::path& path, const ImportOptions& options = {});

}  // namespace tp::importer
