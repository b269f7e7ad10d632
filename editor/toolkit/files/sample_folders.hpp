#pragma once

#include "editor/toolkit/files/input_files.hpp"

namespace tp::toolkit {

/// Finds the sample inputs in a folder. Each subfolder with files named input_K, or named as the inputs are, is one
/// sample. If there are no such subfolders, each array, picture or sound is one, and so is a .npz file with several
/// inputs. It warns of every entry that it skips, but hidden ones, and throws if there are no samples.
std::vector<GivenInputs> find_samples(const Model& model, const std::filesystem::path& folder, const Warn& warn);

}  // namespace tp::toolkit
