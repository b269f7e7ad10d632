#pragma once

#include <filesystem>
#include <optional>

#include "runtime/model/model.hpp"

// Sounds as a model's inputs and outputs.
namespace tp::toolkit {

/// Whether the path has the extension of a WAV, FLAC or Ogg file.
bool is_sound_file(const std::filesystem::path& path);

/// The samples a second that the model's metadata states, or 0.
int sample_rate_of(const Model& model);

/// Reads a file as one channel, and resamples it to `rate`.
std::vector<float> read_samples(const std::filesystem::path& path, int rate);

/// Lays a sound along the input's one long axis, or its last free one. Silence fills the rest of a fixed length.
Array read_sound_for(const std::filesystem::path& path, const Tensor& input, int rate);

/// Returns a WAV file, or nothing if the array is not floats along one axis.
std::optional<Bytes> encode_sound(const Array& array, int rate);

}  // namespace tp::toolkit
