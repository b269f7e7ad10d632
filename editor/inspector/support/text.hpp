#pragma once

#include <cstdint>
#include <exception>
#include <string>
#include <string_view>

// Numbers and names as text.
namespace tp::inspector {

/// As printf. Users' text goes in the arguments, never in the pattern.
#ifdef __GNUC__
[[gnu::format(printf, 1, 2)]]
#endif
std::string
sprint(const char* pattern, ...);

/// "1.50 MiB".
std::string size_text(int64_t bytes);

/// "12.3 M".
std::string count_text(double count);

/// "0.412 ms".
std::string time_text(double milliseconds);

/// "1 pass", "2 passes".
std::string plural(int64_t count, const char* one, const char* many);

/// A failure's message, for a user.
std::string failure_text(const std::exception& failure);

/// Ignores the case of ASCII letters.
bool contains(std::string_view text, std::string_view part);

}  // namespace tp::inspector
