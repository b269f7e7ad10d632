// Draws a scene at half resolution and upscales it within a time budget, texture to texture, beside bilinear filtering.

#include <imgui.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <optional>
#include <stdexcept>
#include <string>
#include <tensorpass.hpp>
#include <tensorpass_inspector.hpp>

#include "plugin/demo/samples.hpp"
#include "plugin/demo/scene.hpp"
#include "plugin/examples/common/background_context.hpp"
#include "plugin/examples/common/window.hpp"

namespace {

using namespace tp::example;
namespace demo = tp::demo;

/// The largest value on the budget slider, which means no limit.
constexpr float kUnlimited = 100;

/// The textures for one size of the window.
struct Pictures {
    Pictures(const demo::Gl& gl, demo::Size size, int factor) : source(gl), result(gl) {
        source.resize(size);
        result.resize({factor * size.width, factor * size.height});
    }

    demo::Target source;
    demo::Target result;
};

/// This class holds all of the example's calls to Tensorpass.
class Upscaler {
public:
    /// Blocks until the model is ready, as a loading screen would.
    Upscaler(Window& window, const std::string& path, demo::Size size)
        : gl_(window.gl()),
          context_(describe_background_context(window)),
          model_(context_, path.c_str()),
          instance_(model_) {
        const auto inputs = model_.inputs();
        const auto outputs = model_.outputs();
        if (inputs.size() != 1 || outputs.size() != 1 || inputs[0].rank != 4) throw_not_an_upscaler();
        input_ = inputs[0].name;
        output_ = outputs[0].name;

        // Plan the model once, to find out by what factor it enlarges a picture.
        const Pictures trial(gl_, size, 1);
        bind(input_, trial.source);
        instance_.prepare();
        const tp_tensor_info output = instance_.tensor(output_.c_str());
        if (output.rank != 4 || output.dims[3] < size.width) throw_not_an_upscaler();
        factor_ = static_cast<int>(output.dims[3]) / size.width;
        resize(size);
        instance_.prepare();
        running_ = bound_;
    }

    /// Returns the target to draw this frame's scene into. After a resize, that is the old target until the new plan is
    /// ready.
    const demo::Target& begin_frame(demo::Size size) {
        if (running_ == bound_ && size != bound_->source.size()) resize(size);
        context_.update();
        const tp_instance_status status = instance_.status();
        if (!status.outdated && !status.running) running_ = bound_;
        return running_->source;
    }

    /// Issues some passes and returns. A run copies its input first, so the next frame may draw over that texture.
    void advance(float budget_ms) {
        if (budget_ms < kUnlimited && shown_) {
            instance_.advance(budget_ms);
        } else {
            instance_.enqueue();
        }
        if (!instance_.status().running) shown_ = running_;
    }

    /// Returns the picture from the last finished run.
    const demo::Target& result() const { return shown_->result; }
    tp_instance_status status() { return instance_.status(); }
    tp_instance instance() const { return instance_.handle(); }
    tp_context_info device() const { return context_.info(); }

private:
    void bind(const std::string& name, const demo::Target& target) {
        tp_convention convention = model_.convention(name.c_str());
        convention.flags |= TP_IMAGE_FLIP;  // GL draws the bottom row first, and models expect the top.
        instance_.bind_texture(name.c_str(), {.size = sizeof(tp_texture_desc),
                                              .texture = target.texture(),
                                              .convention = &convention,
                                              .next_use = TP_USE_SAMPLE});
    }

    void resize(demo::Size size) {
        bound_ = std::make_shared<Pictures>(gl_, size, factor_);
        bind(input_, bound_->source);
        bind(output_, bound_->result);
    }

    [[noreturn]] static void throw_not_an_upscaler() {
        throw std::runtime_error(
            "The model is not an upscaler: it must have one input and one output, both NCHW pictures. Leave the model "
            "out to use the sample.");
    }

