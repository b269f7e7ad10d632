#pragma once

#include <filesystem>

#include "editor/toolkit/files/pictures/exif.hpp"
#include "runtime/model/array.hpp"

// A decoder for each library of picture formats. Each refuses a picture that is too large before it reads the pixels,
// and returns what read_picture_file() does.
namespace tp::toolkit {

enum class StbFormat { Png, Jpeg, Bmp, Tga, Hdr };

Array decode_with_stb(const std::filesystem::path& path, StbFormat format);
Array decode_webp(const std::filesystem::path& path);
Array decode_exr(const std::filesystem::path& path);

/// Every OpenGL 4.3 driver has a GL_MAX_TEXTURE_SIZE of at least this.
constexpr int64_t kLongestPictureSide = 16384;
constexpr int64_t kMostPicturePixels = int64_t{1} << 26;

void require_picture_size(const std::filesystem::path& path, int64_t width, int64_t height);
[[noreturn]] void refuse_undecoded(const std::filesystem::path& path, std::string_view reason);

/// Copies RGBA pixels whose channels have this type, and turns them upright.
Array upright(const void* rgba, ElementType type, int64_t width, int64_t height, const Orientation& orientation);

}  // namespace tp::toolkit
