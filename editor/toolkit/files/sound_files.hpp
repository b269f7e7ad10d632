#pragma once

#include <filesystem>
#include <optional>

#include "runtime/model/model.hpp"

// Sounds as a model's inputs and outputs.
namespace tp::toolkit {

inline constexpr std::array<const char*, 3> kSoundExtensions{".wav", ".flac", ".ogg"};

/// Whether the path has one of those extensions, in upper or lower case.
bool is_sound_file(const std::filesystem::path& path);

/// Whether an input of this name, such as "sr", tells a model the samples a second.
bool names_sample_rate(std::string_view input);

/// The samples a second that the model's metadata states, or that such an input was fixed to at import; or else 0.
int sample_rate_of(const Model& model);

/// The samples a second of a sound file.
int sample_rate_of(const std::filesystem::path& path);

/// Reads a file as one channel, and resamples it to `rate`.
std::vector<float> read_samples(const std::filesystem::path& path, int rate);

/// Lays a sound along the input's one long axis, or its last free one. Silence fills the rest of a fixed length. An
/// input with an axis of 2 beside that one gets the left and the right channel, and any other gets their mix.
Array read_sound_for(const std::filesystem::path& path, const Tensor& input, int rate);

/// Returns a WAV file, or nothing if the array is not floats along one axis.
std::optional<Bytes> encode_sound(const Array& array, int rate);

}  // namespace tp::toolkit
