#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace tp {

/// The start of the pointer file that Git LFS leaves in place of a large file that it has not fetched.
inline constexpr std::string_view kLfsMagic = "version https://git-lfs";

/// Recognises the kinds of file that people mistake for a model, and returns a sentence that says what the file is and
/// what to do.
std::optional<std::string> identify_foreign_file(std::span<const std::byte> bytes);

}  // namespace tp
