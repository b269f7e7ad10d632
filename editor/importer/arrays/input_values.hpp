#pragma once

#include "editor/importer/arrays/array_files.hpp"
#include "runtime/model/model.hpp"

// Gives arrays from files, and numbers that were typed, the type and shape of a model's input.
namespace tp::importer {

/// Reads an array file as a value for `input`, with converted() and with any axes of 1 that it lacks, such as the
/// batch. From a .npz file it takes `member`, or else the array with the input's name, or else the only one.
Array read_array_for(const std::filesystem::path& path, const Tensor& input, const Warn& warn = ignore_warning,
                     const std::string& member = "");

/// Counts the numbers in text such as "16000", "1, 2.5" or "[[1 2] [3 4]]". Returns 0 if it holds anything else.
size_t count_numbers(std::string_view text);

/// Reads such text as a value for `input`. One number fills the whole shape. A free dimension is 1, except the last,
/// which takes the numbers that the others leave.
Array parse_literal(std::string_view text, const Tensor& input);

}  // namespace tp::importer
