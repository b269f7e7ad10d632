#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "runtime/model/array.hpp"

// Reads and writes users' arrays and pictures. If a file is of another known kind, such as a Git LFS pointer, the error
// says which.
namespace tp::toolkit {

/// Returns the file extensions that can be read, in lower case and with their dot.
std::vector<std::string> data_extensions(bool with_pictures);

/// Whether the path has the extension of an array file, in upper or lower case.
bool is_array_file(const std::filesystem::path& path);

Array read_array_file(const std::filesystem::path& path);

/// Whether a picture has at most 2^26 pixels, and fits a texture of every OpenGL 4.3 driver.
bool is_picture_size(int64_t width, int64_t height);

/// Reads a PNG or JPEG file and rotates it upright. The result is uint16 [height, width, RGBA], with the top row first.
Array read_picture_file(const std::filesystem::path& path);

/// Encodes a PNG file. `pixels` holds 8-bit channels, with the top row first and no padding between rows.
Bytes encode_png(const void* pixels, int width, int height, int channels);

}  // namespace tp::toolkit
