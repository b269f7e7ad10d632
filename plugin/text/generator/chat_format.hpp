#pragma once

#include <array>

#include "plugin/text/tokenizer/tokenizer.hpp"
#include "tensorpass_text.h"

// What a tokenizer's special tokens say about how its model is prompted.
namespace tp::text {

struct ChatFormat {
    std::string begin;
    /// By tp_speaker.
    std::array<std::string, 3> before;
    std::array<std::string, 3> after;
};

ChatFormat copy_of(const tp_chat_format& format);

std::optional<ChatFormat> recognise_chat_format(const Tokenizer& tokenizer);

/// The special tokens with which a model ends its text or its turn.
std::vector<int32_t> end_tokens(const Tokenizer& tokenizer);

/// The tokens that ask Whisper for English text with no timestamps. For other models there are none.
std::vector<int32_t> transcript_start(const Tokenizer& tokenizer);

}  // namespace tp::text
