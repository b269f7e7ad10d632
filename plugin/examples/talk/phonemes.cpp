#include "plugin/examples/talk/phonemes.hpp"

#include <espeak-ng/speak_lib.h>

#include <algorithm>
#include <bit>
#include <fstream>
#include <nlohmann/json.hpp>

namespace tp::example {

Phonemes::Phonemes(const std::string& path) {
    std::string language;
    try {
        const nlohmann::json voice = nlohmann::json::parse(std::ifstream(path));
        const nlohmann::json& inference = voice.at("inference");
        scales = {inference.at("noise_scale"), inference.at("length_scale"), inference.at("noise_w")};
        sample_rate = voice.at("audio").at("sample_rate");
        voice.at("phoneme_id_map").get_to(numbers_);
        language = voice.at("espeak").at("voice");
    } catch (const nlohmann::json::exception& error) {
        throw std::runtime_error(path + " does not describe a Piper voice: " + error.what());
    }
    if (espeak_Initialize(AUDIO_OUTPUT_SYNCHRONOUS, 0, nullptr, espeakINITIALIZE_DONT_EXIT) < 0 ||
        espeak_SetVoiceByName(language.c_str()) != EE_OK)
        throw std::runtime_error("eSpeak NG has no data for " + language + "; install espeak-ng-data.");
}

Phonemes::~Phonemes() {
    espeak_Terminate();
}

std::vector<int64_t> Phonemes::of(const std::string& text) const {
    // eSpeak gives a clause at a time and drops its punctuation, which the voice needs for its pauses.
    std::string symbols = "^";
    for (const void* rest = text.c_str(); rest != nullptr;) {
        const size_t begin = static_cast<const char*>(rest) - text.c_str();
        symbols += espeak_TextToPhonemes(&rest, espeakCHARS_UTF8, espeakPHONEMES_IPA);
        const size_t end = rest != nullptr ? static_cast<const char*>(rest) - text.c_str() : text.size();
        const size_t mark = text.find_last_of(".,;:!?", end - 1);
        if (mark != std::string::npos && mark >= begin) symbols += text[mark];
        if (rest != nullptr) symbols += ' ';
    }
    std::vector<int64_t> numbers;
    const auto add = [&](const std::string& symbol) {
        std::ranges::copy(numbers_.at(symbol), std::back_inserter(numbers));
    };
    for (size_t at = 0, size = 0; at < symbols.size(); at += size) {
        size = std::max(std::countl_one(static_cast<uint8_t>(symbols[at])), 1);
        if (!numbers_.contains(symbols.substr(at, size))) continue;
        add(symbols.substr(at, size));
        add("_");
    }
    add("$");
    return numbers;
}

}  // namespace tp::example
