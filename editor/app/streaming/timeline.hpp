#pragma once

#include "editor/app/streaming/recorder.hpp"
#include "editor/inspector/inspector.hpp"
#include "editor/inspector/views/plot.hpp"

namespace tp::editor {

/// Plots a stream's outputs over time, and makes the editor's instance stand at the step that the user chooses, with
/// the state that the steps before it left.
class Timeline {
public:
    Timeline(const demo::Gl& gl, inspector::GlLoader loader, const Document& document, tensorpass::Instance& instance,
             Inputs& inputs);

    /// Starts from the first step, because an input has changed. With no stream, it forgets the last one.
    void restart();
    bool is_active() const { return active_; }
    /// Goes to the next step, or from the last to the first.
    void step_on() { wanted_ = (wanted_ + 1) % inputs_.steps(); }

    /// Does the pending work. Call it between frames.
    void update(inspector::Inspector& inspector);
    /// Whether the chosen step is still to be shown.
    bool seeking() const { return active_ && shown_ != wanted_; }
    bool busy() const { return seeking() || recording() || playing_ != nullptr; }
    /// Why the stream stopped short, or "".
    const std::string& failure() const { return failure_; }

    /// These two are defined in timeline_drawing.cpp.
    float height() const;
    void draw(const inspector::ResultHooks& hooks);

private:
    bool recording() const { return recorder_ && !recorder_->finished() && failure_.empty(); }
    void seek(inspector::Inspector& inspector);
    void follow_player(inspector::Player& player);
    std::string choices() const;
    /// The seconds from one step to the next.
    double period() const;

    void draw_controls(const inspector::ResultHooks& hooks);
    void draw_pace(const inspector::ResultHooks& hooks);
    void draw_play_button(const char* label, inspector::Player& player, const inspector::Curve& sound, int rate);
    void draw_sound(const Input& input, ImVec2 size, inspector::Player& player);
    void draw_lane(const Recorder::Lane& lane, ImVec2 size, inspector::Player& player, bool is_last);
    void finish_lane(const inspector::Plot& plot, inspector::Player& player, bool is_last);

    const demo::Gl& gl_;
    const Document& document_;
    tensorpass::Instance& instance_;
    Inputs& inputs_;
    bool active_ = false;
    /// A stream of one step needs none.
    std::optional<Recorder> recorder_;
    /// The views and labels that the recording was made with.
    std::string recorded_choices_;
    std::string failure_;
    int64_t wanted_ = 0;
    int64_t shown_ = -1;
    /// The step whose starting state the instance has, or -1; and whether it is in the middle of running that step.
    int64_t reached_ = -1;
    bool stepping_ = false;
    /// Stands for what is being played: the sound of an input or a lane, or this for frames.
    const void* playing_ = nullptr;
    double played_to_ = 0;
    double frame_due_ = 0;

    inspector::Stretch stretch_;
    bool shows_spectrogram_ = false;
    inspector::Picture picture_;
    std::shared_ptr<const inspector::Reading> levels_;
    std::string pace_problem_;
    std::array<std::string, 3> drafts_;
};

}  // namespace tp::editor
