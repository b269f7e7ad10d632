#include "plugin/text/tokenizer/unicode.hpp"

#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <bit>
#include <vector>

#include "plugin/text/failure.hpp"

namespace tp::text {
namespace {

/// Returns the first character, or a negative number if the text does not start with one.
int32_t first_of(std::string_view text) {
    int32_t character = -1;
    utf8proc_iterate(reinterpret_cast<const uint8_t*>(text.data()), std::ssize(text), &character);
    return character;
}

bool continues(char byte) {
    return (static_cast<uint8_t>(byte) & 0xc0) == 0x80;
}

std::string_view last_of(std::string_view text) {
    size_t start = text.size() - 1;
    while (continues(text[start])) --start;
    return text.substr(start);
}

template <typename Visit>
void each_character(std::string_view text, Visit visit) {
    for (; !text.empty(); text.remove_prefix(character_size(text[0]))) visit(first_of(text));
}

bool is_space(int32_t character) {
    const utf8proc_category_t category = utf8proc_category(character);
    return (character >= '\t' && character <= '\r') || character == 0x85 ||
           (category >= UTF8PROC_CATEGORY_ZS && category <= UTF8PROC_CATEGORY_ZP);
}

/// The categories in this range are the letters, marks, digits and letter-like numbers.
bool is_word(int32_t character) {
    const utf8proc_category_t category = utf8proc_category(character);
    return (category >= UTF8PROC_CATEGORY_LU && category <= UTF8PROC_CATEGORY_NL) || category == UTF8PROC_CATEGORY_PC;
}

/// A byte that is a visible Latin-1 character stands for itself. The others take the characters from U+0100, in order.
constexpr std::array<char32_t, 256> kPrintable = [] {
    std::array<char32_t, 256> characters{};
    char32_t spare = 0x100;
    for (char32_t byte = 0; byte < 256; ++byte)
        characters[byte] = (byte > ' ' && byte < 0x7f) || (byte > 0xa0 && byte != 0xad) ? byte : spare++;
    return characters;
}();

}  // namespace

size_t character_size(char lead) {
    return std::clamp(std::countl_one(static_cast<uint8_t>(lead)), 1, 4);
}

std::string to_utf8(char32_t character) {
    std::array<char, 4> bytes{};
    const auto size = utf8proc_encode_char(static_cast<int32_t>(character), reinterpret_cast<uint8_t*>(bytes.data()));
    return {bytes.data(), static_cast<size_t>(size)};
}

void require_utf8(std::string_view text, const char* what) {
    for (size_t at = 0; at < text.size(); at += character_size(text[at])) {
        if (first_of(text.substr(at)) < 0) {
            fail(TP_ERROR_INVALID_ARGUMENT, "{} is not valid UTF-8: byte {}, 0x{:02x}, starts no character; convert it",
                 what, at, static_cast<uint8_t>(text[at]));
        }
    }
}

size_t append_characters(std::string_view bytes, bool last, std::string& text) {
    size_t at = 0;
    while (at < bytes.size()) {
        const size_t wanted = character_size(bytes[at]);
        size_t size = 1;
        while (size < wanted && at + size < bytes.size() && continues(bytes[at + size])) ++size;
        if (!last && size < wanted && at + size == bytes.size()) break;
        const std::string_view character = bytes.substr(at, size);
        text += first_of(character) < 0 ? "\xef\xbf\xbd" : character;
        at += size;
    }
    return at;
}

// utf8proc_map would do this, but it takes quadratic time to order a long run of marks.
std::string normal_form(std::string_view text, bool composed, bool compatible) {
    const auto options = static_cast<utf8proc_option_t>(UTF8PROC_STABLE | (compatible ? UTF8PROC_COMPAT : 0) |
                                                        (composed ? UTF8PROC_COMPOSE : UTF8PROC_DECOMPOSE));
    std::vector<int32_t> characters;
    each_character(text, [&](int32_t character) {
        std::array<int32_t, 32> parts{};
        const auto count = utf8proc_decompose_char(character, parts.data(), parts.size(), options, nullptr);
        characters.insert(characters.end(), parts.begin(), parts.begin() + count);
    });
    const auto order = [](int32_t character) { return utf8proc_get_property(character)->combining_class; };
    for (auto run = characters.begin(); run != characters.end();) {
        const auto end = std::ranges::find(run, characters.end(), 0, order);
        if (end - run > 1) std::stable_sort(run, end, [&](int32_t a, int32_t b) { return order(a) < order(b); });
        run = end == run ? run + 1 : end;
    }
    characters.resize(utf8proc_normalize_utf32(characters.data(), std::ssize(characters), options));
    std::string result;
    for (const int32_t character : characters) result += to_utf8(character);
    return result;
}

std::string lower_case(std::string_view text) {
    // This is the only letter whose lower case is two characters.
    constexpr int32_t kDottedCapitalI = 0x130;
    std::string result;
    each_character(text, [&](int32_t character) {
        result += character == kDottedCapitalI ? "i\xcc\x87" : to_utf8(utf8proc_tolower(character));
    });
    return result;
}

size_t leading_space(std::string_view text) {
    size_t size = 0;
    while (size < text.size() && is_space(first_of(text.substr(size)))) size += character_size(text[size]);
    return size;
}

size_t trailing_space(std::string_view text) {
    std::string_view rest = text;
    while (!rest.empty() && is_space(first_of(last_of(rest)))) rest.remove_suffix(last_of(rest).size());
    return text.size() - rest.size();
}

bool starts_with_word(std::string_view text) {
    return !text.empty() && is_word(first_of(text));
}

bool ends_with_word(std::string_view text) {
    return !text.empty() && is_word(first_of(last_of(text)));
}

std::string bytes_to_printable(std::string_view bytes) {
    std::string text;
    for (const char byte : bytes) text += to_utf8(kPrintable[static_cast<uint8_t>(byte)]);
    return text;
}

std::string printable_to_bytes(std::string_view text) {
    std::string bytes;
    bool all_found = true;
    each_character(text, [&](int32_t character) {
        const auto found = std::ranges::find(kPrintable, static_cast<char32_t>(character));
        all_found = all_found && found != kPrintable.end();
        bytes += static_cast<char>(found - kPrintable.begin());
    });
    return all_found ? bytes : std::string(text);
}

}  // namespace tp::text
