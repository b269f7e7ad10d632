#include "plugin/text/generator/reply.hpp"

#include <algorithm>

#include "plugin/text/failure.hpp"
#include "plugin/text/generator/chat_format.hpp"
#include "plugin/text/tokenizer/unicode.hpp"

namespace tp::text {
namespace {

std::vector<std::string> copy_texts(const char* const* texts, size_t count, const char* what) {
    std::vector<std::string> copies;
    for (const char* text : std::span(texts, count)) {
        if (text == nullptr || *text == '\0') fail(TP_ERROR_INVALID_ARGUMENT, "{} is null or empty", what);
        require_utf8(copies.emplace_back(text), what);
    }
    return copies;
}

}  // namespace

Reply::Reply(const tp_reply_desc& desc, std::optional<Tokenizer> tokenizer, size_t room, bool starts_text)
    : tokenizer_(std::move(tokenizer)),
      stop_tokens_(desc.stop_tokens, desc.stop_tokens + desc.stop_token_count),
      stop_strings_(copy_texts(desc.stop_strings, desc.stop_string_count, "a stop string")),
      choice_texts_(copy_texts(desc.choices, desc.choice_count, "a choice")),
      most_(desc.max_tokens == 0 || desc.choice_count > 0 ? SIZE_MAX : desc.max_tokens),
      room_(room),
      starts_text_(starts_text),
      state_(room == 0 ? TP_REPLY_CONTEXT_FULL : TP_REPLY_RUNNING) {
    tokens_.reserve(std::min(most_, room_));
    if (!tokenizer_) {
        if (stop_strings_.empty() && choice_texts_.empty()) return;
        fail(TP_ERROR_MISSING_INPUT, "stop strings and choices need a tokenizer, but the generator has none");
    }
    if ((desc.flags & TP_REPLY_IGNORE_END) == 0)
        std::ranges::copy(end_tokens(*tokenizer_), std::back_inserter(stop_tokens_));
    // An invalid byte becomes three.
    for (std::string* text : {&bytes_, &held_, &text_})
        text->reserve(3 * (tokenizer_->longest_token() * tokens_.capacity() + 4));
    if (choice_texts_.empty()) return;

    if (choice_texts_.size() > kMostChoices)
        fail(TP_ERROR_INVALID_ARGUMENT, "there are {} choices, but may be only {}", choice_texts_.size(), kMostChoices);
    stop_strings_.clear();
    for (const std::string& text : choice_texts_) {
        if (choices_.emplace_back(tokenizer_->encode(text, 0)).empty())
            fail(TP_ERROR_INVALID_ARGUMENT, "the choice {} has no tokens", quote(text));
    }
    for (size_t i = 0; i < choices_.size() && stop_tokens_.empty(); ++i) {
        const auto extends = [&](const std::vector<int32_t>& other) {
            return other.size() > choices_[i].size() &&
                   std::equal(choices_[i].begin(), choices_[i].end(), other.begin());
        };
        if (std::ranges::any_of(choices_, extends))
            fail(TP_ERROR_INVALID_ARGUMENT, "the choice {} starts another, so give a stop token",
                 quote(choice_texts_[i]));
    }
    allowed_.reserve(kMostChoices);
    narrow_choices();
}

void Reply::take(int32_t token) {
    const bool stops = std::ranges::count(stop_tokens_, token) > 0;
    if (choices_.empty() && stops) return end(TP_REPLY_STOPPED);
    if (const auto whole = std::ranges::find(choices_, tokens_); stops && whole != choices_.end()) {
        choice_ = static_cast<int32_t>(whole - choices_.begin());
        return end(TP_REPLY_STOPPED);
    }
    keep(token);
    if (!choices_.empty()) narrow_choices();
    if (remaining() == 0) end(tokens_.size() == most_ ? TP_REPLY_MAX_TOKENS : TP_REPLY_CONTEXT_FULL);
}

void Reply::keep(int32_t token) {
    tokens_.push_back(token);
    if (!tokenizer_ || !choices_.empty() || tokenizer_->is_special(token)) return;
    bytes_ += tokenizer_->bytes_of(token, std::exchange(starts_text_, false));
    reveal(false);
}

void Reply::reveal(bool is_last) {
    bytes_.erase(0, append_characters(bytes_, is_last, held_));
    size_t found = std::string::npos;
    size_t safe = held_.size();
    for (const std::string_view stop : stop_strings_) {
        found = std::min(found, held_.find(stop));
        for (size_t at = 0; at < safe && !is_last; ++at) {
            if (stop.starts_with(std::string_view(held_).substr(at))) safe = at;
        }
    }
    if (found != std::string::npos) {
        safe = found;
        state_ = TP_REPLY_STOPPED;
    }
    text_.append(held_, 0, safe);
    held_.erase(0, safe);
}

/// Tokens on which all the remaining choices agree are kept without asking the model.
void Reply::narrow_choices() {
    for (;;) {
        allowed_.clear();
        int32_t whole = -1;
        for (size_t i = choices_.size(); i-- > 0;) {
            const std::vector<int32_t>& choice = choices_[i];
            if (choice.size() < tokens_.size() || !std::equal(tokens_.begin(), tokens_.end(), choice.begin())) continue;
            if (choice.size() == tokens_.size()) {
                whole = static_cast<int32_t>(i);
            } else if (std::ranges::count(allowed_, choice[tokens_.size()]) == 0) {
                allowed_.push_back(choice[tokens_.size()]);
            }
        }
        if (allowed_.empty()) {
            choice_ = whole;
            return end(TP_REPLY_STOPPED);
        }
        if (remaining() == 0) return end(TP_REPLY_CONTEXT_FULL);
        for (size_t i = 0; whole >= 0 && i < stop_tokens_.size() && allowed_.size() < kMostChoices; ++i)
            allowed_.push_back(stop_tokens_[i]);
        if (allowed_.size() > 1) return;
        keep(allowed_[0]);
    }
}

void Reply::end(tp_reply_state state) {
    if (!is_running()) return;
    state_ = state;
    allowed_.clear();
    if (choice_ >= 0) text_.swap(choice_texts_[choice_]);
    reveal(true);
}

void Reply::describe(tp_reply& reply) const {
    reply.state = state_;
    reply.text = text_.c_str();
    reply.text_bytes = text_.size();
    reply.tokens = tokens_.data();
    reply.token_count = tokens_.size();
    reply.choice = choice_;
}

}  // namespace tp::text
