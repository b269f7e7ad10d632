#include "plugin/examples/talk/voice.hpp"

namespace tp::example {
namespace {

constexpr size_t kMostPhonemes = 512;

}  // namespace

Voice::Voice(const tensorpass::Context& context, const std::string& folder)
    : phonemes_(folder + "/voice.json"), instance_(tensorpass::Model(context, folder + "/voice.tpass")) {
    instance_.reserve("phonemes", kMostPhonemes);
    instance_.write("scales", phonemes_.scales);
    // The second half of the voice is planned only when the first has said how long the sound is. So this runs it, on
    // a sentence that is longer than most.
    write(phonemes_.of(
        "Before anyone speaks to me, I like to try my voice on a rather long sentence, so that I am ready."));
    instance_.prepare();
    instance_.enqueue();
}

void Voice::write(const std::vector<int64_t>& phonemes) {
    instance_.set_shape("input", {1, std::ssize(phonemes)});
    instance_.write("input", phonemes);
    instance_.set_shape("input_lengths", {1});
    instance_.write("input_lengths", std::vector<int64_t>{std::ssize(phonemes)});
}

void Voice::say(const std::string& sentence) {
    std::vector<int64_t> phonemes = phonemes_.of(sentence);
    if (phonemes.size() <= kMostPhonemes) return waiting_.push_back(std::move(phonemes));
    const size_t space = sentence.find(' ', sentence.size() / 2);
    const size_t half = space != std::string::npos && space + 1 < sentence.size() ? space : sentence.size() / 2;
    say(sentence.substr(0, half));
    say(sentence.substr(half));
}

std::vector<float> Voice::advance(float budget_ms) {
    if (!arriving_.empty())
        return instance_.poll_readback("output", arriving_) ? std::exchange(arriving_, {}) : std::vector<float>();
    if (waiting_.empty()) return {};
    if (!std::exchange(is_written_, true)) write(waiting_.front());
    // While a new plan is being made, a run would only repeat the last sentence.
    const tp_instance_status before = instance_.status();
    if (before.outdated != 0 && before.running == 0) return {};
    instance_.advance(budget_ms);
    if (instance_.status().runs == before.runs) return {};
    arriving_.resize(instance_.tensor("output").bytes / sizeof(float));
    instance_.request_readback("output");
    waiting_.pop_front();
    is_written_ = false;
    return {};
}

}  // namespace tp::example
