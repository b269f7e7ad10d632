#pragma once

#include "plugin/text/tokenizer/tokenizer.hpp"
#include "tensorpass_text.h"

namespace tp::text {

constexpr size_t kMostChoices = 256;

/// Collects a reply's tokens and text, and decides when it ends. Taking a token allocates nothing.
class Reply {
public:
    Reply() = default;
    /// The conversation has `room` for so many more tokens. The reply `starts_text` if it follows a special token or
    /// opens a turn.
    Reply(const tp_reply_desc& desc, std::optional<Tokenizer> tokenizer, size_t room, bool starts_text);

    void take(int32_t token);
    /// Does nothing if it has ended already.
    void end(tp_reply_state state);

    bool is_running() const { return state_ == TP_REPLY_RUNNING; }
    /// The most tokens that it may yet take.
    size_t remaining() const { return std::min(most_, room_) - tokens_.size(); }

    /// The tokens that may come next, or none if any may.
    const std::vector<int32_t>& allowed() const { return allowed_; }
    const std::vector<std::vector<int32_t>>& choices() const { return choices_; }
    const std::vector<int32_t>& tokens() const { return tokens_; }

    /// Fills the fields that are not about the whole conversation.
    void describe(tp_reply& reply) const;

private:
    void keep(int32_t token);
    void reveal(bool is_last);
    void narrow_choices();

    std::optional<Tokenizer> tokenizer_;
    std::vector<int32_t> stop_tokens_;
    std::vector<std::string> stop_strings_;
    std::vector<std::vector<int32_t>> choices_;
    std::vector<std::string> choice_texts_;
    size_t most_ = 0;
    size_t room_ = 0;
    bool starts_text_ = false;

    tp_reply_state state_ = TP_REPLY_NONE;
    int32_t choice_ = -1;
    std::vector<int32_t> tokens_;
    std::vector<int32_t> allowed_;
    /// Bytes wait in the first until they make a character, and in the second while they might start a stop string.
    std::string bytes_;
    std::string held_;
    std::string text_;
};

}  // namespace tp::text
