// A character who listens, answers and speaks, while the scene keeps moving. docs/guides/talking.md explains it.
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <filesystem>
#include <fstream>

#include "plugin/demo/scene.hpp"
#include "plugin/examples/common/background_context.hpp"
#include "plugin/examples/common/window.hpp"
#include "plugin/examples/talk/character.hpp"
#include "plugin/sound/audio_device.hpp"
#include "plugin/sound/sound.hpp"

namespace {

using namespace tp;
using namespace tp::example;
using Clock = std::chrono::steady_clock;

/// One exchange that is given on the command line. The program ends when it has been answered.
struct Script {
    std::string listen;
    std::string say;
    std::string write;

    bool exists() const { return !listen.empty() || !say.empty(); }
};

/// The times of the latest frames, and of the longest in which the character worked.
class FrameGraph {
public:
    void add_frame(bool counts) {
        const Clock::time_point now = Clock::now();
        std::shift_left(times_.begin(), times_.end(), 1);
        times_.back() = std::chrono::duration<float, std::milli>(now - std::exchange(last_, now)).count();
        if (counts) working_.push_back(times_.back());
    }

    void draw() const {
        const float longest = std::ranges::max(times_);
        ImGui::Text("Frame %.1f ms, longest shown %.1f ms", times_.back(), longest);
        ImGui::PlotLines("##frames", times_.data(), static_cast<int>(times_.size()), 0, nullptr, 0, 1.5F * longest,
                         {300, 60});
    }

