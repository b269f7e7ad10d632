#pragma once

#include <cstdint>
#include <exception>
#include <string>
#include <string_view>

// Formats numbers and messages as text.
namespace tp::inspector {

/// Formats as printf does. Pass users' text as an argument, never as the pattern.
#if defined(__MINGW32__) && !defined(__clang__)
[[gnu::format(gnu_printf, 1, 2)]]
#elif defined(__GNUC__)
[[gnu::format(printf, 1, 2)]]
#endif
std::string
sprint(const char* pattern, ...);

/// Formats a size, such as "1.50 MiB".
std::string size_text(int64_t bytes);

/// Formats a large number, such as "12.3 M".
std::string count_text(double count);

/// Formats a time, such as "0.412 ms".
std::string time_text(double milliseconds);

/// Formats a count with its noun, such as "1 pass" or "2 passes".
std::string plural(int64_t count, const char* one, const char* many);

/// Returns the message to show the user for an exception.
std::string failure_text(const std::exception& failure);

/// Whether `text` contains `part`, ignoring the case of ASCII letters.
bool contains(std::string_view text, std::string_view part);

}  // namespace tp::inspector
