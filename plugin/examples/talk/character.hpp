#pragma once

#include <tensorpass_text.hpp>

#include "plugin/examples/talk/voice.hpp"

namespace tp::example {

/// Listens with Whisper, answers with SmolLM2 and speaks with Piper. One of the three works in each frame.
class Character {
public:
    static constexpr int kHearingRate = 16000;
    static constexpr size_t kLongestSound = size_t{30} * kHearingRate;

    /// Blocks until all three are prepared.
    Character(const tensorpass::Context& context, const std::string& folder);

    void hear(const std::vector<float>& samples);
    void read(const std::string& text);

    /// Does a frame's work, and returns any speech that has become ready.
    std::vector<float> advance(float budget_ms);

    /// Returns "Listening", "Thinking" or "Speaking", or null if there is nothing to do.
    const char* activity() const;
    int voice_rate() const { return voice_.sample_rate(); }

    /// What the player last said, and the answer so far.
    std::string heard;
    std::string answer;

private:
    void think(float budget_ms);

    tensorpass::Generator ear_;
    tensorpass::Generator mind_;
    Voice voice_;
    /// The conversation's length with only the instructions in it.
    size_t instructions_ = 0;
    /// How much of the answer has gone to the voice.
    size_t spoken_ = 0;
    uint64_t replies_ = 0;
};

}  // namespace tp::example
