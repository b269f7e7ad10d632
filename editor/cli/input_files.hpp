// A model's inputs from files.
#pragma once

#include <filesystem>

#include "editor/cli/images.hpp"

namespace tp::cli {

/// Null unless the input is a state.
const StatePair* pair_feeding(const Model& model, const Tensor& input);

/// One for each input, in the graph's order. A state may have none, and is then zero.
using InputFiles = std::vector<std::optional<std::filesystem::path>>;
std::vector<Array> read_inputs(const Model& model, const InputFiles& files, Pictures& pictures);

/// A folder's samples: each folder in it that has input_K files, or else each array or picture in it. Refuses a folder
/// with none.
std::vector<InputFiles> find_samples(const Model& model, const std::filesystem::path& folder);

}  // namespace tp::cli
