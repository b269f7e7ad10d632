#pragma once

#include <deque>
#include <tensorpass.hpp>

#include "plugin/examples/talk/phonemes.hpp"

namespace tp::example {

/// Speaks sentences with Piper, a slice of a run in each frame.
class Voice {
public:
    /// Blocks until the voice is prepared.
    Voice(const tensorpass::Context& context, const std::string& folder);

    void say(const std::string& sentence);
    bool is_busy() const { return !waiting_.empty() || !arriving_.empty(); }

    /// Returns the samples of a sentence in the frame in which they arrive.
    std::vector<float> advance(float budget_ms);

    int sample_rate() const { return phonemes_.sample_rate; }

private:
    void write(const std::vector<int64_t>& phonemes);

    Phonemes phonemes_;
    tensorpass::Instance instance_;
    std::deque<std::vector<int64_t>> waiting_;
    bool is_written_ = false;
    /// This has the size of the readback that is on its way, if there is one.
    std::vector<float> arriving_;
};

}  // namespace tp::example
