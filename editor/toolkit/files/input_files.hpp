// Matches files to a model's inputs, and reads them.
#pragma once

#include <filesystem>

#include "editor/toolkit/running/picture_conversion.hpp"

namespace tp::toolkit {

/// Returns the state pair that feeds this input, or null if there is none.
const StatePair* pair_feeding(const Model& model, const Tensor& input);

/// Returns zeros for a state input. A free dimension takes its extent from a given input that has the same symbol.
/// Failing that, the batch dimension takes it from the first given input.
Array initial_state(const Model& model, const Tensor& state, const std::vector<Array>& inputs);

/// The file for each input, if it has one, in the graph's order.
using InputFiles = std::vector<std::optional<std::filesystem::path>>;

/// Matches arguments, each "NAME=FILE" or "FILE", to the model's inputs. Bare files go in order to the inputs that no
/// argument names. State inputs get one only if there are enough files for every input. Any input may be left without a
/// file.
InputFiles assign_files(const Model& model, const std::vector<std::string>& arguments);

/// Throws if an input that is not state has no file.
void require_files(const Model& model, const InputFiles& files);

/// Reads an array file, and throws if its type or shape does not fit the input.
Array read_array_for(const std::filesystem::path& path, const Tensor& input);

/// Reads a value for every input. A state input with no file starts as zeros, and any other input must have one.
/// Sounds are resampled to `sample_rate` or, if that is 0, to the model's own.
std::vector<Array> read_inputs(const Model& model, const InputFiles& files, Pictures& pictures, int sample_rate = 0);

/// Finds the sample inputs in a folder. Each subfolder that has input_K files is one sample. If there are no such
/// subfolders, each array or picture file is one. Throws if there are no samples.
std::vector<InputFiles> find_samples(const Model& model, const std::filesystem::path& folder);

}  // namespace tp::toolkit
