#pragma once

#include <cstdint>
#include <functional>
#include <string_view>
#include <unordered_map>

namespace tp::text {

/// A token that is found in the text as a whole, before the rest is cut into words.
struct AddedToken {
    int32_t id = 0;
    bool is_special = false;
    /// It is found only where no letter or digit touches it.
    bool is_single_word = false;
    /// It takes the white space before it, or after it.
    bool strips_left = false;
    bool strips_right = false;
};

/// A range of bytes in which special tokens are not recognised.
struct PlainRange {
    size_t begin = 0;
    size_t end = 0;

    bool overlaps(size_t first, size_t last) const { return begin < end && first < end && begin < last; }
};

/// Finds added tokens in text, with a trie. The leftmost wins, and then the longest.
class AddedTokens {
public:
    void add(std::string_view name, const AddedToken& token);

    /// Visits the tokens, and the stretches of text between them, in order.
    void split(std::string_view text, PlainRange plain, const std::function<void(int32_t)>& visit_token,
               const std::function<void(size_t begin, size_t end)>& visit_text) const;

private:
    static uint64_t edge(uint64_t node, char byte) { return node << 8 | static_cast<uint8_t>(byte); }

    /// The root is node 0.
    std::unordered_map<uint64_t, uint64_t> children_;
    std::unordered_map<uint64_t, AddedToken> tokens_;
};

}  // namespace tp::text
