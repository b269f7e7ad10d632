#pragma once

#include <filesystem>

#include "runtime/model/array.hpp"

// Reads and writes files that hold one tensor: NumPy's .npy, and ONNX's TensorProto (.pb).
namespace tp::importer {

/// Returns the extension in lower case, such as ".npy" for "INPUT.NPY".
std::string lower_case_extension(const std::filesystem::path& path);

/// Reads an array in the format that the extension names, in upper or lower case. An unsupported element type throws
/// Fault::Unsupported.
Array read_array(const std::filesystem::path& path);

/// Decodes a .npy file of format version 1 to 3, in either byte order, and in C or Fortran order.
Array decode_npy(const Bytes& file);
Bytes encode_npy(const Array& array);

/// Writes a .npy file atomically, so that a failure leaves any existing file as it was.
void write_npy(const Array& array, const std::filesystem::path& path);

}  // namespace tp::importer
