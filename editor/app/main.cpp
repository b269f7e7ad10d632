#include "editor/app/editor.hpp"
#include "editor/app/system/system.hpp"
#include "editor/inspector/support/widgets.hpp"
#include "editor/toolkit/program/flags.hpp"
#include "runtime/model/file.hpp"

namespace {

using namespace tp;
using namespace tp::editor;
namespace ui = inspector::ui;

/// Dear ImGui needs a few frames to lay out what an event has changed.
constexpr int kSettlingFrames = 4;
/// While idle, the editor wakes this often to check the source file's modification time. It draws nothing then.
constexpr double kIdleSeconds = 0.5;
constexpr double kBusySeconds = 0.008;
/// Frames that only report progress are painted no more often than this.
constexpr std::chrono::milliseconds kProgressInterval{100};

struct Arguments {
    std::filesystem::path model;
    std::filesystem::path screenshot;
    std::filesystem::path landmarks;
    std::optional<demo::Size> size;
    float scale = 0;
    Editor::Start start;
};

/// Writes a line for each landmark, with its name, its text and its corners separated by tabs.
void write_landmarks(std::vector<ui::Landmark> landmarks, int frame, bool idle, const std::filesystem::path& path) {
    landmarks.push_back({"frame", std::to_string(frame)});
    if (idle) landmarks.push_back({"idle"});
    std::string text;
    for (const ui::Landmark& mark : landmarks) {
        text += fmt::format("{}\t{}\t{:.0f} {:.0f} {:.0f} {:.0f}\n", printable(mark.name), printable(mark.text),
                            mark.min.x, mark.min.y, mark.max.x, mark.max.y);
    }
    write_file(path, std::as_bytes(std::span(text)));
}

void show(toolkit::Window& window, Editor& editor, const Arguments& arguments) {
    const bool once = !arguments.screenshot.empty();
    std::vector<ui::Landmark> landmarks;
    if (!arguments.landmarks.empty()) ui::landmarks = &landmarks;
    auto painted = std::chrono::steady_clock::now();
    for (int frame = 0, owed = kSettlingFrames; !editor.finished() && !(once && owed == 0);) {
        const bool busy = editor.busy();
        const bool events = window.wait(busy ? kBusySeconds : owed > 0 ? 0 : kIdleSeconds);
        if (editor.update() || events || busy) owed = kSettlingFrames;
        if (owed == 0) continue;
        landmarks.clear();
        window.begin_frame();
        editor.draw();
        if (once && !editor.failure().empty()) throw std::runtime_error(editor.failure());
        const bool idle = --owed == 0 && !editor.busy();
        if (owed == 0 && !idle) owed = kSettlingFrames;
        const bool due =
            !busy || events || editor.animating() || std::chrono::steady_clock::now() - painted > kProgressInterval;
        if (idle || (due && !once)) {
            window.end_frame(idle ? arguments.screenshot : std::filesystem::path());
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
    if (arguments.size) {
        settings.width = arguments.size->width;
        settings.height = arguments.size->height;
    }
    if (arguments.screenshot.empty()) editor::system::leave_console();
    toolkit::Window window({settings.width, settings.height}, !arguments.screenshot.empty());
    Editor editor(window, settings, arguments.start);
    if (!arguments.model.empty()) editor.open(arguments.model, false);
    show(window, editor, arguments);
    settings.width = window.size().width;
    settings.height = window.size().height;
    if (!settings_path.empty()) settings.save(settings_path);
}

demo::Size parse_size(const std::string& text) {
    demo::Size size;
    char rest = 0;
    // NOLINTNEXTLINE(bugprone-unchecked-string-to-number-conversion): five digits cannot overflow.
    if (std::sscanf(text.c_str(), "%5dx%5d%c", &size.width, &size.height, &rest) != 2 ||
        size.width < toolkit::kLeastWidth || size.height < toolkit::kLeastHeight ||
        std::max(size.width, size.height) > kLongestWindowSide) {
        throw CLI::ValidationError("--size", fmt::format("give a size from {0}x{1} to {2}x{2}", toolkit::kLeastWidth,
                                                         toolkit::kLeastHeight, kLongestWindowSide));
    }
    return size;
}

void parse_and_run(int count, char** words) {
    Arguments arguments;
    CLI::App app("Imports a model, and shows what happens inside it while it runs.", "tensorpass-editor");
    toolkit::set_style(app);
    app.set_version_flag("--version", "tensorpass-editor " TENSORPASS_VERSION, "Print the version and exit");
    CLI::Option* model = toolkit::add_path(app, "MODEL", "", arguments.model, "A .tpass, .onnx or .tflite file");
    app.add_option("--input", arguments.start.inputs,
                   "An array, picture, sound, folder of frames or numbers for an input; may be repeated")
        ->option_text("[NAME=]FILE")
        ->allow_extra_args(false)
        ->needs(model);
    app.add_option("--select", arguments.start.selection, "An operator or tensor to select")
        ->option_text("NAME")
        ->needs(model);
    app.add_option("--panel", arguments.start.panel,
                   "The panel to show: graph, tensors, passes, memory, check, run or compare")
        ->transform(
            CLI::IsMember({"Graph", "Tensors", "Passes", "Memory", "Check", "Run", "Compare"}, CLI::ignore_case))
        ->option_text("NAME")
        ->needs(model);
    app.add_flag_callback(
        "--no-run", [&] { arguments.start.run = false; }, "Open models without running them");
    app.add_option_function<std::string>(
           "--size", [&](const std::string& text) { arguments.size = parse_size(text); }, "The window's size")
        ->option_text("WxH");
    app.add_option("--scale", arguments.scale, "The size of text, on top of the desktop's scale")
        ->check(CLI::Range(kLeastScale, kMostScale))
        ->option_text("X");
    toolkit::add_path(app, "--screenshot", "OUT.png", arguments.screenshot,
                      "Save the window once all is ready, and exit; needs no display");
    // This flag is for tests that drive the window. An empty group hides it from --help, and it is not one of the
    // stable flags.
    toolkit::add_path(app, "--landmarks", "FILE", arguments.landmarks, "")->group("");
    if (toolkit::parse_arguments(app, count, words)) run(arguments);
}

}  // namespace

int main(int count, char** words) {
    const auto body = [](int count, char** words) {
        editor::system::run_visibly([&] { parse_and_run(count, words); });
    };
    return toolkit::run_program("tensorpass-editor", body, count, words);
}
