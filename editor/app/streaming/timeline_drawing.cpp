#include "editor/app/streaming/timeline.hpp"

#include <algorithm>

#include "editor/app/dialogs/dialog.hpp"
#include "editor/toolkit/program/exit_status.hpp"
#include "runtime/model/file.hpp"

namespace tp::editor {
namespace {

constexpr float kLaneHeight = 5.5F;
constexpr size_t kMostLanesInView = 3;

}  // namespace

float Timeline::height() const {
    const size_t lanes = (inputs_.sound() != nullptr ? 1 : 0) + (recorder_ ? recorder_->lanes.size() : 0);
    const float wanted = static_cast<float>(std::min(lanes, kMostLanesInView)) * (ui::em(kLaneHeight) + 4) +
                         ImGui::GetFrameHeightWithSpacing() + ui::em(0.5F);
    return std::min(wanted, ImGui::GetIO().DisplaySize.y * 0.4F);
}

void Timeline::draw_play_button(const char* label, inspector::Player& player, const inspector::Curve& sound, int rate) {
    const bool is_playing = playing_ == &sound;
    if (!ui::toggle(is_playing ? "Pause" : label, is_playing)) return;
    playing_ = is_playing ? nullptr : &sound;
    if (is_playing) return player.stop();
    played_to_ = wanted_ + 1 < inputs_.steps() ? static_cast<double>(wanted_) * period() : 0;
    player.play(playing_, sound, rate, played_to_);
}

/// Draws the fields that say how the sound is cut into runs. What is typed in them is kept with the input's view.
void Timeline::draw_pace(const inspector::ResultHooks& hooks) {
    Input& input = *inputs_.sound();
    const std::array<std::tuple<const char*, const char*, int64_t>, 3> fields{
        {{"Rate", "rate", input.clip->rate}, {"Window", "window", input.window()}, {"Hop", "hop", input.hop}}};
    constexpr std::array kTips{"The samples a second that the model takes", "The samples that each run sees",
                               "The samples from one run to the next. The rest of a window is what came before."};
    for (size_t i = 0; i < fields.size(); ++i) {
        const auto& [title, option, value] = fields[i];
        ImGui::SameLine(0, ui::em());
        ui::text(title, ui::kDim);
        ImGui::SameLine();
        ui::input(option, drafts_[i], "", ui::em(4.6F), ImGuiInputTextFlags_AutoSelectAll);
        if (ImGui::IsItemHovered() && !ImGui::IsItemActive()) ui::tooltip(kTips[i]);
        if (ImGui::IsItemDeactivatedAfterEdit()) {
            try {
                inspector::View view =
                    inspector::parse_view(fmt::format("{},{}={}", hooks.view(input.tensor->name), option, drafts_[i]));
                // A hop that is the whole window follows it. Any other stays.
                if (view.window > 0 && view.hop == 0 && input.hop != input.window())
                    view.hop = static_cast<int>(input.hop);
                inputs_.set_pace(input, view);
                hooks.keep_view(input.tensor->name, view);
                pace_problem_.clear();
                if (playing_ != nullptr) hooks.player->stop();
            } catch (const std::exception& error) {
                pace_problem_ = toolkit::message_of(error);
            }
        }
        if (!ImGui::IsItemActive()) drafts_[i] = std::to_string(value);
    }
}

void Timeline::draw_controls(const inspector::ResultHooks& hooks) {
    const int64_t steps = inputs_.steps();
    const Input* heard = inputs_.sound();
    if (heard != nullptr) {
        draw_play_button("Play sound", *hooks.player, heard->clip->mono, heard->clip->rate);
    } else if (ui::toggle(playing_ != nullptr ? "Pause" : "Play frames", playing_ != nullptr)) {
        playing_ = playing_ != nullptr ? nullptr : this;
        if (playing_ != nullptr && wanted_ + 1 == steps) wanted_ = 0;
    }
    for (size_t i = 0; heard != nullptr && recorder_ && i < recorder_->lanes.size(); ++i) {
        const inspector::Curve& sound = recorder_->lanes[i].sound;
        if (sound.empty() || !recorder_->finished()) continue;
        ImGui::SameLine();
        const double rate = static_cast<double>(sound.size()) / (static_cast<double>(steps) * period());
        draw_play_button("Play output", *hooks.player, sound, static_cast<int>(std::max(std::round(rate), 1.0)));
        break;
    }
    ImGui::SameLine();
    if (ui::button("<", "The step before (,)", wanted_ > 0) || (wanted_ > 0 && ui::typed(','))) --wanted_;
    ImGui::SameLine(0, 1);
    if (ui::button(">", "The next step (.)", wanted_ + 1 < steps) || (wanted_ + 1 < steps && ui::typed('.'))) ++wanted_;
    if (heard != nullptr) {
        ImGui::SameLine();
        if (ui::toggle("Spectrum", shows_spectrogram_, "Show the sound as a spectrogram"))
            shows_spectrogram_ = !shows_spectrogram_;
        draw_pace(hooks);
    }

    std::string status = fmt::format("Step {} of {}", wanted_ + 1, steps);
    if (inputs_.sound() != nullptr) {
        status += fmt::format(", at {:.3f} s", static_cast<double>(wanted_) * period());
    } else {
        const Input& framed = *std::ranges::find_if(inputs_.all, &Input::streams);
        status += ": " + to_utf8(framed.clip->frames[wanted_].filename());
    }
    if (recording()) status += fmt::format("; {} have run", recorder_->steps_done());
    ImGui::SameLine(0, ui::em());
    ui::text(status);
    ui::mark("step", status);
    const bool is_fault = !failure_.empty() || !pace_problem_.empty();
    std::string remark = pace_problem_.empty() ? failure_ : pace_problem_;
    if (remark.empty() && heard != nullptr)
        remark = hooks.player->problem.empty() ? heard->note : hooks.player->problem;
    if (remark.empty()) return;
    ImGui::SameLine(0, ui::em());
    ui::text(remark, is_fault ? ui::kBad : ui::kWarning);
    ui::mark("stream remark", remark);
}

/// Draws the cursor, and moves it to where the lane is pressed.
void Timeline::finish_lane(const inspector::Plot& plot, inspector::Player& player, bool is_last) {
    const auto steps = static_cast<double>(inputs_.steps());
    const bool is_sound = inputs_.sound() != nullptr;
    if (plot.canvas.active) {
        wanted_ = static_cast<int64_t>(plot.pointed() * steps);
        if (std::exchange(playing_, nullptr) != nullptr) player.stop();
    }
    if (is_last) plot.ticks(is_sound ? steps * period() : steps, is_sound ? " s" : "", 1);
    const std::optional<double> seconds = player.position(playing_);
    plot.cursor((seconds ? *seconds / period() : static_cast<double>(wanted_) + 0.5) / steps);
}

void Timeline::draw_sound(const Input& input, ImVec2 size, inspector::Player& player) {
    const inspector::Curve& samples = input.clip->mono;
    const double extent = static_cast<double>(samples.size()) / static_cast<double>(inputs_.steps() * input.hop);
    inspector::Plot plot("sound lane", size, stretch_);
    if (shows_spectrogram_) {
        if (!levels_) levels_ = std::make_shared<inspector::Reading>(inspector::spectrogram_of(samples));
        plot.spectrogram(picture_, levels_, extent);
    } else {
        plot.fit({&samples}, true);
        plot.curve(samples, inspector::class_colour(1), extent);
    }
    plot.label(input.tensor->name);
    plot.label(input.file_name, ui::kDim);
    finish_lane(plot, player, !recorder_);
}

void Timeline::draw_lane(const Recorder::Lane& lane, ImVec2 size, inspector::Player& player, bool is_last) {
    inspector::Plot plot("lane", size, stretch_);
    if (lane.sound.empty()) {
        plot.track(lane.track, inputs_.steps(), wanted_, lane.tensor->name);
    } else {
        plot.fit({&lane.sound}, true);
        plot.curve(lane.sound, inspector::class_colour(0),
                   static_cast<double>(recorder_->steps_done()) / static_cast<double>(inputs_.steps()));
        plot.label(lane.tensor->name);
    }
    plot.label(lane.problem, ui::kBad);
    finish_lane(plot, player, is_last);
}

void Timeline::draw(const inspector::ResultHooks& hooks) {
    // An input may have changed in this frame, and the timeline restarts only after it.
    if (!inputs_.streams()) return;
    wanted_ = std::min(wanted_, inputs_.steps() - 1);
    ImGui::Separator();
    draw_controls(hooks);
    if (ImGui::BeginChild("lanes")) {
        const Input* heard = inputs_.sound();
        const size_t outputs = recorder_ ? recorder_->lanes.size() : 0;
        const auto count = static_cast<float>(std::max<size_t>(outputs + (heard != nullptr ? 1 : 0), 1));
        const ImVec2 room = ImGui::GetContentRegionAvail();
        const ImVec2 size(room.x, std::max(std::floor((room.y + 3) / count) - 3, ui::em(4)));
        ImGui::PushStyleVar(ImGuiStyleVar_ItemSpacing, {0, 3});
        if (heard != nullptr) draw_sound(*heard, size, *hooks.player);
        for (size_t i = 0; i < outputs; ++i) {
            ImGui::PushID(static_cast<int>(i));
            draw_lane(recorder_->lanes[i], size, *hooks.player, i + 1 == outputs);
            ImGui::PopID();
        }
        ImGui::PopStyleVar();
    }
    ImGui::EndChild();
}

}  // namespace tp::editor
