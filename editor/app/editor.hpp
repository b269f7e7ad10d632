#pragma once

#include <list>

#include "editor/app/dialogs/file_browser.hpp"
#include "editor/app/dialogs/import_dialog.hpp"
#include "editor/app/dialogs/selftest_dialog.hpp"
#include "editor/app/dialogs/tune_dialog.hpp"
#include "editor/app/run_controls.hpp"
#include "editor/app/settings.hpp"
#include "editor/toolkit/window/window.hpp"

namespace tp::editor {

/// The application: one open model, and the menus and dialogs around its inspector. An action that fails sets
/// `message`, and changes nothing else.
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

    /// Reads the file on another thread. If `ask` is true, a source goes through the import dialog.
    void open(const std::filesystem::path& path, bool ask);

    /// Does the work between frames. Returns true if there is something new to draw.
    bool update();
    void draw();

    /// Whether work is in progress, so that more frames should be drawn even without input from the user.
    bool busy() const;
    /// Returns the message being shown, or else why the last run failed, or else "".
    std::string failure() const;
    bool animating() const { return player_->playing() || (open_ && open_->runs && open_->runs->busy()); }
    bool finished() const { return finished_; }

    /// An error message, which is shown until the user dismisses it.
    std::string message;

private:
    /// The open model. Each member refers to those before it, so their order matters.
    struct Open {
        explicit Open(Document given) : document(std::move(given)) {}

        Document document;
        std::optional<Runs> runs;
        std::optional<inspector::Inspector> inspector;
    };
    /// The result of loading: an origin to show in the import dialog, or a finished document.
    using Loaded = std::variant<Origin, Document>;
    using Action = std::function<void()>;

    void import(Origin origin, importer::ImportOptions options, bool reimported);
    /// Imports the open model again with other settings, once the frame is over.
    void change_options(importer::ImportOptions options);
    void finish_loading();
    void adopt(Document document);
    void close();
    void apply_start();
    inspector::Host make_host(Open& open);
    inspector::ResultHooks make_result_hooks(Open& open);
    void need_characters(const Model& model);
    void show_import_dialog(Origin origin, const importer::ImportOptions& options);
    void browse(FileBrowser::Request request);
    void choose_model();
    void save(bool ask, Action then = {});
    void write_asset(const std::filesystem::path& path);
    void after_asking(Action action);
    void accept_drop(const std::vector<std::filesystem::path>& paths);
    bool loading() const { return !jobs_.empty() && !jobs_.back().cancelled(); }

    // These are defined in editor_drawing.cpp.
    struct Command;
    std::vector<Command> commands();
    void draw_menus();
    void draw_recent();
    void draw_welcome();
    void draw_source_banner();
    void draw_inspector();
    bool has_dialog() const;
    void draw_dialog();
    void draw_progress();
    void draw_question();
    void draw_help();
    void draw_tuner();
    void draw_self_test();

    toolkit::Window& window_;
    Settings& settings_;
    Start start_;
    Theme theme_;
    tp_context_desc context_desc_;
    tensorpass::Context context_;
    std::shared_ptr<inspector::Player> player_;
    std::unique_ptr<Open> open_;
    SourceWatch watch_;
    /// The loading tasks. All but the last have been cancelled, and have yet to stop.
    std::list<inspector::Task<Loaded>> jobs_;
    std::string job_name_;
    std::optional<ImportDialog> import_dialog_;
    std::optional<FileBrowser> browser_;
    std::optional<TuneDialog> tune_dialog_;
    std::optional<SelfTestDialog> self_test_;
    /// The action that is waiting for the user to say what to do with unsaved settings.
    Action question_;
    /// The actions that the user chose in the last frame. They run between frames, when nothing on screen refers to the
    /// model.
    std::vector<Action> chosen_;
    bool helping_ = false;
    bool finished_ = false;
};

}  // namespace tp::editor
