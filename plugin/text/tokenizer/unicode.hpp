#pragma once

#include <string>
#include <string_view>

// Unless a function says otherwise, the text that it takes must be valid UTF-8.
namespace tp::text {

/// Refuses text that is not UTF-8, and says where. `what` names the text.
void require_utf8(std::string_view text, const char* what);

/// Appends any bytes to `text`, with U+FFFD for those that make no character, and returns how many it took. Unless they
/// are the `last`, it leaves a character whose end has yet to come.
size_t append_characters(std::string_view bytes, bool last, std::string& text);

/// The size in bytes of the character that starts with this byte.
size_t character_size(char lead);

std::string to_utf8(char32_t character);

/// Returns one of the four normal forms: NFC, NFD, NFKC or NFKD.
std::string normal_form(std::string_view text, bool composed, bool compatible);

std::string lower_case(std::string_view text);

/// The number of bytes of white space at the start, or at the end.
size_t leading_space(std::string_view text);
size_t trailing_space(std::string_view text);

/// Whether the first, or the last, character could be part of a word.
bool starts_with_word(std::string_view text);
bool ends_with_word(std::string_view text);

/// Byte-level tokenizers write each byte as a printable character. Text with any other character is not converted back.
std::string bytes_to_printable(std::string_view bytes);
std::string printable_to_bytes(std::string_view text);

}  // namespace tp::text
