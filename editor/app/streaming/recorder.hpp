#pragma once

#include "editor/app/document.hpp"
#include "editor/app/input_sources.hpp"
#include "editor/inspector/results/guess.hpp"
#include "editor/inspector/results/track.hpp"

namespace tp::editor {

/// Does a frame's share of one run, on the inputs that the instance has now. Returns true once the run is over.
bool finish_run(tensorpass::Instance& instance, const Model& model, float budget_ms);

/// Runs a whole stream on an instance of its own. It keeps what the outputs did, and the state at enough steps to go
/// back to any of them quickly.
class Recorder {
public:
    /// What one output did.
    struct Lane {
        const Tensor* tensor = nullptr;
        std::optional<inspector::Guess> guess;
        inspector::Track track;
        /// An output that is a sound has its steps joined here, and has no track.
        inspector::Curve sound;
        /// Why its view does not fit it.
        std::string problem;
    };

    Recorder(const demo::Gl& gl, const Document& document, const Inputs& inputs);

    /// Records for about this long. If that throws, what was recorded stays.
    void update(float budget_ms);
    int64_t steps_done() const { return done_; }
    bool finished() const { return done_ == inputs_.steps(); }

    /// Returns the last step, up to this one, whose starting state was kept. `step` must not be past steps_done().
    int64_t kept_step(int64_t step) const;
    /// Gives an instance the state that such a step starts with.
    void restore(int64_t step, tensorpass::Instance& instance) const;

    std::vector<Lane> lanes;

private:
    void keep_state();
    /// Returns false if the outputs have turned out to mean something else, so that the recording must start again.
    bool record();
    void add(Lane& lane, const inspector::Port& port, const inspector::Ports& ports) const;
    void rewind();

    const Model& model_;
    tensorpass::Instance instance_;
    Inputs inputs_;
    int64_t done_ = 0;
    bool fed_ = false;
    /// The states at the start of every `spacing_`th step, with an array for each state pair.
    std::vector<std::vector<Array>> states_;
    int64_t spacing_ = 1;
    size_t state_bytes_ = 0;
};

}  // namespace tp::editor
