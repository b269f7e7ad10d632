// A model's inputs from files.
#pragma once

#include <filesystem>

#include "editor/toolkit/running/picture_conversion.hpp"

namespace tp::toolkit {

/// Null unless the input is a state.
const StatePair* pair_feeding(const Model& model, const Tensor& input);

/// One for each input, in the graph's order.
using InputFiles = std::vector<std::optional<std::filesystem::path>>;

/// Each argument is "NAME=FILE" or "FILE". Bare files go in order to the inputs that no argument names, and to states
/// only if every input gets a file. Any input may be left with none.
InputFiles assign_files(const Model& model, const std::vector<std::string>& arguments);

/// Refuses an array of another type, or of a shape that does not fit.
Array read_array_for(const std::filesystem::path& path, const Tensor& input);

/// Only states may lack a file, and they are then zero.
std::vector<Array> read_inputs(const Model& model, const InputFiles& files, Pictures& pictures);

/// A folder's samples: each folder in it that has input_K files, or else each array or picture in it. Refuses a folder
/// with none.
std::vector<InputFiles> find_samples(const Model& model, const std::filesystem::path& folder);

}  // namespace tp::toolkit
