#include "plugin/text/tokenizer/added_tokens.hpp"

#include "plugin/text/tokenizer/unicode.hpp"

namespace tp::text {

void AddedTokens::add(std::string_view name, const AddedToken& token) {
    uint64_t node = 0;
    for (const char byte : name) node = children_.try_emplace(edge(node, byte), children_.size() + 1).first->second;
    tokens_[node] = token;
}

void AddedTokens::split(std::string_view text, PlainRange plain, const std::function<void(int32_t)>& visit_token,
                        const std::function<void(size_t, size_t)>& visit_text) const {
    size_t done = 0;
    for (size_t at = 0, end = 0; at < text.size(); at = end) {
        const AddedToken* token = nullptr;
        end = at + 1;
        for (uint64_t node = 0, i = at; i < text.size(); ++i) {
            const auto child = children_.find(edge(node, text[i]));
            if (child == children_.end()) break;
            node = child->second;
            const auto found = tokens_.find(node);
            if (found == tokens_.end() || (found->second.is_special && plain.overlaps(at, i + 1))) continue;
            token = &found->second;
            end = i + 1;
        }
        if (token == nullptr) continue;
        if (token->is_single_word && (ends_with_word(text.substr(0, at)) || starts_with_word(text.substr(end))))
            continue;
        const size_t begin = token->strips_left ? at - trailing_space(text.substr(done, at - done)) : at;
        if (token->strips_right) end += leading_space(text.substr(end));
        if (done < begin) visit_text(done, begin);
        visit_token(token->id);
        done = end;
    }
    if (done < text.size()) visit_text(done, text.size());
}

}  // namespace tp::text
