#pragma once

#include <filesystem>

#include "runtime/model/array.hpp"

// Single tensors as files: NumPy's .npy, and ONNX's TensorProto (.pb).
namespace tp::importer {

/// ".npy" for "INPUT.NPY".
std::string lower_case_extension(const std::filesystem::path& path);

/// Reads by the extension, in either case. An array of an unsupported element type is Fault::Unsupported.
Array read_array(const std::filesystem::path& path);

/// Format versions 1 to 3, in either byte order, C or Fortran order.
Array decode_npy(const Bytes& file);
Bytes encode_npy(const Array& array);

/// Atomic.
void write_npy(const Array& array, const std::filesystem::path& path);

}  // namespace tp::importer
