#pragma once

#include <filesystem>
#include <vector>

#include "runtime/model/model.hpp"

// Converts ONNX and TFLite files to the stored model; docs/guides/importing.md describes how.
namespace tp::importer {

/// Use this as a StatePair's batch axis to have it inferred. The importer takes the input's free dimension, or axis 0
/// if it has none but the one along which it grows. Of several free dimensions, it takes the one that another input
/// starts with.
constexpr int32_t kInferBatchAxis = -1;

/// The choices that the user makes at import. option_text.hpp parses each of them from text.
struct ImportOptions {
    std::vector<PinnedShape> shapes;
    std::vector<ImageSetting> images;
    /// These may be patterns: see expand_state_patterns().
    std::vector<StatePair> state_pairs;
    std::vector<KeptOperator> kept_operators;
    /// The importer does not apply this, since that means running the model. editor/toolkit/jobs/shrink.hpp does.
    Shrinking shrinking;
    std::vector<Reservation> reservations;
    Fitting fitting;

    bool operator==(const ImportOptions&) const = default;
};

/// Returns the options that a model was imported with, so that its source can be imported again.
ImportOptions stored_options(const Model& model);

/// Adds the entries of `given` to `options`. They replace those for the same tensor or symbol, and any steps of fitting
/// replace the earlier ones of their kind.
void merge_options(ImportOptions& options, const ImportOptions& given);

/// Converts any valid ONNX or TFLite file, whether or not its operators can run, and applies `options` on top of the
/// settings that the file implies. The result is validated, and depends only on the names and contents of the files,
/// not on where they lie.
Model read_source(const std::filesystem::path& path, const ImportOptions& options = {});

/// Like read_source(), for a file that is already in memory. `path` gives its name, and the folder of its external
/// data.
Model decode_source(Bytes file, const std::filesystem::path& path, const ImportOptions& options = {});

/// Returns a validated copy of the model, with the settings of `options` in place of its own, and without the operators
/// that no output needs. Shapes and fitting cannot be undone. To try several, keep the model as it was read. `folder`
/// is where the files that fitting names are.
Model apply_options(Model model, const ImportOptions& options, const std::filesystem::path& folder = {});

/// Refuses a model that cannot run, with one report of everything that is unsupported. If every input's shape is fixed,
/// it also lowers the model once. That refuses shapes which do not fit, and gives the outputs their true types and
/// shapes. A model with kept operators is not lowered, since only the host knows them.
Model finish_import(Model model);

/// Calls read_source() and then finish_import().
Model import_source(const std::filesystem::path& path, const ImportOptions& options = {});

}  // namespace tp::importer
