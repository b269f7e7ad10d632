#pragma once

#include <doctest/doctest.h>

#include "tensorpass_text.hpp"
#include "tests/support/tokenizers.hpp"

namespace tp::test {

using Tokens = std::vector<int32_t>;

inline tensorpass::Tokenizer load_text(const std::string& text) {
    return tensorpass::Tokenizer({.size = sizeof(tp_tokenizer_desc), .data = text.data(), .data_size = text.size()});
}

inline tensorpass::Tokenizer load_tokenizer(const nlohmann::json& file) {
    return load_text(file.dump());
}

inline void check_refusal(const std::function<void()>& action, const std::string& words) {
    CHECK_THROWS_WITH(action(), doctest::Contains(words.c_str()));
}

}  // namespace tp::test
