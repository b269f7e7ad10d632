#include <CLI/CLI.hpp>

#include "editor/app/editor.hpp"
#include "editor/inspector/widgets.hpp"
#include "runtime/model/file.hpp"

namespace {

using namespace tp;
using namespace tp::editor;
namespace ui = inspector::ui;

/// Dear ImGui needs a few frames to lay out what an event has changed.
constexpr int kSettlingFrames = 4;
/// While idle, the editor wakes this often to look at the source file's time, and draws nothing.
constexpr double kIdleSeconds = 0.5;
constexpr double kBusySeconds = 0.008;
/// Frames that only report progress are painted no more often than this.
constexpr std::chrono::milliseconds kProgressInterval{100};

struct Arguments {
    std::string model;
    std::string screenshot;
    std::string landmarks;
    std::string size;
    float scale = 0;
    Editor::Start start;
};

/// A line for each landmark: its name, its text and its corners, between tabs.
void write_landmarks(std::vector<ui::Landmark> landmarks, int frame, bool idle, const std::string& path) {
    landmarks.push_back({"frame", std::to_string(frame)});
    if (idle) landmarks.push_back({"idle"});
    std::string text;
    for (const ui::Landmark& mark : landmarks) {
        text += fmt::format("{}\t{}\t{:.0f} {:.0f} {:.0f} {:.0f}\n", printable(mark.name), printable(mark.text),
                            mark.min.x, mark.min.y, mark.max.x, mark.max.y);
    }
    write_file(path_from_utf8(path), std::as_bytes(std::span(text)));
}

void show(Window& window, Editor& editor, const Arguments& arguments) {
    const bool once = !arguments.screenshot.empty();
    std::vector<ui::Landmark> landmarks;
    if (!arguments.landmarks.empty()) ui::landmarks = &landmarks;
    auto painted = std::chrono::steady_clock::now();
    for (int frame = 0, owed = kSettlingFrames; !editor.finished() && !(once && owed == 0);) {
        const bool busy = editor.busy();
        const bool events = window.wait(busy ? kBusySeconds : owed > 0 ? 0 : kIdleSeconds);
        if (editor.update() || events || busy) owed = kSettlingFrames;
        if (once && !editor.message.empty()) throw std::runtime_error(editor.message);
        if (owed == 0) continue;
        landmarks.clear();
        window.begin_frame();
        editor.draw();
        const bool idle = --owed == 0 && !editor.busy();
        if (owed == 0 && !idle) owed = kSettlingFrames;
        const bool due =
            !busy || events || editor.animating() || std::chrono::steady_clock::now() - painted > kProgressInterval;
        if (idle || (due && !once)) {
            window.end_frame(idle ? path_from_utf8(arguments.screenshot) : "");
            painted = std::chrono::steady_clock::now();
        } else {
            ImGui::EndFrame();
        }
        if (ui::landmarks != nullptr) write_landmarks(landmarks, ++frame, idle, arguments.landmarks);
    }
    ui::landmarks = nullptr;
}

void run(const Arguments& arguments) {
    // A screenshot neither depends on the user's settings nor changes them.
    const std::filesystem::path settings_path = arguments.screenshot.empty() ? Settings::default_path() : "";
    Settings settings = Settings::load(settings_path);
    if (arguments.scale > 0) settings.scale = arguments.scale;
    if (!arguments.size.empty()) {
        settings.width = std::stoi(arguments.size);
        settings.height = std::stoi(arguments.size.substr(arguments.size.find('x') + 1));
    }
    Window window({settings.width, settings.height}, !arguments.screenshot.empty());
    Editor editor(window, settings, arguments.start);
    if (!arguments.model.empty()) editor.open(path_from_utf8(arguments.model), false);
    show(window, editor, arguments);
    settings.width = window.size().width;
    settings.height = window.size().height;
    if (!settings_path.empty()) settings.save(settings_path);
}

std::string check_size(const std::string& text) {
    int width = 0;
    int height = 0;
    char rest = 0;
    const bool valid = std::sscanf(text.c_str(), "%5dx%5d%c", &width, &height, &rest) == 2 && width >= 640 &&
                       height >= 400 && std::max(width, height) <= 8192;
    return valid ? "" : "give a size from 640x400 to 8192x8192";
}

int parse_and_run(int count, char** words) {
    Arguments arguments;
    CLI::App app("Imports a model, and shows what happens inside it while it runs.", "tensorpass-editor");
    CLI::Option* model = app.add_option("MODEL", arguments.model, "An .onnx or .tpass file");
    app.add_option("--input", arguments.start.inputs, "A picture, .npy or .pb file for an input")
        ->type_name("[NAME=]FILE")
        ->allow_extra_args(false)
        ->needs(model);
    app.add_option("--select", arguments.start.selection, "An operator or tensor to select")
        ->type_name("NAME")
        ->needs(model);
    app.add_option("--panel", arguments.start.panel, "The panel to show")
        ->check(CLI::IsMember({"Graph", "Tensors", "Passes", "Memory", "Check", "Run"}))
        ->needs(model);
    app.add_flag("!--no-run", arguments.start.run, "Open models without running them");
    app.add_option("--size", arguments.size, "The window's size")->type_name("WxH")->check(check_size);
    app.add_option("--scale", arguments.scale, "The size of text, on top of the desktop's")
        ->check(CLI::Range(0.75, 3.0));
    app.add_option("--screenshot", arguments.screenshot,
                   "Save the window once all is ready, and exit; needs no display")
        ->type_name("OUT.png");
    app.add_option("--landmarks", arguments.landmarks,
                   "After each frame, list what is where in the window, for UI tests")
        ->type_name("FILE");
    try {
        app.parse(count, words);
    } catch (const CLI::ParseError& error) {
        return app.exit(error) == 0 ? 0 : 2;
    }
    run(arguments);
    return 0;
}

}  // namespace

int main(int count, char** words) {
    try {
        return parse_and_run(count, words);
    } catch (const std::exception& error) {
        std::fprintf(stderr, "tensorpass-editor: %s\n", error.what());
        return 1;
    }
}
