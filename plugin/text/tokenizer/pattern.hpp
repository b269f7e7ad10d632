#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

namespace tp::text {

/// A compiled regular expression, which searches valid UTF-8.
class Pattern {
public:
    explicit Pattern(std::string_view expression);

    /// Makes a pattern that matches exactly this text.
    static Pattern literal(std::string_view text);

    /// Cuts the text into its matches and the stretches between them, and visits each in order.
    void scan(std::string_view text, const std::function<void(std::string_view part, bool matches)>& visit) const;

    std::string replace(std::string_view text, std::string_view replacement) const;

private:
    Pattern(std::string_view expression, uint32_t options);

    struct Compiled;
    std::shared_ptr<const Compiled> compiled_;
};

/// Refuses a text that the file's replacements have made unreasonably long. It was `original` bytes before them.
void limit_growth(size_t bytes, size_t original);

}  // namespace tp::text
