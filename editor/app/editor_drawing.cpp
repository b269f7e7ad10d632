// Draws everything around the inspector: the menus, the welcome page and the dialogs.
#include "editor/app/editor.hpp"

#include <GLFW/glfw3.h>

#include <algorithm>

#include "editor/app/dialogs/dialog.hpp"
#include "editor/toolkit/files/data_files.hpp"
#include "plugin/demo/samples.hpp"
#include "runtime/model/file.hpp"

namespace tp::editor {
namespace {

namespace fs = std::filesystem;

struct Sample {
    const char* file;
    const char* title;
    const char* description;
};
constexpr std::array kSamples{Sample{"upscaler_x2.onnx", "Upscaler", "Doubles the size of a rendered frame"},
                              Sample{"crowd_policy.onnx", "Crowd policy", "Steers a batch of agents"}};

std::string shortcut_text(int key, int modifiers) {
    const std::string name =
        key >= GLFW_KEY_F1 ? "F" + std::to_string(key - GLFW_KEY_F1 + 1) : std::string(1, static_cast<char>(key));
    return std::string(modifiers & GLFW_MOD_CONTROL ? "Ctrl+" : "") + (modifiers & GLFW_MOD_SHIFT ? "Shift+" : "") +
           name;
}

}  // namespace

struct Editor::Command {
    std::string_view menu;
    const char* label;
    int key;
    int modifiers;
    bool enabled;
    Action action;
};

std::vector<Editor::Command> Editor::commands() {
    constexpr int kControl = GLFW_MOD_CONTROL;
    constexpr int kShift = GLFW_MOD_SHIFT;
    const bool is_open = open_ != nullptr;
    const bool runs = is_open && open_->runs;
    const auto zoom = [this](float step) {
        return [this, step] {
            settings_.scale = step == 0 ? 1 : std::clamp(settings_.scale + step, kLeastScale, kMostScale);
        };
    };
    return {
        {"File", "Open…", GLFW_KEY_O, kControl, true, [this] { choose_model(); }},
        {"File", "Import settings…", GLFW_KEY_I, kControl, is_open,
         [this] { show_import_dialog(open_->document.origin, open_->document.options); }},
        {"File", "Save", GLFW_KEY_S, kControl, is_open, [this] { save(false); }},
        {"File", "Save as…", GLFW_KEY_S, kControl | kShift, is_open, [this] { save(true); }},
        {"File", "Close", GLFW_KEY_W, kControl, is_open, [this] { after_asking([this] { close(); }); }},
        {"File", "Quit", GLFW_KEY_Q, kControl, true, [this] { after_asking([this] { finished_ = true; }); }},
        {"View", "Search", GLFW_KEY_F, kControl, is_open, [this] { open_->inspector->focus_search(); }},
        {"View", "Larger text", GLFW_KEY_EQUAL, kControl, true, zoom(0.125F)},
        {"View", "Smaller text", GLFW_KEY_MINUS, kControl, true, zoom(-0.125F)},
        {"View", "Normal text", GLFW_KEY_0, kControl, true, zoom(0)},
        {"Run", "Run once", GLFW_KEY_F5, 0, runs, [this] { open_->runs->run_once(); }},
        {"Run", "Run every frame", GLFW_KEY_F5, kShift, runs, [this] { open_->runs->toggle_continuous(); }},
        {"Run", "Step one pass", GLFW_KEY_F10, 0, runs, [this] { open_->inspector->step(); }},
        {"Run", "Measure", GLFW_KEY_F6, 0, runs, [this] { open_->inspector->measure(); }},
        {"Run", "Tune for this device…", GLFW_KEY_F6, kShift, runs,
         [this] { tune_dialog_.emplace(open_->document, open_->runs->instance); }},
        {"Help", "Keys and mouse", GLFW_KEY_F1, 0, true, [this] { helping_ = true; }},
        {"Help", "Self-test…", GLFW_KEY_F1, kShift, true, [this] { self_test_.emplace(); }},
    };
}

void Editor::draw_recent() {
    for (int index = 0; index < std::ssize(settings_.recent); ++index) {
        const fs::path path = path_from_utf8(settings_.recent[index]);
        if (ui::selectable(index, false))
            chosen_.emplace_back([this, path] { after_asking([this, path] { open(path, true); }); });
        ui::text(to_utf8(path.filename()));
        ui::mark("recent " + to_utf8(path.filename()));
        ImGui::SameLine();
        ui::text(to_utf8(path.parent_path()), ui::kDim);
    }
}

void Editor::draw_menus() {
    const std::vector<Command> all = commands();
    for (const Command& command : all) {
        if (command.enabled && !has_dialog() && window_.pressed(command.key, command.modifiers))
            chosen_.push_back(command.action);
    }
    if (!ImGui::BeginMenuBar()) return;
    for (const char* menu : {"File", "View", "Run", "Help"}) {
        if (!ImGui::BeginMenu(menu)) {
            ui::mark(std::string("menu ") + menu);
            continue;
        }
        for (const Command& command : all) {
            if (command.menu != menu) continue;
            if (ImGui::MenuItem(command.label, shortcut_text(command.key, command.modifiers).c_str(), false,
                                command.enabled)) {
                chosen_.push_back(command.action);
            }
            ui::mark(std::string("item ") + command.label);
            if (command.key != GLFW_KEY_O) continue;
            ImGui::SetNextWindowSize({ui::em(32), 0});
            if (!ImGui::BeginMenu("Open recent", !settings_.recent.empty())) continue;
            draw_recent();
            ImGui::EndMenu();
        }
        ImGui::EndMenu();
    }
    std::string name;
    if (open_)
        name = printable(to_utf8(open_->document.path().filename())) + (open_->document.unsaved() ? " (unsaved)" : "");
    window_.set_title(name.empty() ? "Tensorpass" : name + " - Tensorpass");
    ImGui::SetCursorPosX(std::max(ImGui::GetCursorPosX(), (ImGui::GetWindowWidth() - ui::width_of(name)) / 2));
    ui::text(name, ui::kDim);
    ui::mark("document", name);
    ImGui::EndMenuBar();
}

void Editor::draw_welcome() {
    const ImVec2 room = ImGui::GetContentRegionAvail();
    const float width = std::min(ui::em(34), room.x);
    ImGui::SetCursorPos({ImGui::GetCursorPosX() + (room.x - width) / 2,
                         ImGui::GetCursorPosY() + std::max(room.y / 2 - ui::em(15), 0.0F)});
    if (ImGui::BeginChild("welcome", {width, 0})) {
        ui::heading("Tensorpass", theme_.bold);
        ui::paragraph(
            "Import a model, then see inside it while it runs. Drop an .onnx, .tflite or .tpass file on this window.",
            ui::kDim);
        ImGui::Spacing();
        if (ui::primary_button("Open a model…", "Ctrl+O")) chosen_.emplace_back([this] { choose_model(); });
        ImGui::Dummy({0, ui::em()});
        ui::heading("Samples", theme_.bold);
        ImGui::Separator();
        for (const Sample& sample : kSamples) {
            const fs::path path = path_from_utf8(demo::sample_path(sample.file));
            if (ui::link(sample.title)) chosen_.emplace_back([this, path] { open(path, false); });
            ui::mark(std::string("sample ") + sample.title);
            ImGui::SameLine(ui::em(8));
            ui::text(sample.description, ui::kDim);
        }
        if (!settings_.recent.empty()) {
            ImGui::Dummy({0, ui::em()});
            ui::heading("Recent", theme_.bold);
            ImGui::Separator();
            draw_recent();
        }
    }
    ImGui::EndChild();
}

void Editor::draw_source_banner() {
    if (!watch_.changed) return;
    if (ui::primary_button("Reimport", "Import it again with the same settings")) {
        chosen_.emplace_back([this, model = *watch_.changed] {
            Origin origin = open_->document.origin;
            origin.model = model;
            import(std::move(origin), open_->document.options, true);
        });
    }
    ImGui::SameLine();
    if (ui::button("Not now")) watch_.changed.reset();
    ImGui::SameLine();
    ui::text(quote_path(open_->document.origin.source.filename()) + " has changed since it was imported.",
             ui::kWarning);
    ImGui::Separator();
}

void Editor::draw_inspector() {
    Timeline* timeline = open_->runs && open_->runs->timeline.is_active() ? &open_->runs->timeline : nullptr;
    if (ImGui::BeginChild("inspector", {0, timeline != nullptr ? -timeline->height() : 0}, false,
                          ImGuiWindowFlags_NoScrollbar | ImGuiWindowFlags_NoScrollWithMouse))
        open_->inspector->draw();
    ImGui::EndChild();
    if (timeline != nullptr) timeline->draw(open_->inspector->host().results);
}

void Editor::draw_progress() {
    // This is an ordinary window and not a modal one, so that there is nothing to close when the work ends.
    const ImVec2 screen = ImGui::GetIO().DisplaySize;
    ImGui::SetNextWindowPos({screen.x / 2, screen.y / 2}, ImGuiCond_Always, {0.5F, 0.5F});
    ImGui::SetNextWindowSize({ui::em(26), 0});
    ImGui::SetNextWindowFocus();
    ImGui::Begin("Importing", nullptr,
                 ImGuiWindowFlags_NoResize | ImGuiWindowFlags_NoMove | ImGuiWindowFlags_NoCollapse);
    ui::text(job_name_);
    ImGui::ProgressBar(jobs_.back().share(), {-ui::button_width("Cancel") - ImGui::GetStyle().ItemSpacing.x, 0}, "");
    ImGui::SameLine();
    if (ui::button("Cancel") || escape_pressed()) jobs_.back().cancel();
    ImGui::End();
}

void Editor::draw_question() {
    if (!begin_dialog("Unsaved settings", 28)) return;
    ui::paragraph("The import settings or the views of " + quote_path(open_->document.path().filename()) +
                  " are not saved.");
    ImGui::Spacing();
    align_buttons({"Discard", "Cancel", "Save"});
    const bool discard = ui::button("Discard");
    ImGui::SameLine();
    const bool cancel = ui::button("Cancel") || escape_pressed();
    ImGui::SameLine();
    const bool keep = ui::primary_button("Save");
    if (discard) chosen_.push_back(question_);
    if (keep) chosen_.emplace_back([this, then = question_] { save(false, then); });
    if (discard || cancel || keep) question_ = nullptr;
    end_dialog(!question_);
}

void Editor::draw_help() {
    if (!begin_dialog("Keys and mouse", 32)) return;
    if (ui::begin_properties("keys", 9)) {
        for (const auto& [keys, effect] : {std::pair("1 to 7", "Choose a panel"),
                                           {"/", "Search"},
                                           {"F", "Fit the graph or the arena"},
                                           {"Backspace", "Leave a group or a subgraph"},
                                           {"T", "Show times on the graph"},
                                           {"S", "Step one pass"},
                                           {"M", "Measure each pass"},
                                           {"P", "Pin or unpin the tensor on show"},
                                           {", and .", "Step through a sound or frames"},
                                           {"Drag, arrows", "Pan"},
                                           {"Wheel", "Zoom"},
                                           {"Double click", "Fit an image"},
                                           {"Right click", "Copy any text"},
                                           {"Drop a file", "Open a model, or feed an input"}}) {
            ui::property(keys, effect);
        }
        ImGui::EndTable();
    }
    align_buttons({"Close"});
    helping_ = !ui::primary_button("Close") && !escape_pressed();
    end_dialog(!helping_);
}

void Editor::draw_tuner() {
    const TuneDialog::Outcome outcome = tune_dialog_->draw();
    if (outcome == TuneDialog::Outcome::Closed) tune_dialog_.reset();
    if (outcome != TuneDialog::Outcome::WantsSaving) return;
    const auto write = [this](const fs::path& path) {
        toolkit::save_tuning(tune_dialog_->tuned.value(), path);
        tune_dialog_.reset();
    };
    browse({"Save the tuning", {".json"}, write, to_utf8(open_->document.path().stem()) + ".tuning"});
}

void Editor::draw_self_test() {
    const SelfTestDialog::Outcome outcome = self_test_->draw(theme_.monospace);
    if (outcome == SelfTestDialog::Outcome::Closed) self_test_.reset();
    if (outcome != SelfTestDialog::Outcome::WantsSaving) return;
    const auto write = [text = self_test_->text()](const fs::path& path) {
        write_file(path, std::as_bytes(std::span(text)));
    };
    browse({"Save the report", {".txt"}, write, "tensorpass-selftest"});
}

bool Editor::has_dialog() const {
    return !message.empty() || question_ || loading() || browser_ || import_dialog_ || tune_dialog_ || self_test_ ||
           helping_;
}

/// Draws the most urgent dialog. Only one is shown at a time.
void Editor::draw_dialog() {
    if (!message.empty()) {
        if (!begin_dialog("That did not work", 36)) return;
        ui::paragraph(message);
        ui::mark("message", message);
        ImGui::Spacing();
        align_buttons({"OK"});
        if (ui::primary_button("OK") || escape_pressed() || window_.pressed(GLFW_KEY_ENTER)) message.clear();
        end_dialog(message.empty());
    } else if (question_) {
        draw_question();
    } else if (loading()) {
        draw_progress();
    } else if (browser_) {
        if (browser_->draw()) return;
        if (const fs::path path = browser_->choice; !path.empty()) {
            settings_.folder = to_utf8(path.parent_path());
            chosen_.emplace_back([chosen = browser_->request.chosen, path] { chosen(path); });
        }
        browser_.reset();
    } else if (import_dialog_) {
        const ImportDialog::Outcome outcome = import_dialog_->draw();
        if (outcome == ImportDialog::Outcome::Cancelled) chosen_.emplace_back([this] { import_dialog_.reset(); });
        if (outcome == ImportDialog::Outcome::WantsSamples) {
            browse({"Choose any sample in the folder", toolkit::data_extensions(true), [this](const fs::path& path) {
                        const fs::path folder = path.parent_path();
                        import_dialog_->precision.set_samples(
                            to_utf8(path.stem()).starts_with("input_") ? folder.parent_path() : folder);
                    }});
        }
        if (outcome != ImportDialog::Outcome::Confirmed) return;
        try {
            const bool same_file = open_ && open_->document.origin.asset == import_dialog_->origin.asset;
            import(import_dialog_->origin, import_dialog_->options(), same_file && open_->document.reimported);
        } catch (const Error& error) {
            import_dialog_->problem = error.what();
        }
    } else if (tune_dialog_) {
        draw_tuner();
    } else if (self_test_) {
        draw_self_test();
    } else if (helping_) {
        draw_help();
    }
}

void Editor::draw() {
    ImGui::SetNextWindowPos({0, 0});
    ImGui::SetNextWindowSize(ImGui::GetIO().DisplaySize);
    ImGui::PushStyleVar(ImGuiStyleVar_WindowBorderSize, 0);
    ImGui::Begin("editor", nullptr,
                 ImGuiWindowFlags_NoDecoration | ImGuiWindowFlags_NoMove | ImGuiWindowFlags_MenuBar |
                     ImGuiWindowFlags_NoBackground | ImGuiWindowFlags_NoBringToFrontOnFocus |
                     ImGuiWindowFlags_NoScrollWithMouse);
    ImGui::PopStyleVar();
    ImGui::BeginDisabled(loading());
    draw_menus();
    if (open_) {
        draw_source_banner();
        if (const auto pairs = open_->runs ? open_->runs->draw_state_banner() : std::vector<StatePair>();
            !pairs.empty()) {
            importer::ImportOptions options = open_->document.options;
            options.state_pairs.insert(options.state_pairs.end(), pairs.begin(), pairs.end());
            change_options(std::move(options));
        }
        draw_inspector();
    } else {
        draw_welcome();
    }
    ImGui::EndDisabled();
    ImGui::End();
    draw_dialog();
}

}  // namespace tp::editor
