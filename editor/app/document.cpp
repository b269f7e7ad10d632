#include "editor/app/document.hpp"

#include "editor/toolkit/files/model_file.hpp"
#include "runtime/asset/asset.hpp"
#include "runtime/ops/support.hpp"

namespace tp::editor {
namespace {

namespace fs = std::filesystem;

/// The size tells apart two writes within one tick of the time, which may be a second long.
SourceWatch::Stamp stamp_of(const fs::path& path) {
    std::error_code missing;
    return {fs::last_write_time(path, missing), fs::file_size(path, missing)};
}

}  // namespace

Origin read_origin(const fs::path& path) {
    Origin origin{.model = toolkit::inspect_model(path, {})};
    (toolkit::is_asset(path) ? origin.asset : origin.source) = normal_path(absolute_path(path));
    origin.saved = importer::stored_options(origin.model);
    return origin;
}

toolkit::Shrunk shrink(const Origin& origin, const Model& model, const Shrinking& shrinking,
                       inspector::Progress& progress) {
    return toolkit::shrink(model, shrinking, origin.folder(), [&](float share) {
        progress.share = share;
        return !progress.cancelled;
    });
}

Document make_document(const tensorpass::Context& context, Origin origin, const importer::ImportOptions& options,
                       inspector::Progress& progress) {
    Document document{std::move(origin)};
    const Model& base = document.origin.model;
    document.model = options == importer::stored_options(base)
                         ? base
                         : importer::apply_options(base, options, document.origin.folder());
    progress.share = 0.1F;
    try {
        if (!progress.cancelled) document.model = importer::finish_import(document.model);
    } catch (const Error& error) {
        if ((!options.shapes.empty() || options.fitting != Fitting()) && ops::find_unsupported(document.model).empty())
            throw;
        document.refusal = error.what();
    }
    if (progress.cancelled) return document;
    if (options.shrinking != base.settings.shrinking && document.refusal.empty())
        document.model = shrink(document.origin, document.model, options.shrinking, progress).model;
    document.options = importer::stored_options(document.model);
    // The asset records only the folder's name, but importing again needs its full path.
    if (!document.options.shrinking.samples.empty()) document.options.shrinking.samples = options.shrinking.samples;
    progress.share = std::max(progress.share.load(), 0.7F);
    document.encoded = asset::encode(document.model);

    const tp_model_desc desc{sizeof(tp_model_desc), nullptr, document.encoded.data(), document.encoded.size()};
    try {
        document.loaded.emplace(context, desc);
    } catch (const tensorpass::Error& error) {
        if (error.status() != TP_ERROR_UNSUPPORTED) throw;
        const tp_model_view* view = nullptr;
        tensorpass::call(tp_inspect_open, &desc, &view);
        document.view.reset(view, tp_inspect_free_model);
    }
    return document;
}

void SourceWatch::watch(const Origin& origin, bool just_read) {
    path_ = origin.source;
    stamp_ = just_read ? stamp_of(path_) : Stamp(fs::file_time_type::min(), UINTMAX_MAX);
    changed.reset();
    reading_.cancel();
}

bool SourceWatch::update(Origin& origin) {
    if (reading_.ready()) {
        std::optional<Model> source = reading_.take();
        if (!source || reading_.cancelled()) return false;
        const bool same = source->settings.source_hash == origin.model.settings.source_hash;
        if (same) origin.model = std::move(*source);
        changed = same ? std::nullopt : std::move(source);
        return true;
    }
    if (path_.empty() || reading_.active() || stamp_of(path_) == stamp_) return false;
    stamp_ = stamp_of(path_);
    reading_.start([path = path_](inspector::Progress&) -> std::optional<Model> {
        try {
            return importer::read_source(path);
        } catch (const std::exception&) {
            return std::nullopt;  // The file is probably half written, and will change again.
        }
    });
    return false;
}

}  // namespace tp::editor
