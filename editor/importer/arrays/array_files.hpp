#pragma once

#include <array>
#include <filesystem>
#include <functional>

#include "runtime/model/array.hpp"

// Reads and writes files of tensors: NumPy's .npy and .npz, ONNX's TensorProto (.pb), and tables of numbers as text.
namespace tp::importer {

/// Receives a sentence about something that a reader assumed or left out.
using Warn = std::function<void(const std::string&)>;
inline void ignore_warning(const std::string& /*sentence*/) {}

/// Throws if an array of this shape is of no use. Readers call it before they read the elements, where they can.
using ShapeCheck = std::function<void(const Shape&)>;
inline void accept_shape(const Shape& /*shape*/) {}

inline constexpr std::array<const char*, 5> kArrayExtensions{".npy", ".npz", ".pb", ".csv", ".tsv"};

/// Returns the extension in lower case, such as ".npy" for "INPUT.NPY".
std::string lower_case_extension(const std::filesystem::path& path);

/// Whether the path has one of kArrayExtensions, in upper or lower case.
bool is_array_file(const std::filesystem::path& path);

/// Whether it has the extension of a table, which is read as [rows, columns] of int64 or float64.
bool is_table_file(const std::filesystem::path& path);

struct ReadOptions {
    /// The array to take from a .npz file. If this is empty, the file must hold only one.
    std::string member;
    ShapeCheck check = accept_shape;
    Warn warn = ignore_warning;
};

/// Reads an array in the format that the extension names. An unsupported element type throws Fault::Unsupported.
Array read_array(const std::filesystem::path& path, const ReadOptions& options = {});

/// Lists the arrays of a .npz file, in the order in which they were saved.
std::vector<std::string> npz_members(const std::filesystem::path& path);

/// Decodes a .npy file of format version 1 to 3, in either byte order, and in C or Fortran order.
Array decode_npy(const Bytes& file);
Bytes encode_npy(const Array& array);

/// Writes a .npy file atomically, so that a failure leaves any existing file as it was.
void write_npy(const Array& array, const std::filesystem::path& path);

}  // namespace tp::importer
