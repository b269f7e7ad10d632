#include "editor/app/streaming/timeline.hpp"

#include <algorithm>

#include "editor/toolkit/program/exit_status.hpp"

namespace tp::editor {
namespace {

/// Frames are played at this rate, or as fast as they can be shown.
constexpr double kFramesPerSecond = 24;

}  // namespace

Timeline::Timeline(const demo::Gl& gl, inspector::GlLoader loader, const Document& document,
                   tensorpass::Instance& instance, Inputs& inputs)
    : gl_(gl), document_(document), instance_(instance), inputs_(inputs), picture_(loader) {}

double Timeline::period() const {
    const Input* heard = inputs_.sound();
    return heard != nullptr ? static_cast<double>(heard->hop) / heard->clip->rate : 1 / kFramesPerSecond;
}

std::string Timeline::choices() const {
    const Metadata& metadata = document_.model.metadata;
    std::string all;
    for (const TensorIndex output : document_.model.main().outputs) {
        const std::string& name = document_.model.tensors[output].name;
        const std::string* view = metadata.find(inspector::view_key(name));
        const Labels* labels = metadata.labels_of(name);
        all += fmt::format("{} {}\n", view != nullptr ? *view : "",
                           fmt::ptr(labels != nullptr ? labels->names.data() : nullptr));
    }
    return all;
}

void Timeline::restart() {
    if (stepping_) instance_.cancel();
    active_ = stepping_ = false;
    recorder_.reset();
    levels_.reset();
    failure_.clear();
    shown_ = reached_ = -1;
    inputs_.step = 0;
    if (!inputs_.streams()) return;
    inputs_.follow_rate();
    if (inputs_.steps() > 1) recorder_.emplace(gl_, document_, inputs_);
    recorded_choices_ = choices();
    wanted_ = wanted_ < inputs_.steps() ? wanted_ : 0;
    active_ = true;
}

void Timeline::seek(inspector::Inspector& inspector) {
    if (stepping_) {
        if (!finish_run(instance_, document_.model, inspector.host().budget_ms)) return;
        stepping_ = false;
        ++reached_;
    }
    const int64_t recorded = recorder_ ? recorder_->steps_done() : 0;
    if (!failure_.empty()) wanted_ = std::min(wanted_, recorded);
    if (wanted_ > recorded) return;
    if (wanted_ == 0) {
        for (const Input& input : inputs_.all) {
            if (input.source == Input::Source::State) inputs_.reset_state(input);
        }
        reached_ = 0;
    } else if (const int64_t kept = recorder_->kept_step(wanted_); reached_ < kept || reached_ > wanted_) {
        recorder_->restore(kept, instance_);
        reached_ = kept;
    }
    inputs_.step = reached_;
    inputs_.feed();
    stepping_ = reached_ < wanted_;
    if (stepping_) return;
    shown_ = wanted_;
    inspector.refresh();
}

void Timeline::follow_player(inspector::Player& player) {
    if (playing_ == this) {
        if (seeking() || ImGui::GetTime() < frame_due_) return;
        frame_due_ = ImGui::GetTime() + period();
        if (wanted_ + 1 == inputs_.steps()) playing_ = nullptr;
        if (playing_ != nullptr) ++wanted_;
    } else if (const std::optional<double> seconds = player.position(playing_)) {
        played_to_ = *seconds;
        wanted_ = std::min(static_cast<int64_t>(played_to_ / period()), inputs_.steps() - 1);
    } else {
        playing_ = nullptr;
    }
}

void Timeline::update(inspector::Inspector& inspector) {
    if (!active_) {
        if (std::exchange(playing_, nullptr) != nullptr) inspector.host().results.player->stop();
        return;
    }
    if (choices() != recorded_choices_) restart();
    try {
        if (recording()) recorder_->update(inspector.host().budget_ms);
    } catch (const std::exception& error) {
        failure_ = fmt::format("step {}: {}", recorder_->steps_done() + 1, toolkit::message_of(error));
    }
    // The inputs must stay as they are until their run is on show, so that a picture and its boxes belong together.
    if (shown_ >= 0 && inspector.running()) return;
    follow_player(*inspector.host().results.player);
    try {
        if (seeking() || stepping_) seek(inspector);
    } catch (const std::exception& error) {
        failure_ = fmt::format("step {}: {}", inputs_.step + 1, toolkit::message_of(error));
        shown_ = wanted_;
        reached_ = -1;
        stepping_ = false;
        playing_ = nullptr;
    }
}

}  // namespace tp::editor
