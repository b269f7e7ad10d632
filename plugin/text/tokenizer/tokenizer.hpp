#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "plugin/text/tokenizer/added_tokens.hpp"

namespace tp::text {

/// A tokenizer.json, loaded. It never changes, and copies share it.
class Tokenizer {
public:
    explicit Tokenizer(std::string_view json);

    /// `flags` holds tp_text_flags bits.
    std::vector<int32_t> encode(std::string_view text, uint32_t flags) const;
    /// Recognises special tokens only outside `plain`, and adds none.
    std::vector<int32_t> encode(std::string_view text, PlainRange plain) const;

    std::string decode(std::span<const int32_t> tokens, bool with_special) const;

    /// The bytes that a token stands for, which may be parts of characters. An unknown number has none, since models
    /// often score more tokens than their tokenizer has.
    std::string_view bytes_of(int32_t token, bool is_first) const;
    /// The size of the longest of those.
    size_t longest_token() const;

    bool is_special(int32_t token) const;
    /// Finds an added token by its name.
    std::optional<int32_t> find_added(const std::string& name) const;

private:
    struct Parts;
    std::shared_ptr<const Parts> parts_;
};

}  // namespace tp::text
