#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

// Sound files, for the tools and the examples. Failures throw std::runtime_error.
namespace tp {

/// One channel of samples from -1 to 1.
struct Sound {
    std::vector<float> samples;
    int rate = 0;
};

/// What a file's header says.
struct SoundFacts {
    int rate = 0;
    int channels = 0;
    /// The samples in each channel, or 0 if the file does not say.
    int64_t length = 0;
};

SoundFacts sound_facts(const std::string& path);

constexpr int kAllChannels = -1;

/// Reads one channel of a WAV, FLAC or Ogg file, or the mix of all. It may last up to an hour, and have 2^28 samples.
Sound read_sound(const std::string& path, int channel = kAllChannels);

Sound resampled(Sound sound, int rate);

/// Returns a WAV file of 16-bit samples.
std::vector<std::byte> encode_wav(const Sound& sound);

}  // namespace tp
