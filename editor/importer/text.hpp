#pragma once

#include <algorithm>
#include <charconv>
#include <string_view>
#include <vector>

#include "runtime/model/error.hpp"

// Takes apart the text of flags and of metadata.
namespace tp::importer {

/// There is always at least one part.
inline std::vector<std::string_view> split(std::string_view text, char separator) {
    std::vector<std::string_view> parts;
    for (size_t start = 0; start <= text.size();) {
        const size_t end = std::min(text.find(separator, start), text.size());
        parts.push_back(text.substr(start, end - start));
        start = end + 1;
    }
    return parts;
}

inline std::string_view trimmed(std::string_view text) {
    constexpr std::string_view kSpaces = " \t\r\n";
    text.remove_prefix(std::min(text.find_first_not_of(kSpaces), text.size()));
    return text.substr(0, text.find_last_not_of(kSpaces) + 1);
}

/// Reads a number. `item` is the text around it, which an error shows.
template <typename Number>
Number parse_number(std::string_view text, std::string_view item) {
    Number number{};
    const char* end = text.data() + text.size();
    if (const std::from_chars_result result = std::from_chars(text.data(), end, number);
        result.ec != std::errc() || result.ptr != end) {
        fail(Fault::InvalidArgument, "{} has the value {}; give {}", quote(item), quote(text),
             std::is_integral_v<Number> ? "a whole number" : "a number");
    }
    return number;
}

}  // namespace tp::importer
