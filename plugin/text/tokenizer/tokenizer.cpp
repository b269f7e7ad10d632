#include "plugin/text/tokenizer/tokenizer.hpp"

#include "plugin/text/failure.hpp"
#include "plugin/text/tokenizer/models.hpp"
#include "plugin/text/tokenizer/steps.hpp"
#include "plugin/text/tokenizer/unicode.hpp"
#include "tensorpass_text.h"

namespace tp::text {
namespace {

constexpr size_t kLongestText = 64 << 20;
/// This keeps the time to encode linear in the text's length.
constexpr size_t kLongestName = 1024;

nlohmann::json parse(std::string_view json) {
    if (json.starts_with("\xff\xfe") || json.starts_with("\xfe\xff"))
        fail(TP_ERROR_BAD_MODEL, "it is saved as UTF-16; save it as UTF-8");
    if (json.starts_with("version https://git-lfs"))
        fail(TP_ERROR_BAD_MODEL, "it is only a Git LFS pointer; fetch the file itself with `git lfs pull`");
    try {
        return nlohmann::json::parse(json);
    } catch (const nlohmann::json::exception& error) {
        const std::string_view reason = error.what();
        fail(TP_ERROR_BAD_MODEL, "it is damaged, or is not JSON: {}", reason.substr(reason.find(' ') + 1, 200));
    }
}

}  // namespace

struct Tokenizer::Parts {
    explicit Parts(const Part& file) : framing(file) {
        if (!file.has("model"))
            fail(TP_ERROR_BAD_MODEL, "it has no 'model'; give tokenizer.json, not tokenizer_config.json or vocab.json");
        Vocabulary vocabulary = read_vocabulary(file.part("model"));
        for (const Part& part : file.steps("normalizer", "normalizers")) normalisers.push_back(read_normaliser(part));
        for (const Part& part : file.steps("pre_tokenizer", "pretokenizers")) splitters.push_back(read_splitter(part));
        const Decoder decoder = read_decoder(file);
        for (const auto& [name, token] : vocabulary) name_token(token, name, decoder);
        if (file.has("added_tokens")) {
            for (const nlohmann::json& json : file.list("added_tokens"))
                add_token({json, "added token"}, vocabulary, decoder);
        }
        model = read_word_model(file.part("model"), std::move(vocabulary), special);
    }

    void name_token(int32_t token, const std::string& name, const Decoder& decoder) {
        if (name.size() > kLongestName)
            fail(TP_ERROR_UNSUPPORTED, "the token {} is longer than {} bytes", quote(name), kLongestName);
        const Spelling& spelling = spellings[token] = {decoder(name, true), decoder(name, false)};
        longest = std::max({longest, spelling.first.size(), spelling.later.size()});
    }

    void add_token(const Part& part, const Vocabulary& vocabulary, const Decoder& decoder) {
        const std::string& name = part.text("content");
        const AddedToken token{vocabulary.contains(name) ? vocabulary.at(name) : part.number("id"),
                               part.flag("special", false), part.flag("single_word", false), part.flag("lstrip", false),
                               part.flag("rstrip", false)};
        name_token(token.id, name, decoder);
        added[name] = token.id;
        if (token.is_special) special.insert(token.id);
        part.flag("normalized", !token.is_special) ? normalised_tokens.add(normalise(name), token)
                                                   : raw_tokens.add(name, token);
    }

    std::string normalise(std::string_view given) const {
        std::string text(given);
        for (const Normaliser& step : normalisers) {
            text = step(text);
            limit_growth(text.size(), given.size());
        }
        return text;
    }

    void encode_words(const std::string& text, bool is_first, std::vector<int32_t>& tokens) const {
        std::vector<std::string> words{text};
        for (const Splitter& step : splitters) {
            std::vector<std::string> parts;
            for (size_t i = 0; i < words.size(); ++i) step(std::move(words[i]), is_first && i == 0, parts);
            std::erase(parts, "");
            words = std::move(parts);
            size_t bytes = 0;
            for (const std::string& word : words) bytes += word.size();
            limit_growth(bytes, text.size());
        }
        for (const std::string& word : words) model(word, tokens);
    }

    /// A token's bytes at the start of a text, and elsewhere.
    struct Spelling {
        std::string first;
        std::string later;
    };

    /// The added tokens that are looked for before the normalisers, and after them.
    AddedTokens raw_tokens;
    AddedTokens normalised_tokens;
    std::vector<Normaliser> normalisers;
    std::vector<Splitter> splitters;
    WordModel model;
    Framing framing;
    Vocabulary added;
    std::unordered_set<int32_t> special;
    std::unordered_map<int32_t, Spelling> spellings;
    size_t longest = 0;
};

Tokenizer::Tokenizer(std::string_view json) : parts_(std::make_shared<Parts>(Part(parse(json), "file"))) {}

std::vector<int32_t> Tokenizer::encode(std::string_view text, uint32_t flags) const {
    std::vector<int32_t> tokens = encode(text, PlainRange{0, (flags & TP_TEXT_SPECIAL) != 0 ? 0 : text.size()});
    parts_->framing.apply(tokens, flags);
    return tokens;
}

std::vector<int32_t> Tokenizer::encode(std::string_view text, PlainRange plain) const {
    if (text.size() > kLongestText)
        fail(TP_ERROR_INVALID_ARGUMENT, "the text has {} bytes, which is more than 64 MiB; split it", text.size());
    require_utf8(text, "the text");
    std::vector<int32_t> tokens;
    const auto keep = [&](int32_t token) { tokens.push_back(token); };
    parts_->raw_tokens.split(text, plain, keep, [&](size_t begin, size_t end) {
        const std::string normal = parts_->normalise(text.substr(begin, end - begin));
        // Normalising moves the bytes, so a stretch with any plain text in it is plain throughout.
        const PlainRange within{0, plain.overlaps(begin, end) ? normal.size() : 0};
        parts_->normalised_tokens.split(normal, within, keep, [&](size_t first, size_t last) {
            parts_->encode_words(normal.substr(first, last - first), begin == 0 && first == 0, tokens);
        });
    });
    return tokens;
}

std::string Tokenizer::decode(std::span<const int32_t> tokens, bool with_special) const {
    std::string bytes;
    bool is_first = true;
    for (const int32_t token : tokens) {
        if (with_special || !is_special(token)) bytes += bytes_of(token, std::exchange(is_first, false));
    }
    std::string text;
    append_characters(bytes, true, text);
    return text;
}

std::string_view Tokenizer::bytes_of(int32_t token, bool is_first) const {
    const auto found = parts_->spellings.find(token);
    if (found == parts_->spellings.end()) return {};
    return is_first ? found->second.first : found->second.later;
}

size_t Tokenizer::longest_token() const {
    return parts_->longest;
}

bool Tokenizer::is_special(int32_t token) const {
    return parts_->special.contains(token);
}

std::optional<int32_t> Tokenizer::find_added(const std::string& name) const {
    const auto found = parts_->added.find(name);
    return found == parts_->added.end() ? std::nullopt : std::optional(found->second);
}

}  // namespace tp::text
