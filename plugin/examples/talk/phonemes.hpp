#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace tp::example {

/// Turns text into the numbers that a Piper voice takes, with eSpeak NG. Only one may exist at a time.
class Phonemes {
public:
    /// Reads the voice's .onnx.json file.
    explicit Phonemes(const std::string& path);
    Phonemes(const Phonemes&) = delete;
    Phonemes& operator=(const Phonemes&) = delete;
    ~Phonemes();

    std::vector<int64_t> of(const std::string& text) const;

    int sample_rate = 0;
    /// How much the sound varies, how slowly the voice speaks, and how much the rhythm varies.
    std::vector<float> scales;

private:
    std::map<std::string, std::vector<int64_t>> numbers_;
};

}  // namespace tp::example
