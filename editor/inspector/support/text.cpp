#include "text.hpp"

#include <algorithm>
#include <array>
#include <cstdarg>
#include <cstdio>
#include <new>

namespace tp::inspector {

std::string sprint(const char* pattern, ...) {
    va_list arguments;
    va_start(arguments, pattern);
    std::string text(std::max(std::vsnprintf(nullptr, 0, pattern, arguments), 0), '\0');
    va_end(arguments);
    va_start(arguments, pattern);
    std::vsnprintf(text.data(), text.size() + 1, pattern, arguments);
    va_end(arguments);
    return text;
}

std::string size_text(int64_t bytes) {
    if (bytes < 1024) return std::to_string(bytes) + " B";
    constexpr std::array kUnits{"KiB", "MiB", "GiB"};
    double amount = static_cast<double>(bytes) / 1024;
    size_t unit = 0;
    for (; amount >= 1000 && unit + 1 < kUnits.size(); ++unit) amount /= 1024;
    return sprint("%.3g %s", amount, kUnits[unit]);
}

std::string count_text(double count) {
    if (count >= 999.5e6) return sprint("%.3g G", count / 1e9);
    if (count >= 999.5e3) return sprint("%.3g M", count / 1e6);
    return count >= 1e4 ? sprint("%.3g k", count / 1e3) : sprint("%.0f", count);
}

std::string time_text(double milliseconds) {
    return sprint("%.*f ms", milliseconds < 1 ? 3 : milliseconds < 100 ? 2 : 0, milliseconds);
}

std::string plural(int64_t count, const char* one, const char* many) {
    return std::to_string(count) + " " + (count == 1 ? one : many);
}

std::string failure_text(const std::exception& failure) {
    return dynamic_cast<const std::bad_alloc*>(&failure) != nullptr ? "memory ran out; give the model smaller inputs"
                                                                    : failure.what();
}

bool contains(std::string_view text, std::string_view part) {
    const auto lower = [](char c) { return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c; };
    const auto same = [&](char a, char b) { return lower(a) == lower(b); };
    return part.empty() || std::search(text.begin(), text.end(), part.begin(), part.end(), same) != text.end();
}

}  // namespace tp::inspector
