// Draws a scene at half resolution and upscales it every frame, texture to texture, beside plain bilinear filtering.

#include <imgui.h>

#include <algorithm>
#include <stdexcept>
#include <string>
#include <tensorpass.hpp>

#include "plugin/examples/common/scene.hpp"
#include "plugin/examples/common/window.hpp"

namespace {

using namespace tp::example;

/// All of the host's dealings with Tensorpass.
class Upscaler {
public:
    Upscaler(const Window& window, const std::string& path)
        : context_(window.loader()), model_(context_, path.c_str()), instance_(model_), result_(window.gl()) {
        const auto inputs = model_.inputs();
        const auto outputs = model_.outputs();
        if (inputs.size() != 1 || outputs.size() != 1 || inputs[0].rank != 4) throw_not_an_upscaler();
        input_ = inputs[0].name;
        output_ = outputs[0].name;
    }

    /// Call it whenever the source gets new storage. This is the part that may compile and allocate.
    void attach(const Target& source) {
        instance_.unbind(output_);
        instance_.bind_texture(input_, {sizeof(tp_texture_desc), source.texture(), TP_LAYOUT_NCHW});
        const tp_tensor_info output = instance_.tensor(output_);
        if (output.rank != 4) throw_not_an_upscaler();
        result_.resize({static_cast<int>(output.dims[3]), static_cast<int>(output.dims[2])});
        instance_.bind_texture(output_, {sizeof(tp_texture_desc), result_.texture(), TP_LAYOUT_NCHW});
        instance_.prepare();
    }

    /// Issues the passes and returns. Later GL commands see the result.
    void enqueue() { instance_.enqueue(); }

    const Target& result() const { return result_; }
    tp_context_info device() const { return context_.info(); }

private:
    [[noreturn]] static void throw_not_an_upscaler() {
        throw std::runtime_error(
            "The model is not an upscaler: it must have one input and one output, both NCHW pictures. Leave the model "
            "out to use the sample.");
    }

    tensorpass::Context context_;
    tensorpass::Model model_;
    tensorpass::Instance instance_;
    Target result_;
    const char* input_ = nullptr;
    const char* output_ = nullptr;
};

/// Begins a box that fits its contents. `pivot` says which of its corners lies at `place`.
void begin_box(const char* name, ImVec2 place, ImVec2 pivot, ImGuiWindowFlags flags = 0) {
    ImGui::SetNextWindowPos(place, ImGuiCond_Always, pivot);
    ImGui::Begin(name, nullptr, flags | ImGuiWindowFlags_NoDecoration | ImGuiWindowFlags_AlwaysAutoResize);
}

void draw_label(const char* text, ImVec2 place, ImVec2 pivot) {
    begin_box(text, place, pivot, ImGuiWindowFlags_NoInputs);
    ImGui::TextUnformatted(text);
    ImGui::End();
}

/// Fills the window: `source`, stretched, to the left of the divider and `upscaled` to its right. Dragging anywhere
/// moves `split`, the divider's share of the width.
void draw_split_view(const Target& source, const Target& upscaled, float& split) {
    const ImGuiIO& io = ImGui::GetIO();
    if (ImGui::IsMouseDown(ImGuiMouseButton_Left) && !io.WantCaptureMouse && ImGui::IsMousePosValid()) {
        split = std::clamp(io.MousePos.x / io.DisplaySize.x, 0.0F, 1.0F);
    }
    const float x = split * io.DisplaySize.x;

    // Twice the source exactly, so that in a window of odd size a texel still covers one pixel.
    const ImVec2 extent(2 * source.size().width / io.DisplayFramebufferScale.x,
                        2 * source.size().height / io.DisplayFramebufferScale.y);
    const auto id = [](const Target& target) { return reinterpret_cast<ImTextureID>(uintptr_t{target.texture()}); };
    ImDrawList& canvas = *ImGui::GetBackgroundDrawList();
    canvas.AddImage(id(source), {0, 0}, {x, extent.y}, {0, 0}, {x / extent.x, 1});
    canvas.AddImage(id(upscaled), {x, 0}, extent, {x / extent.x, 0}, {1, 1});

    const float y = io.DisplaySize.y / 2;
    canvas.AddRectFilled({x - 1, 0}, {x + 1, extent.y}, IM_COL32_WHITE);
    canvas.AddCircleFilled({x, y}, 13, IM_COL32_WHITE);
    canvas.AddTriangleFilled({x - 9, y}, {x - 3, y - 5}, {x - 3, y + 5}, IM_COL32_BLACK);
    canvas.AddTriangleFilled({x + 9, y}, {x + 3, y + 5}, {x + 3, y - 5}, IM_COL32_BLACK);
    draw_label("Bilinear", {x - 10, 10}, {1, 0});
    draw_label("Tensorpass", {x + 10, 10}, {0, 0});
}

void run(const Options& options) {
    Window window(options);
    Upscaler upscaler(window, options.model);
    Scene scene(window.gl());
    Target half(window.gl());
    GpuTimer scene_timer(window.gl());
    GpuTimer upscale_timer(window.gl());
    const tp_context_info device = upscaler.device();
    float seconds = 0;
    float split = 0.5F;
    bool paused = false;

    while (window.begin_frame()) {
        if (half.resize({(window.size().width + 1) / 2, (window.size().height + 1) / 2})) upscaler.attach(half);
        if (!paused) seconds += window.time_step();

        // The model reads texture row 0 as the top of the picture, and the scene draws it that way up.
        scene_timer.measure([&] { scene.draw(half, seconds); });
        upscale_timer.measure([&] { upscaler.enqueue(); });

        const Target& full = upscaler.result();
        draw_split_view(half, full, split);
        begin_box("Timings", {10, ImGui::GetIO().DisplaySize.y - 10}, {0, 1});
        ImGui::Text("%s%s", device.renderer, device.software ? ", on the CPU" : "");
        ImGui::Text("Scene   %7.2f ms  at %dx%d", scene_timer.milliseconds(), half.size().width, half.size().height);
        ImGui::Text("Upscale %7.2f ms  to %dx%d", upscale_timer.milliseconds(), full.size().width, full.size().height);
        ImGui::Text("Frame   %7.2f ms", 1000 * ImGui::GetIO().DeltaTime);
        ImGui::Checkbox("Pause", &paused);
        ImGui::SameLine();
        ImGui::TextDisabled("  Drag to move the divider");
        ImGui::End();
        window.end_frame();
    }
}

}  // namespace

int main(int argc, char** argv) {
    const Options defaults{.name = "tensorpass-upscaler",
                           .summary = "Upscales an animated scene every frame, beside bilinear filtering.",
                           .model = TENSORPASS_SAMPLE_DIR "/upscaler_x2.tpass"};
    return run_example(argc, argv, defaults, run);
}
