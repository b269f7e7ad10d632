// The steps that a tokenizer.json calls pre-tokenizers.
#include <algorithm>
#include <array>

#include "plugin/text/tokenizer/steps.hpp"
#include "plugin/text/tokenizer/unicode.hpp"

namespace tp::text {
namespace {

using Words = std::vector<std::string>;

/// What becomes of the matches of a pattern.
enum class Matches : uint8_t { Removed, Isolated, MergedWithPrevious, MergedWithNext, Contiguous };

Matches read_behaviour(const Part& part) {
    constexpr std::array kNames{"Removed", "Isolated", "MergedWithPrevious", "MergedWithNext", "Contiguous"};
    const auto found = std::ranges::find(kNames, part.text("behavior", "Isolated"));
    if (found == kNames.end()) part.refuse("behavior");
    return static_cast<Matches>(found - kNames.begin());
}

void split(std::string_view text, const Pattern& pattern, Matches behaviour, bool inverted, Words& words) {
    const size_t first = words.size();
    bool previous = false;
    pattern.scan(text, [&](std::string_view part, bool found) {
        const bool matches = found != inverted;
        if (matches && behaviour == Matches::Removed) return;
        const bool joins = (behaviour == Matches::MergedWithPrevious && matches && !previous) ||
                           (behaviour == Matches::MergedWithNext && !matches && previous) ||
                           (behaviour == Matches::Contiguous && matches == previous);
        if (!joins || words.size() == first) words.emplace_back();
        words.back() += part;
        previous = matches;
    });
}

Splitter splitting(const Pattern& pattern, Matches behaviour, bool inverted = false) {
    return [=](const std::string& text, bool, Words& words) { split(text, pattern, behaviour, inverted, words); };
}

Splitter byte_level(const Part& part) {
    // GPT-2's words: English contractions, then letters, digits or other signs with a space before them, then spaces.
    static const Pattern kWord(R"('(?:[stmd]|re|ve|ll)| ?(?:\p{L}+|\p{N}+|[^\s\p{L}\p{N}]+)|\s+(?!\S)|\s+)");
    return [prefixes = part.flag("add_prefix_space", true), splits = part.flag("use_regex", true)](std::string text,
                                                                                                   bool, Words& words) {
        if (prefixes && !text.starts_with(' ')) text.insert(0, " ");
        if (splits) {
            kWord.scan(text, [&](std::string_view word, bool) { words.push_back(bytes_to_printable(word)); });
        } else {
            words.push_back(bytes_to_printable(text));
        }
    };
}

Splitter metaspace(const Part& part) {
    static const Pattern kSpace = Pattern::literal(" ");
    const std::string& mark = part.text("replacement");
    return [mark, marks = Pattern::literal(mark), scheme = prepend_scheme(part), splits = part.flag("split", true)](
               std::string text, bool is_first, Words& words) {
        text = kSpace.replace(text, mark);
        if ((scheme == "always" || (scheme == "first" && is_first)) && !text.starts_with(mark)) text.insert(0, mark);
        splits ? split(text, marks, Matches::MergedWithNext, false, words) : words.push_back(std::move(text));
    };
}

}  // namespace

std::string prepend_scheme(const Part& part) {
    std::string scheme = part.text("prepend_scheme", part.flag("add_prefix_space", true) ? "always" : "never");
    if (scheme != "always" && scheme != "first" && scheme != "never") part.refuse("prepend_scheme");
    return scheme;
}

Splitter read_splitter(const Part& part) {
    // ASCII's symbols count as punctuation.
    const std::string punctuation = R"(\p{P}!-/:-@\[-`{-~)";
    const std::string word = R"(\p{Alphabetic}\p{M}\p{Nd}\p{Pc}\p{Join_Control})";
    const std::string& type = part.text("type");
    if (type == "ByteLevel") return byte_level(part);
    if (type == "Metaspace") return metaspace(part);
    if (type == "Split") return splitting(part.pattern(), read_behaviour(part), part.flag("invert", false));
    if (type == "Punctuation") return splitting(Pattern("[" + punctuation + "]"), read_behaviour(part));
    if (type == "WhitespaceSplit") return splitting(Pattern(R"(\s+)"), Matches::Removed);
    if (type == "CharDelimiterSplit") return splitting(Pattern::literal(part.text("delimiter")), Matches::Removed);
    if (type == "Whitespace")
        return splitting(Pattern("[" + word + R"(]+|[^\s)" + word + "]+"), Matches::Removed, true);
    if (type == "BertPreTokenizer")
        return splitting(Pattern("[" + punctuation + R"(]|[^\s)" + punctuation + "]+"), Matches::Removed, true);
    if (type != "Digits") part.refuse();
    return splitting(Pattern(R"(\p{N})"),
                     part.flag("individual_digits", false) ? Matches::Isolated : Matches::Contiguous);
}

}  // namespace tp::text
