#pragma once

#include <functional>
#include <unordered_map>
#include <unordered_set>

#include "plugin/text/tokenizer/part.hpp"

// A tokenizer's model turns each word into tokens.
namespace tp::text {

using Vocabulary = std::unordered_map<std::string, int32_t>;

/// Appends a word's tokens.
using WordModel = std::function<void(const std::string& word, std::vector<int32_t>& tokens)>;

/// Refuses a model that is neither BPE nor WordPiece.
Vocabulary read_vocabulary(const Part& model);

/// No word gives one of the `special` tokens, other than the unknown token.
WordModel read_word_model(const Part& model, Vocabulary vocabulary, const std::unordered_set<int32_t>& special);

}  // namespace tp::text
