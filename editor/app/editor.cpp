#include "editor/app/editor.hpp"

#include <algorithm>

#include "editor/app/result_hooks.hpp"
#include "editor/importer/arrays/array_files.hpp"
#include "editor/importer/option_text.hpp"
#include "editor/toolkit/files/data_files.hpp"
#include "editor/toolkit/program/exit_status.hpp"
#include "editor/toolkit/results/choices.hpp"
#include "editor/toolkit/results/painting.hpp"
#include "runtime/asset/asset.hpp"
#include "runtime/model/file.hpp"

namespace tp::editor {
namespace {

namespace fs = std::filesystem;

/// The GPU time for a frame. It is enough to finish most runs in one frame, and keeps the window responsive during
/// longer ones.
constexpr float kBudgetMs = 40;

void write_png(const inspector::Pixels& pixels, const fs::path& path) {
    write_file(path, toolkit::encode_png(pixels.colours.data(), pixels.width, pixels.height, 4).span());
}

}  // namespace

Editor::Editor(toolkit::Window& window, Settings& settings, Start start)
    : window_(window),
      settings_(settings),
      start_(std::move(start)),
      context_desc_(window.context_desc()),
      context_(context_desc_),
      player_(make_player()) {
    for (const std::string& path : settings.recent) theme_.need(path);
}

void Editor::open(const fs::path& path, bool ask) {
    if (loading()) jobs_.back().cancel();
    job_name_ = to_utf8(path.filename());
    theme_.need(to_utf8(path));
    jobs_.emplace_back().start([this, path, ask, sources = settings_.sources](inspector::Progress& progress) -> Loaded {
        progress.share = 0.1F;
        Origin origin = read_origin(path);
        if (origin.asset.empty() && ask) return origin;
        if (!origin.asset.empty()) {
            const auto known = sources.find(to_utf8(origin.asset));
            const fs::path name = path_from_utf8(origin.model.settings.source_path).filename();
            const bool remembered = known != sources.end() && path_from_utf8(known->second).filename() == name;
            const fs::path source = remembered ? path_from_utf8(known->second) : origin.asset.parent_path() / name;
            if (std::error_code missing; fs::is_regular_file(source, missing)) origin.source = source;
        }
        const importer::ImportOptions options = origin.saved;
        return make_document(context_, std::move(origin), options, progress);
    });
}

void Editor::import(Origin origin, importer::ImportOptions options, bool reimported) {
    job_name_ = to_utf8((origin.source.empty() ? origin.asset : origin.source).filename());
    // Importing the open model again keeps its views and class names, whether or not they have been saved.
    const bool is_open =
        open_ && open_->document.origin.asset == origin.asset && open_->document.origin.source == origin.source;
    // A view that the user has dropped must not come back from the saved asset.
    if (is_open && !reimported) {
        std::erase_if(origin.model.metadata.entries,
                      [](const MetadataEntry& entry) { return entry.key.ends_with(inspector::view_key("")); });
    }
    Model earlier{.metadata = is_open ? open_->document.model.metadata : origin.model.metadata};
    jobs_.emplace_back().start(
        [this, origin = std::move(origin), options = std::move(options), reimported, earlier = std::move(earlier),
         annotated = is_open && open_->document.annotated](inspector::Progress& progress) -> Loaded {
            Document document = make_document(context_, origin, options, progress);
            toolkit::copy_choices(earlier, document.model);
            document.annotated = annotated;
            document.reimported = reimported && !origin.asset.empty();
            return document;
        });
}

void Editor::change_options(importer::ImportOptions options) {
    chosen_.emplace_back([this, options = std::move(options)] {
        if (open_) import(open_->document.origin, options, open_->document.reimported);
    });
}

void Editor::finish_loading() {
    try {
        Loaded loaded = jobs_.back().take();
        if (Origin* origin = std::get_if<Origin>(&loaded)) {
            const importer::ImportOptions implied = origin->saved;
            show_import_dialog(std::move(*origin), implied);
        } else {
            adopt(std::get<Document>(std::move(loaded)));
            import_dialog_.reset();
        }
    } catch (const std::exception& error) {
        (import_dialog_ ? import_dialog_->problem : message) = toolkit::message_of(error);
    }
}

void Editor::need_characters(const Model& model) {
    for (const Tensor& tensor : model.tensors) theme_.need(tensor.name);
    for (const auto& [key, value] : model.metadata.entries) theme_.need(key == kTokenizerKey ? key : key + value);
    for (const Labels& labels : model.metadata.labels) {
        for (const std::string& name : labels.names) theme_.need(name);
    }
    for (const Graph& graph : model.graphs) {
        theme_.need(graph.name);
        for (const Operator& op : graph.operators) {
            theme_.need(op.name);
            theme_.need(op.type);
        }
    }
}

void Editor::show_import_dialog(Origin origin, const importer::ImportOptions& options) {
    need_characters(origin.model);
    import_dialog_.emplace(std::move(origin), options,
                           std::make_unique<ConventionPreview>(window_.gl(), context_, context_desc_.gl_loader),
                           theme_.bold);
}

inspector::ResultHooks Editor::make_result_hooks(Open& open) {
    inspector::ResultHooks hooks = document_hooks(open.document, open.runs ? &*open.runs : nullptr);
    hooks.player = player_;
    hooks.open_labels = [this, &document = open.document](const std::string& output) {
        browse({"Open class names", {".txt", ".names", ".json"}, [this, &document, output](const fs::path& path) {
                    toolkit::store_labels(document.model, output, path);
                    document.annotated = true;
                    need_characters(document.model);
                }});
    };
    hooks.save_overlay = [this](const std::string& name, const inspector::Result& result,
                                const inspector::Backdrop& backdrop) {
        const inspector::Pixels pixels = toolkit::paint(result, backdrop);
        browse({"Export the picture",
                {".png"},
                [pixels](const fs::path& path) { write_png(pixels, path); },
                name.empty() ? "result" : name});
    };
    return hooks;
}

inspector::Host Editor::make_host(Open& open) {
    inspector::Host host{
        context_desc_.gl_loader, kBudgetMs, theme_.bold, theme_.monospace, {settings_.left_pane, settings_.top_pane}};
    host.toolbar = [&open] { open.runs ? open.runs->draw_toolbar() : ImGui::Dummy({}); };
    if (open.runs) host.run_panel = [&open](inspector::Workspace& workspace) { open.runs->draw_panel(workspace); };
    host.results = make_result_hooks(open);
    host.set_shapes = [&open](const std::vector<inspector::Extents>& shapes) { open.runs->set_shapes(shapes); };

    const Shrinking& shrinking = open.document.options.shrinking;
    const auto& names = importer::kPrecisionNames;
    host.title = to_utf8(open.document.path().filename());
    if (shrinking.precision != Shrinking::Precision::Unchanged)
        host.title += fmt::format(" as {}", names.at(static_cast<size_t>(shrinking.precision)));
    if (open_) host.kept = open_->inspector->host().kept;
    for (size_t i = 0; i < names.size(); ++i) {
        const auto other = static_cast<Shrinking::Precision>(i);
        if (other != shrinking.precision && (other != Shrinking::Precision::Int8 || !shrinking.samples.empty()))
            host.precisions.emplace_back(names[i]);
    }
    host.set_precision = [this, &open](const std::string& name) {
        const auto& all = importer::kPrecisionNames;
        importer::ImportOptions options = open.document.options;
        options.shrinking.precision = static_cast<Shrinking::Precision>(std::ranges::find(all, name) - all.begin());
        if (options.shrinking.precision == Shrinking::Precision::Unchanged) options.shrinking = {};
        start_.panel = "Compare";
        change_options(std::move(options));
    };
    host.save_values = [this](const std::string& name, const inspector::Values& values) {
        const Array array{static_cast<ElementType>(values.type), values.shape,
                          Bytes::copy_of(values.data, values.bytes())};
        browse({"Export the tensor",
                {".npy"},
                [array](const fs::path& path) { importer::write_npy(array, path); },
                name.empty() ? "tensor" : name});
    };
    host.save_picture = [this](const std::string& name, const inspector::Pixels& pixels) {
        browse({"Export the picture",
                {".png"},
                [pixels](const fs::path& path) { write_png(pixels, path); },
                name.empty() ? "tensor" : name});
    };
    host.open_values = [this](const std::function<void(inspector::Values)>& take) {
        browse({"Open a reference", toolkit::data_extensions(false), [take](const fs::path& path) {
                    const auto array = std::make_shared<Array>(toolkit::read_array_file(path));
                    take({static_cast<int32_t>(array->type), array->shape, array->bytes.data(), array});
                }});
    };
    return host;
}

void Editor::adopt(Document document) {
    auto next = std::make_unique<Open>(std::move(document));
    const Origin& origin = next->document.origin;
    const bool same_file = open_ && open_->document.path() == next->document.path();
    if (next->document.loaded) {
        const auto choose = [this](const char* title, auto extensions, auto chosen) {
            browse({title, std::move(extensions), std::move(chosen)});
        };
        std::unique_ptr<TextPage> text;
        if (toolkit::takes_tokens(next->document.model))
            text = std::make_unique<TextPage>(context_, next->document,
                                              [this](std::string_view shown) { theme_.need(shown); });
        next->runs.emplace(window_.gl(), context_desc_.gl_loader, next->document, choose, std::move(text));
        next->inspector.emplace(next->runs->instance.handle(), make_host(*next));
        if (same_file && open_->runs) next->runs->inputs.inherit(open_->runs->inputs);
        if (start_.run) next->runs->rerun();
    } else {
        next->inspector.emplace(next->document.view, make_host(*next));
    }
    need_characters(next->document.model);
    settings_.remember(next->document.path());
    // If the source has changed and the user has not yet responded, the watch must notice that change again.
    watch_.watch(origin, origin.asset.empty() && !same_file);
    player_->stop();
    open_ = std::move(next);
    apply_start();
}

void Editor::close() {
    player_->stop();
    open_.reset();
}

void Editor::apply_start() {
    const Start start = std::exchange(start_, {.run = start_.run});
    if (!start.selection.empty() && !open_->inspector->select(start.selection)) {
        message = "the model has no operator or tensor named " + quote(start.selection);
    }
    if (!start.panel.empty()) open_->inspector->show_panel(start.panel);
    if (open_->runs) open_->runs->inputs.load(start.inputs);
}

void Editor::browse(FileBrowser::Request request) {
    browser_.emplace(theme_, path_from_utf8(settings_.folder), std::move(request));
}

void Editor::choose_model() {
    browse({"Open a model", {".onnx", ".tflite", ".tpass"}, [this](const fs::path& path) {
                after_asking([this, path] { open(path, true); });
            }});
}

void Editor::write_asset(const fs::path& path) {
    Document& document = open_->document;
    write_file(path, asset::encode(document.model).span());
    document.origin.asset = normal_path(absolute_path(path));
    document.origin.saved = document.options;
    document.reimported = document.annotated = false;
    settings_.remember(document.origin.asset);
    if (!document.origin.source.empty())
        settings_.sources[to_utf8(document.origin.asset)] = to_utf8(document.origin.source);
}

void Editor::save(bool ask, Action then) {
    const Document& document = open_->document;
    if (!document.refusal.empty())
        fail(Fault::Unsupported, "no asset can be made of a model that cannot run: {}", document.refusal);
    const auto write = [this, then = std::move(then)](const fs::path& path) {
        write_asset(path);
        if (then) then();
    };
    if (!ask && !document.origin.asset.empty()) return write(fs::path(document.origin.asset));
    browse({"Save the asset", {".tpass"}, write, to_utf8(document.path().stem())});
}

void Editor::after_asking(Action action) {
    if (open_ && open_->document.unsaved()) {
        question_ = std::move(action);
    } else {
        action();
    }
}

void Editor::accept_drop(const std::vector<fs::path>& paths) {
    const std::string extension = importer::lower_case_extension(paths.front());
    if (!open_ || !open_->runs || extension == ".onnx" || extension == ".tflite" || extension == ".tpass") {
        return after_asking([this, path = paths.front()] { open(path, true); });
    }
    std::vector<std::string> files;
    std::ranges::transform(paths, std::back_inserter(files), to_utf8);
    open_->runs->inputs.load(files);
    open_->runs->rerun();
}

bool Editor::update() {
    if (window_.take_close_request()) chosen_.emplace_back([this] { after_asking([this] { finished_ = true; }); });
    if (auto paths = std::exchange(window_.dropped, {}); !paths.empty() && !has_dialog()) {
        chosen_.emplace_back([this, paths = std::move(paths)] { accept_drop(paths); });
    }
    bool news = !chosen_.empty();
    for (const Action& action : std::exchange(chosen_, {})) {
        try {
            action();
        } catch (const std::exception& error) {
            message = toolkit::message_of(error);
        }
    }
    if (loading() && jobs_.back().ready()) {
        finish_loading();
        jobs_.pop_back();
        news = true;
    }
    jobs_.remove_if([](const auto& job) { return job.cancelled() && job.ready(); });
    // The inspector prepares its own mirrors. The editor's instance needs a plan only when it runs to update its state.
    if (open_ && open_->runs && open_->runs->carrying()) context_.update();
    if (open_) news = watch_.update(open_->document.origin) || news;
    if (open_ && open_->runs && message.empty()) {
        open_->runs->update(*open_->inspector);
        message = std::exchange(open_->runs->failure, {});
    }
    theme_.need(message);
    news = theme_.update(settings_.scale * window_.content_scale(), window_.pixel_density()) || news;
    if (open_) {
        inspector::Host& host = open_->inspector->host();
        std::tie(host.bold, host.monospace) = std::tie(theme_.bold, theme_.monospace);
        std::tie(settings_.left_pane, settings_.top_pane) = std::tie(host.panes.left, host.panes.top);
    }
    return news;
}

std::string Editor::failure() const {
    if (!message.empty() || !open_) return message;
    const std::string stream = open_->runs && !open_->inspector->busy() ? open_->runs->timeline.failure() : "";
    const std::string run = open_->inspector->failure();
    return run.empty() ? stream : run;
}

bool Editor::busy() const {
    if (loading() || !chosen_.empty() || theme_.outdated()) return true;
    if (!message.empty()) return false;
    return (import_dialog_ && import_dialog_->busy()) || (tune_dialog_ && tune_dialog_->busy()) ||
           (self_test_ && self_test_->busy()) || player_->playing() ||
           (open_ && (open_->inspector->busy() || (open_->runs && open_->runs->busy())));
}

}  // namespace tp::editor
