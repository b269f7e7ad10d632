#pragma once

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

/// Reads a WAV, FLAC or Ogg file, and mixes its channels into one. It may last up to an hour.
Sound read_sound(const std::string& path);

Sound resampled(Sound sound, int rate);

/// Returns a WAV file of 16-bit samples.
std::vector<std::byte> encode_wav(const Sound& sound);

}  // namespace tp
