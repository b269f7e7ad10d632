#pragma once

#include "../results/guess.hpp"
#include "../results/hooks.hpp"
#include "probe.hpp"

namespace tp::inspector {

/// Knows the view of each tensor, whether chosen or guessed, and decodes the probe's readings by it.
class Meanings {
public:
    Meanings(const Catalogue& catalogue, Probe& probe, const ResultHooks& hooks);

    struct Answer {
        View view;
        bool guessed = true;
        /// The tensor's real values in its own shape, or null.
        std::shared_ptr<const Reading> reading;
        /// Null if there is no reading, or if the view does not fit it. It stays the same until one of those changes.
        std::shared_ptr<const Result> result;
        /// Why there is no result.
        std::string reason;
    };
    /// As with Probe::read(), call these two in every frame in which the tensor is shown.
    Answer read(int tensor);
    /// Returns the picture to draw a result on, or null while there is none.
    std::shared_ptr<const Backdrop> backdrop(const Result& result);

    /// Given nothing, this goes back to guessing.
    void choose(int tensor, const std::optional<View>& view);
    /// Returns a tensor's view as another kind. The tensor must have a reading.
    View suggest(int tensor, View::Kind kind);

    /// Describes the model's ports, without their values.
    Ports outline();

    /// The row of a batch that all the views show.
    int64_t item = 0;

private:
    using Readings = std::vector<std::shared_ptr<const Reading>>;

    struct Entry {
        /// What the answer was worked out from.
        Readings sources;
        std::string text;
        std::vector<const void*> labels;
        int64_t item = 0;
        Answer answer;
        std::optional<Guess> guess;
        /// Counts the reads of other tensors since this one was read.
        int idle = 0;
    };

    std::string chosen_text(int tensor) const;
    std::span<const std::string> labels(int tensor);
    std::shared_ptr<const Reading> real(int tensor, const std::shared_ptr<const Reading>& stored) const;
    tp_convention convention(const char* input) const;
    Port port_of(int tensor, Values values);
    Readings read_outputs(int tensor, const std::string& text);
    Ports ports_of(const Readings& outputs);
    void work_out(int tensor, Entry& entry);

    const Catalogue& catalogue_;
    Probe& probe_;
    const ResultHooks& hooks_;
    /// The model's metadata, with the user's changes, and its labels. The hooks may stand in for them.
    std::map<std::string, std::string> metadata_;
    std::map<int, std::vector<std::string>> labels_;
    std::map<int, Entry> entries_;
    int sample_rate_ = 0;
    /// The last backdrop that was made from an input's values, and what it was made from.
    std::shared_ptr<const Backdrop> backdrop_;
    std::pair<std::shared_ptr<const Reading>, int64_t> backdrop_source_;
};

}  // namespace tp::inspector
