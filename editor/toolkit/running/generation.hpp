#pragma once

#include <optional>

#include "editor/toolkit/files/model_file.hpp"
#include "tensorpass_text.hpp"

// Gets models ready for a generator, whether or not they were imported for one.
namespace tp::toolkit {

/// Whether a generator can run the model as it is.
bool has_generate_tail(const Model& model);

/// Whether the first input takes tokens, as far as its type and shape say.
bool takes_tokens(const Model& model);

/// Returns the model with the `generate` tail, which it may have already.
Model with_generate_tail(Model model);

ModelFile load_decoder(const std::filesystem::path& path, const std::vector<PinnedShape>& pins);

/// Keeps only the first output, and gives a model that takes a spectrogram the `logmel` head.
ModelFile load_encoder(const std::filesystem::path& path);

/// Returns the tokenizer that is stored in the model, or else the tokenizer.json beside its file. A download keeps its
/// models in a folder named "onnx", so the file may also be beside that.
std::optional<tensorpass::Tokenizer> find_tokenizer(const Model& model, const std::filesystem::path& path);

/// Returns the tokenizer that is stored in the model, and throws if it cannot be used.
std::optional<tensorpass::Tokenizer> stored_tokenizer(const Model& model);

}  // namespace tp::toolkit
