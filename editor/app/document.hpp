#pragma once

#include <optional>
#include <tensorpass.hpp>

#include "editor/importer/importer.hpp"
#include "editor/inspector/probes/catalogue.hpp"
#include "editor/inspector/support/task.hpp"
#include "editor/toolkit/jobs/shrink.hpp"
#include "runtime/model/model.hpp"

// Files on their way to being an open model. None of this touches GL, so it runs off the UI's thread.
namespace tp::editor {

/// A file as it was read.
struct Origin {
    /// Either may be empty.
    std::filesystem::path onnx;
    std::filesystem::path asset;
    /// With no settings applied, if it was read from `onnx`.
    Model model;
    /// The settings that `asset` holds.
    importer::ImportOptions saved;

    std::filesystem::path folder() const { return (onnx.empty() ? asset : onnx).parent_path(); }
};

/// Reads an .onnx or .tpass file.
Origin read_origin(const std::filesystem::path& path);

/// toolkit::shrink() as a task.
toolkit::Shrunk shrink(const Origin& origin, const Model& model, const Shrinking& shrinking,
                       inspector::Progress& progress);

struct Document {
    Origin origin;
    importer::ImportOptions options;
    Model model;
    Bytes encoded;
    /// Nothing if the model cannot run here.
    std::optional<tensorpass::Model> loaded;
    inspector::ModelView view;
    /// Why no asset can be made of it, or "".
    std::string refusal;
    /// Imported again since it was saved.
    bool reimported = false;

    bool unsaved() const { return refusal.empty() && (reimported || options != origin.saved); }
    const std::filesystem::path& path() const { return origin.asset.empty() ? origin.onnx : origin.asset; }
};

/// Applies the settings, and refuses those that do not fit. A model that cannot run for other reasons still opens.
Document make_document(const tensorpass::Context& context, Origin origin, const importer::ImportOptions& options,
                       inspector::Progress& progress);

/// Notices when a document's source changes on disk.
class SourceWatch {
public:
    void watch(const Origin& origin, bool just_read);

    /// True if there is news. A source that proves unchanged replaces the origin's model, so that pins can be undone.
    bool update(Origin& origin);
    bool busy() const { return reading_.active(); }

    /// The source as it is now, if it differs.
    std::optional<Model> changed;

private:
    std::filesystem::path path_;
    std::filesystem::file_time_type time_;
    inspector::Task<std::optional<Model>> reading_;
};

}  // namespace tp::editor
