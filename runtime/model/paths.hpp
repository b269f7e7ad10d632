#pragma once

#include <filesystem>
#include <string>
#include <string_view>

// Paths that mean the same with every standard library. On Windows, GCC's takes \\server\share for a folder of the
// current drive, knows nothing of links, and in version 12 reads narrow text as Latin-1. So never make a path straight
// from a user's text, and use these in place of the std::filesystem functions that they name.
namespace tp {

/// These convert between paths and UTF-8 text, which is how Tensorpass stores and shows paths on every system. The text
/// has forward slashes.
std::filesystem::path path_from_utf8(std::string_view text);
std::string to_utf8(const std::filesystem::path& path);
std::string quote_path(const std::filesystem::path& path);

/// Like absolute().
std::filesystem::path absolute_path(const std::filesystem::path& path);

/// Like lexically_normal().
std::filesystem::path normal_path(const std::filesystem::path& path);

/// Like weakly_canonical(). It returns an empty path if it sets `error`.
std::filesystem::path real_path(const std::filesystem::path& path, std::error_code& error);

/// Like `folder / path`, for a path that a user gave, which may be absolute.
std::filesystem::path path_in(const std::filesystem::path& folder, std::string_view path);

/// Like proximate(), so that path_in() leads back to `path`.
std::filesystem::path path_from(const std::filesystem::path& folder, const std::filesystem::path& path,
                                std::error_code& error);

}  // namespace tp
