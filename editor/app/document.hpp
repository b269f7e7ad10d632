#pragma once

#include <optional>
#include <tensorpass.hpp>

#include "editor/importer/importer.hpp"
#include "editor/inspector/probes/catalogue.hpp"
#include "editor/inspector/support/task.hpp"
#include "editor/toolkit/jobs/shrink.hpp"
#include "runtime/model/model.hpp"

// Reads a file and makes it into the editor's open model. Nothing here calls GL, so it can run on another thread.
namespace tp::editor {

/// A model as it was read from its file, and where it came from.
struct Origin {
    /// The paths of the ONNX or TFLite file and of the asset. Either may be empty.
    std::filesystem::path source;
    std::filesystem::path asset;
    /// If the model was read from `source`, it has only the settings that the file implies.
    Model model;
    /// The settings that `asset` holds.
    importer::ImportOptions saved;

    std::filesystem::path folder() const { return (source.empty() ? asset : source).parent_path(); }
};

/// Reads an .onnx, .tflite or .tpass file.
Origin read_origin(const std::filesystem::path& path);

/// Calls toolkit::shrink() from a task, which can report its progress and be cancelled.
toolkit::Shrunk shrink(const Origin& origin, const Model& model, const Shrinking& shrinking,
                       inspector::Progress& progress);

struct Document {
    Origin origin;
    importer::ImportOptions options;
    Model model;
    Bytes encoded;
    /// The plugin's model, or nothing if the model cannot run here.
    std::optional<tensorpass::Model> loaded;
    inspector::ModelView view;
    /// Why the model cannot be saved as an asset, or "" if it can.
    std::string refusal;
    /// Whether the source has been imported again since the asset was saved.
    bool reimported = false;
    /// Whether `model` has views or class names that the saved asset lacks.
    bool annotated = false;

    bool unsaved() const { return refusal.empty() && (reimported || annotated || options != origin.saved); }
    const std::filesystem::path& path() const { return origin.asset.empty() ? origin.source : origin.asset; }
};

/// Applies the settings, and throws if they do not fit. A model that cannot run for any other reason still opens.
Document make_document(const tensorpass::Context& context, Origin origin, const importer::ImportOptions& options,
                       inspector::Progress& progress);

/// Notices when a document's source changes on disk.
class SourceWatch {
public:
    using Stamp = std::pair<std::filesystem::file_time_type, uintmax_t>;

    void watch(const Origin& origin, bool just_read);

    /// Checks the source file, and returns true if there is something new to show. If the source is unchanged, it
    /// replaces the origin's model, so that pinned shapes can be undone.
    bool update(Origin& origin);
    bool busy() const { return reading_.active(); }

    /// The source's new contents, if it has changed.
    std::optional<Model> changed;

private:
    std::filesystem::path path_;
    Stamp stamp_;
    inspector::Task<std::optional<Model>> reading_;
};

}  // namespace tp::editor