    void print() {
        if (working_.empty()) return;
        std::ranges::sort(working_);
        std::printf("%zu frames of work: median %.1f ms, 99th percentile %.1f ms, longest %.1f ms.\n", working_.size(),
                    working_[working_.size() / 2], working_[working_.size() * 99 / 100], working_.back());
    }

private:
    std::array<float, 240> times_{};
    std::vector<float> working_;
    Clock::time_point last_ = Clock::now();
};

tp_context_desc describe(Window& window, const std::string& cache) {
    tp_context_desc desc = describe_background_context(window);
    desc.cache_directory = cache.c_str();
    return desc;
}

/// `microphone` is null if there is none.
void draw_conversation(Character& character, const AudioDevice* microphone, std::array<char, 256>& typed) {
    const ImVec2 screen = ImGui::GetIO().DisplaySize;
    const float width = std::min(screen.x - 36, 620.0F);
    begin_box("Conversation", {screen.x / 2, screen.y - 10}, {0.5F, 1});
    ImGui::PushTextWrapPos(width);
    if (!character.heard.empty()) ImGui::TextColored({0.7F, 0.8F, 1, 1}, "You: %s", character.heard.c_str());
    if (!character.answer.empty()) ImGui::Text("Mira: %s", character.answer.c_str());
    ImGui::PopTextWrapPos();
    const char* activity = character.activity();
    ImGui::SetNextItemWidth(width - 130);
    const bool entered = ImGui::InputTextWithHint("##say", activity != nullptr ? activity : "Type, and press Enter",
                                                  typed.data(), typed.size(), ImGuiInputTextFlags_EnterReturnsTrue);
    if (entered || ImGui::GetFrameCount() == 2) ImGui::SetKeyboardFocusHere(-1);
    if (entered && activity == nullptr && typed[0] != '\0') {
        character.read(typed.data());
        typed[0] = '\0';
    }
    ImGui::SameLine();
    ImGui::BeginDisabled(microphone == nullptr || activity != nullptr);
    ImGui::Button(microphone != nullptr ? "Hold to speak" : "No microphone", {120, 0});
    if (microphone != nullptr && ImGui::IsItemActivated()) microphone->start_recording();
    if (microphone != nullptr && ImGui::IsItemDeactivated()) {
        std::vector<float> samples = microphone->stop_recording();
        samples.resize(std::min(samples.size(), Character::kLongestSound));
        if (!samples.empty()) character.hear(samples);
    }
    ImGui::EndDisabled();
    ImGui::End();
}

void save(const Sound& speech, const std::string& path) {
    const std::vector<std::byte> file = encode_wav(speech);
    if (!std::ofstream(path, std::ios::binary)
             .write(reinterpret_cast<const char*>(file.data()), std::ssize(file))
             .flush())
        throw std::runtime_error("cannot write " + path);
    std::printf("Wrote %s.\n", path.c_str());
}

void run(Options options, const Script& script) {
    if (!std::filesystem::exists(options.model + "/voice.json"))
        throw std::runtime_error("name the folder of models that `./run talk FOLDER` has made.");
    if (!script.listen.empty() && !script.say.empty()) throw std::runtime_error("give --listen or --say, not both.");
    const Sound question =
        script.listen.empty() ? Sound() : resampled(read_sound(script.listen), Character::kHearingRate);
    if (question.samples.size() > Character::kLongestSound)
        throw std::runtime_error(script.listen + " is longer than the 30 seconds that Whisper takes.");
    if (script.exists()) options.screenshot_frames = 0;
    Window window(options);
    const demo::Gl& gl = window.gl();
    std::puts("Preparing the models. The first start compiles their shaders, and later ones are quicker.");
    std::fflush(stdout);
    tensorpass::Context context(describe(window, options.model + "/programs"));
    Character character(context, options.model);
    Sound speech{{}, character.voice_rate()};
    std::optional<AudioDevice> loudspeaker;
    std::optional<AudioDevice> microphone;
    if (!script.exists()) microphone.emplace(true, Character::kHearingRate);
    if (!script.exists() || script.write.empty()) loudspeaker.emplace(false, speech.rate);
    if (!script.listen.empty()) character.hear(question.samples);
    if (!script.say.empty()) character.read(script.say);

    demo::Scene scene(gl);
    demo::Target target(gl);
    FrameGraph graph;
    std::array<char, 256> typed{};
    float budget_ms = options.budget_ms.value();
    for (float seconds = 0; window.begin_frame(); seconds += window.time_step()) {
        // The first frames compile the scene's own shaders.
        graph.add_frame(character.activity() != nullptr && ImGui::GetFrameCount() > 3);
        context.update();
        const std::vector<float> samples = character.advance(budget_ms);
        if (loudspeaker) loudspeaker->play(samples);
        if (!script.write.empty()) speech.samples.insert(speech.samples.end(), samples.begin(), samples.end());

        const demo::Size size = window.size();
        target.resize(size);
        scene.draw(target, seconds);
        window.bind();
        gl.BindFramebuffer(GL_READ_FRAMEBUFFER, target.framebuffer());
        gl.BlitFramebuffer(0, 0, size.width, size.height, 0, 0, size.width, size.height, GL_COLOR_BUFFER_BIT,
                           GL_NEAREST);
        begin_box("Frames", {10, 10}, {0, 0});
        graph.draw();
        ImGui::SetNextItemWidth(240);
        ImGui::SliderFloat("Budget", &budget_ms, 0.5F, 100, "%.1f ms",
                           ImGuiSliderFlags_Logarithmic | ImGuiSliderFlags_AlwaysClamp);
        ImGui::End();
        draw_conversation(character, microphone && microphone->exists() ? &*microphone : nullptr, typed);
        if (script.exists() && character.activity() == nullptr && !(loudspeaker && loudspeaker->is_playing()))
            window.make_last_frame();
        window.end_frame();
    }
    if (!character.heard.empty()) std::printf("You: %s\nMira: %s\n", character.heard.c_str(), character.answer.c_str());
    graph.print();
    if (!script.write.empty()) save(speech, script.write);
}

}  // namespace

int main(int argc, char** argv) {
    Script script;
    const Options defaults{.name = "tensorpass-talk",
                           .summary = "A character listens, answers and speaks, within a budget for each frame.",
                           .budget_ms = 4.0F,
                           .model_help = "The folder that `./run talk FOLDER` has made",
                           .flags = {{"--listen", "IN.wav", "Answer this sound, and then stop", &script.listen},
                                     {"--say", "TEXT", "Answer this text, and then stop", &script.say},
                                     {"--write", "OUT.wav", "Save what the character says", &script.write}}};
    return run_example(argc, argv, defaults, [&](const Options& options) { run(options, script); });
}
