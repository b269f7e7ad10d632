#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace tp {

/// How the text starts that Git leaves in place of a large file which it has not fetched.
inline constexpr std::string_view kLfsMagic = "version https://git-lfs";

/// If the bytes are of a kind that people mistake for a model, a sentence that says what they are and what to do.
std::optional<std::string> identify_foreign_file(std::span<const std::byte> bytes);

}  // namespace tp
