#include "plugin/examples/talk/character.hpp"

namespace tp::example {
namespace {

constexpr uint32_t kCapacity = 1024;
constexpr uint32_t kLongestAnswer = 60;
constexpr const char* kInstructions = "You are Mira, a friendly guide at an old temple. Answer in one short sentence.";

/// An instance keeps its model alive, so these handles need not outlast the function.
tensorpass::Generator make_ear(const tensorpass::Context& context, const std::string& folder) {
    const tensorpass::Model encoder(context, folder + "/ear_encoder.tpass");
    const tensorpass::Model decoder(context, folder + "/ear_decoder.tpass");
    return {context, {.size = sizeof(tp_generator_desc), .model = decoder.handle(), .encoder = encoder.handle()}};
}

tensorpass::Generator make_mind(const tensorpass::Context& context, const std::string& folder) {
    const tensorpass::Model model(context, folder + "/mind.tpass");
    return {context, {.size = sizeof(tp_generator_desc), .capacity = kCapacity, .model = model.handle()}};
}

bool is_running(const tensorpass::Generator& generator) {
    return generator.reply().state == TP_REPLY_RUNNING;
}

}  // namespace

Character::Character(const tensorpass::Context& context, const std::string& folder)
    : ear_(make_ear(context, folder)), mind_(make_mind(context, folder)), voice_(context, folder) {
    mind_.say(TP_SPEAKER_SYSTEM, kInstructions);
    instructions_ = mind_.reply().length;
}

void Character::hear(const std::vector<float>& samples) {
    ear_.set_source(samples);
    ear_.start({.size = sizeof(tp_reply_desc), .max_tokens = 128});
    heard.clear();
    answer.clear();
}

void Character::read(const std::string& text) {
    heard = text;
    answer.clear();
    spoken_ = 0;
    // A text has no more tokens than bytes. If it and its answer might not fit, Mira forgets the conversation.
    if (mind_.reply().length + text.size() + size_t{2} * kLongestAnswer > kCapacity) mind_.truncate(instructions_);
    mind_.say(TP_SPEAKER_USER, text);
    mind_.start({.size = sizeof(tp_reply_desc),
                 .max_tokens = kLongestAnswer,
                 .repetition_penalty = 1.05F,
                 .temperature = 0.2F,
                 .top_p = 0.9F,
                 .seed = ++replies_});
}

/// Each sentence goes to the voice as soon as it is whole.
void Character::think(float budget_ms) {
    const bool was_running = is_running(mind_);
    const bool goes_on = mind_.advance(budget_ms);
    if (!was_running) return;
    answer = mind_.reply().text;
    for (size_t end = spoken_ + 1; end <= answer.size(); ++end) {
        const bool has_stop = std::string_view(".!?").find(answer[end - 1]) != std::string_view::npos;
        if (end == answer.size() ? goes_on : !has_stop || (answer[end] != ' ' && answer[end] != '\n')) continue;
        voice_.say(answer.substr(spoken_, end - spoken_));
        spoken_ = end;
    }
}

std::vector<float> Character::advance(float budget_ms) {
    if (is_running(ear_)) {
        const bool goes_on = ear_.advance(budget_ms);
        heard = ear_.reply().text;
        heard.erase(0, heard.find_first_not_of(' '));
        if (!goes_on && !heard.empty()) read(heard);
    } else if (voice_.is_busy()) {
        return voice_.advance(budget_ms);
    } else {
        think(budget_ms);
    }
    return {};
}

const char* Character::activity() const {
    return is_running(ear_) ? "Listening" : voice_.is_busy() ? "Speaking" : is_running(mind_) ? "Thinking" : nullptr;
}

}  // namespace tp::example
