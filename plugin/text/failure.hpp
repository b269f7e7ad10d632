#pragma once

#include <fmt/format.h>

#include "tensorpass.hpp"

namespace tp::text {

/// Throws the same type as a failed call of the core library does.
[[noreturn]] void fail_with(tp_status status, std::string_view message);

template <typename... Args>
[[noreturn]] void fail(tp_status status, fmt::format_string<Args...> format, Args&&... args) {
    fail_with(status, fmt::format(format, std::forward<Args>(args)...));
}

/// Returns the start of a user's text in quotes, with control characters and invalid bytes escaped.
std::string quote(std::string_view text);

}  // namespace tp::text
