#pragma once

#include <list>

#include "editor/app/dialogs/file_browser.hpp"
#include "editor/app/dialogs/import_dialog.hpp"
#include "editor/app/dialogs/tune_dialog.hpp"
#include "editor/app/run_controls.hpp"
#include "editor/app/settings.hpp"
#include "editor/toolkit/window/window.hpp"

namespace tp::editor {

/// The application: one open model, and the menus and dialogs around its inspector. A failure becomes `message`, and
/// changes nothing else.
class Editor {
public:
    /// What to do with the first model that opens.
    struct Start {
        std::vector<std::string> inputs;
        std::string selection;
        std::string panel;
        bool run = true;
    };

    Editor(toolkit::Window& window, Settings& settings, Start start);

    /// Reads the file on another thread. With `ask`, an ONNX file goes through the import dialog.
    void open(const std::filesystem::path& path, bool ask);

    /// Does the work between frames. True if there is something new to draw.
    bool update();
    void draw();

    /// True while further frames would show more without any input from the user.
    bool busy() const;
    /// The message on show, or else why the last run failed, or "".
    std::string failure() const;
    bool animating() const { return open_ && open_->runs && open_->runs->busy(); }
    bool finished() const { return finished_; }

    /// On show until the user dismisses it.
    std::string message;

private:
    /// Members are destroyed from the last, which refers to those before it.
    struct Open {
        explicit Open(Document given) : document(std::move(given)) {}

        Document document;
        std::optional<Runs> runs;
        std::optional<inspector::Inspector> inspector;
    };
    /// An origin for the dialog, or a whole document.
    using Loaded = std::variant<Origin, Document>;
    using Action = std::function<void()>;

    void import(Origin origin, importer::ImportOptions options, bool reimported);
    void finish_loading();
    void adopt(Document document);
    void apply_start();
    inspector::Host make_host(Open& open);
    void need_characters(const Model& model);
    void show_import_dialog(Origin origin, const importer::ImportOptions& options);
    void browse(FileBrowser::Request request);
    void choose_model();
    void save(bool ask, Action then = {});
    void write_asset(const std::filesystem::path& path);
    void after_asking(Action action);
    void accept_drop(const std::vector<std::filesystem::path>& paths);
    bool loading() const { return !jobs_.empty() && !jobs_.back().cancelled(); }

    // In editor_view.cpp.
    struct Command;
    std::vector<Command> commands();
    void draw_menus();
    void draw_recent();
    void draw_welcome();
    void draw_source_banner();
    bool has_dialog() const;
    void draw_dialog();
    void draw_progress();
    void draw_question();
    void draw_help();
    void draw_tuner();

    toolkit::Window& window_;
    Settings& settings_;
    Start start_;
    Theme theme_;
    tp_context_desc context_desc_;
    tensorpass::Context context_;
    std::unique_ptr<Open> open_;
    SourceWatch watch_;
    /// All but the last are cancelled, and have yet to notice.
    std::list<inspector::Task<Loaded>> jobs_;
    std::string job_name_;
    std::optional<ImportDialog> import_dialog_;
    std::optional<FileBrowser> browser_;
    std::optional<TuneDialog> tune_dialog_;
    /// What waits for an answer about unsaved settings.
    Action question_;
    /// What the last frame chose. It is done between frames, when nothing on screen refers to the model.
    std::vector<Action> chosen_;
    bool helping_ = false;
    bool finished_ = false;
};

}  // namespace tp::editor
