#pragma once

#include <functional>
#include <string>
#include <vector>

#include "plugin/text/tokenizer/part.hpp"

// The steps that a tokenizer.json puts before and after its model. Each kind has a source file.
namespace tp::text {

using Normaliser = std::function<std::string(std::string_view text)>;
Normaliser read_normaliser(const Part& part);

/// Cuts text into words, and appends them. `is_first` says whether the text starts the whole input.
using Splitter = std::function<void(std::string text, bool is_first, std::vector<std::string>& words)>;
Splitter read_splitter(const Part& part);

/// Returns "always", "first" or "never": when a Metaspace step puts a space before a text.
std::string prepend_scheme(const Part& part);

/// Turns a token's name into the bytes that it stands for. A text's first token may lose a space.
using Decoder = std::function<std::string(std::string name, bool is_first)>;
Decoder read_decoder(const Part& file);

/// What the post-processor, the truncation and the padding do to the tokens of a whole text.
class Framing {
public:
    explicit Framing(const Part& file);

    /// `flags` holds tp_text_flags bits.
    void apply(std::vector<int32_t>& tokens, uint32_t flags) const;

private:
    void read_template(const Part& part);

    std::vector<int32_t> before_;
    std::vector<int32_t> after_;
    size_t most_ = SIZE_MAX;
    bool cuts_left_ = false;
    size_t least_ = 0;
    size_t multiple_ = 1;
    bool pads_left_ = false;
    int32_t padding_ = 0;
};

}  // namespace tp::text
