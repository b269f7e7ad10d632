#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "runtime/model/array.hpp"

// Arrays and pictures as users' files. A file of another known kind, such as a Git LFS pointer, is refused as that.
namespace tp::toolkit {

/// Lower case, with the dot.
std::vector<std::string> data_extensions(bool with_pictures);

/// By its extension, in either case.
bool is_array_file(const std::filesystem::path& path);

Array read_array_file(const std::filesystem::path& path);

/// Whether a picture has at most 2^26 pixels, and fits a texture of every OpenGL 4.3 driver.
bool is_picture_size(int64_t width, int64_t height);

/// A PNG or JPEG, upright, as uint16 [height, width, RGBA] from the top row.
Array read_picture_file(const std::filesystem::path& path);

/// `pixels` are tight rows of 8-bit channels, from the top.
Bytes encode_png(const void* pixels, int width, int height, int channels);

}  // namespace tp::toolkit
