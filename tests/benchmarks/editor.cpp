// Measures how long the editor takes to lay out a graph, whether it keeps drawing meanwhile, and what a frame of
// panning costs. Generated graphs of 100 and 10,000 operators are measured before the given models.
//
// usage: tensorpass-editor-speed [MODEL]...
#include "editor/app/editor.hpp"

#include <algorithm>
#include <chrono>

#include "editor/inspector/support/widgets.hpp"
#include "runtime/asset/asset.hpp"
#include "tests/support/networks.hpp"

namespace {

using namespace tp;
using Clock = std::chrono::steady_clock;

double milliseconds_since(Clock::time_point start) {
    return std::chrono::duration<double, std::milli>(Clock::now() - start).count();
}

/// Generates a model from residual blocks of five operators each.
Model generate(int operators) {
    test::ModelBuilder m;
    TensorIndex x = m.input("x", {1, 4, 8, 8});
    const TensorIndex weights = m.random({4, 4, 1, 1});
    for (int block = 0; block < operators / 5; ++block) {
        const TensorIndex left = m.op("Relu", {m.op("Conv", {x, weights})});
        x = m.op("Add", {x, m.op("Mul", {left, m.op("Sigmoid", {x})})});
    }
    return m.finish({x});
}

class Subject {
public:
    Subject(toolkit::Window& window, editor::Theme& theme, std::string label, const Model& model)
        : name(std::move(label)), window_(window) {
        const Bytes asset = asset::encode(model);
        const tp_model_desc desc{sizeof(tp_model_desc), nullptr, asset.data(), asset.size()};
        const tp_model_view* view = nullptr;
        tensorpass::call(tp_inspect_open, &desc, &view);
        inspector_.emplace(inspector::ModelView(view, tp_inspect_free_model),
                           inspector::Host{window.context_desc().gl_loader, 4, theme.bold, theme.monospace});
        // A large graph opens folded, and only all of its operators together are a load.
        click("graph view");
        const auto start = Clock::now();
        click("choice Operators");
        for (; inspector_->busy(); window.wait(0.008)) longest_ms = std::max(longest_ms, frame());
        layout_ms = milliseconds_since(start);
    }

    /// Drags the graph up by a few pixels a frame.
    void pan(int frames) {
        ImGuiIO& io = ImGui::GetIO();
        for (int i = -2; i < frames; ++i) {
            io.MousePos = ImVec2(40, 700 - 10 * std::max(i, 0));
            io.MouseDown[0] = i > -2;
            const double time = frame();
            if (i >= 0) pan_ms.push_back(time);
        }
    }

    std::string name;
    double layout_ms = 0;
    double longest_ms = 0;
    std::vector<double> pan_ms;

private:
    void click(const std::string& widget) {
        std::vector<inspector::ui::Landmark> marks;
        inspector::ui::landmarks = &marks;
        for (int i = 0; i < 3; ++i) frame();
        inspector::ui::landmarks = nullptr;
        const auto mark =
            std::find_if(marks.rbegin(), marks.rend(), [&](const auto& one) { return one.name == widget; });
        if (mark == marks.rend()) throw std::runtime_error("the window does not show " + widget);
        for (const bool down : {false, true, false, false}) {
            ImGui::GetIO().MousePos = ImVec2(mark->min.x + 4, mark->min.y + 4);
            ImGui::GetIO().MouseDown[0] = down;
            frame();
        }
    }

    double frame() {
        const auto start = Clock::now();
        window_.begin_frame();
        ImGui::SetNextWindowPos({0, 0});
        ImGui::SetNextWindowSize(ImGui::GetIO().DisplaySize);
        ImGui::Begin("inspector", nullptr,
                     ImGuiWindowFlags_NoDecoration | ImGuiWindowFlags_NoMove | ImGuiWindowFlags_NoBackground);
        inspector_->draw();
        ImGui::End();
        window_.end_frame();
        return milliseconds_since(start);
    }

    toolkit::Window& window_;
    std::optional<inspector::Inspector> inspector_;
};

}  // namespace

int main(int count, char** paths) try {
    // Draw off screen, where no display limits the frame rate.
    unsetenv("DISPLAY");
    unsetenv("WAYLAND_DISPLAY");
    toolkit::Window window({1280, 720}, true);
    editor::Theme theme;
    theme.update(1, 1);
    std::list<Subject> subjects;
    for (const int operators : {100, 10'000})
        subjects.emplace_back(window, theme, "generated " + std::to_string(operators), generate(operators));
    for (int i = 1; i < count; ++i) subjects.emplace_back(window, theme, paths[i], editor::read_origin(paths[i]).model);
    // Alternate between the graphs, so that other load on the machine affects them all alike.
    for (int round = 0; round < 5; ++round) {
        for (Subject& subject : subjects) subject.pan(20);
    }
    fmt::print("{}\n{:>10} {:>24} {:>21}\n", reinterpret_cast<const char*>(window.gl().GetString(GL_RENDERER)),
               "layout, ms", "longest frame in it, ms", "median pan frame, ms");
    for (Subject& subject : subjects) {
        std::ranges::sort(subject.pan_ms);
        fmt::print("{:10.0f} {:24.1f} {:21.2f}  {}\n", subject.layout_ms, subject.longest_ms,
                   subject.pan_ms[subject.pan_ms.size() / 2], subject.name);
    }
} catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
}