    const demo::Gl& gl_;
    /// The pictures that are bound, those of the current run, and those of the last finished run. They differ only
    /// during a resize.
    std::shared_ptr<Pictures> bound_, running_, shown_;
    tensorpass::Context context_;
    tensorpass::Model model_;
    tensorpass::Instance instance_;
    std::string input_;
    std::string output_;
    int factor_ = 1;
};

void draw_label(const char* text, ImVec2 place, ImVec2 pivot) {
    begin_box(text, place, pivot, ImGuiWindowFlags_NoInputs);
    ImGui::TextUnformatted(text);
    ImGui::End();
}

/// Fills the window with `source`, stretched, to the left of a divider and `upscaled` to its right. Dragging anywhere
/// changes `split`, the divider's position as a fraction of the width.
void draw_split_view(const demo::Target& source, const demo::Target& upscaled, float& split) {
    const ImGuiIO& io = ImGui::GetIO();
    if (ImGui::IsMouseDown(ImGuiMouseButton_Left) && !io.WantCaptureMouse && ImGui::IsMousePosValid()) {
        split = std::clamp(io.MousePos.x / io.DisplaySize.x, 0.0F, 1.0F);
    }
    const float x = split * io.DisplaySize.x;

    // Round the size up to an even number, as the pictures' is, so that each texel covers exactly one pixel.
    const auto even = [](float points, float scale) { return 2 * std::ceil(points * scale / 2) / scale; };
    const ImVec2 extent(even(io.DisplaySize.x, io.DisplayFramebufferScale.x),
                        even(io.DisplaySize.y, io.DisplayFramebufferScale.y));
    // ImTextureID is a pointer in some versions, and an integer in others.
    const auto id = [](const demo::Target& target) { return (ImTextureID)uintptr_t{target.texture()}; };
    ImDrawList& canvas = *ImGui::GetBackgroundDrawList();
    canvas.AddImage(id(source), {0, 0}, {x, extent.y}, {0, 1}, {x / extent.x, 0});
    canvas.AddImage(id(upscaled), {x, 0}, extent, {x / extent.x, 1}, {1, 0});

    const float y = io.DisplaySize.y / 2;
    canvas.AddRectFilled({x - 1, 0}, {x + 1, extent.y}, IM_COL32_WHITE);
    canvas.AddCircleFilled({x, y}, 13, IM_COL32_WHITE);
    canvas.AddTriangleFilled({x - 9, y}, {x - 3, y - 5}, {x - 3, y + 5}, IM_COL32_BLACK);
    canvas.AddTriangleFilled({x + 9, y}, {x + 3, y + 5}, {x + 3, y - 5}, IM_COL32_BLACK);
    draw_label("Bilinear", {x - 10, 10}, {1, 0});
    draw_label("Tensorpass", {x + 10, 10}, {0, 0});
}

/// F1 attaches the editor's panels to the live instance. Closing them destroys the inspector, so it then costs nothing.
void draw_inspector(const Window& window, tp_instance instance, std::optional<tensorpass::Inspector>& inspector) {
    bool open = inspector.has_value() != window.pressed_f1();
    if (!open) return inspector.reset();
    if (!inspector) inspector.emplace(instance, window.loader(), 16);
    const ImVec2 screen = ImGui::GetIO().DisplaySize;
    ImGui::SetNextWindowPos({screen.x * 0.1F, screen.y * 0.06F}, ImGuiCond_FirstUseEver);
    ImGui::SetNextWindowSize({screen.x * 0.88F, screen.y * 0.72F}, ImGuiCond_FirstUseEver);
    ImGui::SetNextWindowBgAlpha(0.97F);
    if (ImGui::Begin("Inspector", &open)) inspector->draw();
    ImGui::End();
    if (!open) inspector.reset();
}

demo::Size halved(demo::Size size) {
    return {(size.width + 1) / 2, (size.height + 1) / 2};
}

void run(const Options& options) {
    Window window(options);
    Upscaler upscaler(window, options.model, halved(options.size));
    demo::Scene scene(window.gl());
    demo::GpuTimer scene_timer(window.gl());
    demo::GpuTimer upscale_timer(window.gl());
    const tp_context_info device = upscaler.device();
    float budget_ms = std::min(options.budget_ms.value_or(kUnlimited), kUnlimited);
    float seconds = 0;
    float split = 0.5F;
    bool paused = false;
    std::optional<tensorpass::Inspector> inspector;

    while (window.begin_frame()) {
        if (!paused) seconds += window.time_step();
        const demo::Target& half = upscaler.begin_frame(halved(window.size()));
        scene_timer.measure([&] { scene.draw(half, seconds); });
        upscale_timer.measure([&] { upscaler.advance(budget_ms); });

        const demo::Target& full = upscaler.result();
        const tp_instance_status status = upscaler.status();
        draw_split_view(half, full, split);
        begin_box("Timings", {10, ImGui::GetIO().DisplaySize.y - 10}, {0, 1});
        ImGui::Text("%s%s", device.renderer, device.software ? ", on the CPU" : "");
        ImGui::Text("Scene   %7.2f ms  at %dx%d", scene_timer.milliseconds(), half.size().width, half.size().height);
        ImGui::Text("Upscale %7.2f ms  to %dx%d", upscale_timer.milliseconds(), full.size().width, full.size().height);
        ImGui::Text("Frame   %7.2f ms%s", 1000 * ImGui::GetIO().DeltaTime, status.outdated ? "  resizing" : "");
        ImGui::SliderFloat("Budget", &budget_ms, 0.1F, kUnlimited, budget_ms < kUnlimited ? "%.1f ms" : "unlimited",
                           ImGuiSliderFlags_Logarithmic | ImGuiSliderFlags_AlwaysClamp);
        ImGui::ProgressBar(status.running ? status.progress : 1, {ImGui::CalcItemWidth(), 0});
        ImGui::SameLine(0, ImGui::GetStyle().ItemInnerSpacing.x);
        ImGui::TextUnformatted("Progress");
        ImGui::Checkbox("Pause", &paused);
        ImGui::SameLine();
        ImGui::TextDisabled("  Drag the divider; F1 inspects");
        ImGui::End();
        draw_inspector(window, upscaler.instance(), inspector);
        window.end_frame();
    }
    std::printf("Pictures upscaled: %llu.\n", static_cast<unsigned long long>(upscaler.status().runs));
}

}  // namespace

int main(int argc, char** argv) {
    const Options defaults{.name = "tensorpass-upscaler",
                           .summary = "Upscales an animated scene every frame, beside bilinear filtering.",
                           .model = demo::sample_path("upscaler_x2.tpass"),
                           .budget_ms = kUnlimited};
    return run_example(argc, argv, defaults, run);
}
