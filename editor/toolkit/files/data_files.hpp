#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "editor/importer/arrays/array_files.hpp"
#include "runtime/model/model.hpp"

// Reads and writes users' arrays and pictures. If a file is of another known kind, such as a Git LFS pointer, the error
// says which.
namespace tp::toolkit {

using importer::ignore_warning;
using importer::is_array_file;
using importer::Warn;

/// Returns the extensions of arrays, and perhaps of pictures, in lower case and with their dot.
std::vector<std::string> data_extensions(bool with_pictures);

/// Whether the path has the extension of a picture, in upper or lower case.
bool is_picture_file(const std::filesystem::path& path);

/// Reads an array as the file has it.
Array read_array_file(const std::filesystem::path& path);

/// Reads an array with the type and shape that an input takes, as importer::read_array_for() does.
Array read_array_for(const std::filesystem::path& path, const Tensor& input, const Warn& warn = ignore_warning,
                     const std::string& member = "");

/// Returns the names of the arrays in a .npz file.
std::vector<std::string> list_arrays(const std::filesystem::path& path);

/// Whether a picture has at most 2^26 pixels, and fits a texture of every OpenGL 4.3 driver.
bool is_picture_size(int64_t width, int64_t height);

/// Reads a picture and rotates it upright. The result is [height, width, RGBA], with the top row first. It is float32
/// for an HDR or EXR file, and uint16 for the others.
Array read_picture_file(const std::filesystem::path& path);

/// Encodes a PNG file. `pixels` holds 8-bit channels, with the top row first and no padding between rows.
Bytes encode_png(const void* pixels, int width, int height, int channels);

}  // namespace tp::toolkit
