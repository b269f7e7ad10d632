#include "plugin/text/tokenizer/models.hpp"

#include <algorithm>
#include <array>
#include <optional>
#include <queue>

#include "plugin/text/failure.hpp"
#include "plugin/text/tokenizer/unicode.hpp"

namespace tp::text {
namespace {

constexpr int32_t kNone = -1;

int32_t find(const Vocabulary& vocabulary, const std::string& name) {
    const auto found = vocabulary.find(name);
    return found == vocabulary.end() ? kNone : found->second;
}

int32_t require(const Vocabulary& vocabulary, const std::string& name) {
    const int32_t token = find(vocabulary, name);
    if (token == kNone)
        fail(TP_ERROR_BAD_MODEL, "the model uses the token {}, which its vocabulary lacks", quote(name));
    return token;
}

/// Older files do not state the type.
std::string type_of(const Part& model) {
    return model.text("type", model.has("merges")                     ? "BPE"
                              : model.has("max_input_chars_per_word") ? "WordPiece"
                              : model.has("unk_id")                   ? "Unigram"
                                                                      : "WordLevel");
}

void erase_special(Vocabulary& vocabulary, const std::unordered_set<int32_t>& special) {
    std::erase_if(vocabulary, [&](const auto& entry) { return special.contains(entry.second); });
}

/// Byte-pair encoding starts from characters, and keeps merging the neighbours that come first in a list.
class BytePairs {
public:
    BytePairs(const Part& model, Vocabulary vocabulary, const std::unordered_set<int32_t>& special)
        : vocabulary_(std::move(vocabulary)),
          prefix_(model.text("continuing_subword_prefix", "")),
          suffix_(model.text("end_of_word_suffix", "")),
          fuses_unknown_(model.flag("fuse_unk", false)),
          prefers_words_(model.flag("ignore_merges", false)) {
        if (model.has("dropout") && model.json()["dropout"] != 0)
            fail(TP_ERROR_UNSUPPORTED, "BPE dropout is not supported, since it makes the tokens random");
        if (model.has("unk_token")) unknown_ = find(vocabulary_, model.text("unk_token"));
        const bool has_bytes = model.flag("byte_fallback", false);
        for (size_t byte = 0; byte < bytes_.size(); ++byte)
            bytes_[byte] = has_bytes ? find(vocabulary_, fmt::format("<0x{:02X}>", byte)) : kNone;
        for (int32_t rank = 0; const nlohmann::json& merge : model.list("merges")) {
            const auto [left, right] = halves(merge);
            const int32_t merged = require(vocabulary_, left + right.substr(std::min(prefix_.size(), right.size())));
            if (!special.contains(merged))
                merges_[key(require(vocabulary_, left), require(vocabulary_, right))] = {rank++, merged};
        }
        erase_special(vocabulary_, special);
    }

    void operator()(const std::string& word, std::vector<int32_t>& tokens) const {
        if (const int32_t whole = prefers_words_ ? find(vocabulary_, word) : kNone; whole != kNone)
            return tokens.push_back(whole);
        // A merge leaves its token in the left place, and kNone in the right one.
        std::vector<int32_t> places = characters(word);
        const auto count = static_cast<int32_t>(places.size());
        std::vector<int32_t> next(count);
        std::vector<int32_t> previous(count);
        using RankAndPlace = std::pair<int32_t, int32_t>;
        std::priority_queue<RankAndPlace, std::vector<RankAndPlace>, std::greater<>> queue;
        const auto merge_at = [&](int32_t left) -> const Merge* {
            if (left < 0 || places[left] == kNone || next[left] == count) return nullptr;
            const auto found = merges_.find(key(places[left], places[next[left]]));
            return found == merges_.end() ? nullptr : &found->second;
        };
        const auto offer = [&](int32_t left) {
            if (const Merge* merge = merge_at(left)) queue.emplace(merge->rank, left);
        };
        for (int32_t i = 0; i < count; ++i) {
            next[i] = i + 1;
            previous[i] = i - 1;
            offer(i);
        }
        while (!queue.empty()) {
            const auto [rank, left] = queue.top();
            queue.pop();
            const Merge* merge = merge_at(left);
            if (merge == nullptr || merge->rank != rank) continue;
            places[left] = merge->token;
            places[next[left]] = kNone;
            next[left] = next[next[left]];
            if (next[left] < count) previous[next[left]] = left;
            offer(previous[left]);
            offer(left);
        }
        std::ranges::remove_copy(places, std::back_inserter(tokens), kNone);
    }

private:
    struct Merge {
        int32_t rank;
        int32_t token;
    };

    static int64_t key(int32_t left, int32_t right) { return int64_t{left} * kMostTokens + right; }

    static std::pair<std::string, std::string> halves(const nlohmann::json& merge) {
        if (merge.is_array() && merge.size() == 2 && merge[0].is_string() && merge[1].is_string())
            return {merge[0], merge[1]};
        const std::string text = merge.is_string() ? merge.get<std::string>() : "";
        const size_t space = text.find(' ');
        if (space == std::string::npos) fail(TP_ERROR_BAD_MODEL, "one of the model's merges is not a pair of tokens");
        return {text.substr(0, space), text.substr(space + 1)};
    }

    std::vector<int32_t> characters(const std::string& word) const {
        std::vector<int32_t> tokens;
        const auto byte_token = [&](char byte) { return bytes_[static_cast<uint8_t>(byte)]; };
        for (size_t at = 0, size = 0; at < word.size(); at += size) {
            size = character_size(word[at]);
            std::string name = at > 0 ? prefix_ : "";
            name.append(word, at, size).append(at + size == word.size() ? suffix_ : "");
            if (const int32_t token = find(vocabulary_, name); token != kNone) {
                tokens.push_back(token);
            } else if (std::ranges::count(name, kNone, byte_token) == 0) {
                std::ranges::transform(name, std::back_inserter(tokens), byte_token);
            } else if (unknown_ != kNone && (!fuses_unknown_ || tokens.empty() || tokens.back() != unknown_)) {
                tokens.push_back(unknown_);
            }
        }
        return tokens;
    }

    Vocabulary vocabulary_;
    std::unordered_map<int64_t, Merge> merges_;
    std::array<int32_t, 256> bytes_{};
    std::string prefix_;
    std::string suffix_;
    int32_t unknown_ = kNone;
    bool fuses_unknown_;
    bool prefers_words_;
};

/// WordPiece keeps taking the longest token that the rest of the word starts with.
class WordPieces {
public:
    WordPieces(const Part& model, Vocabulary vocabulary, const std::unordered_set<int32_t>& special)
        : vocabulary_(std::move(vocabulary)),
          prefix_(model.text("continuing_subword_prefix", "##")),
          unknown_(require(vocabulary_, model.text("unk_token"))),
          most_characters_(model.number("max_input_chars_per_word", 100)) {
        erase_special(vocabulary_, special);
        for (const auto& entry : vocabulary_) longest_ = std::max(longest_, entry.first.size());
    }

    void operator()(const std::string& word, std::vector<int32_t>& tokens) const {
        const size_t first = tokens.size();
        size_t characters = 0;
        for (size_t at = 0; at < word.size(); at += character_size(word[at])) ++characters;
        size_t at = 0;
        while (characters <= most_characters_ && at < word.size()) {
            const std::string prefix = at > 0 ? prefix_ : "";
            std::string name = prefix + word.substr(at, longest_);
            while (name.size() > prefix.size() && !vocabulary_.contains(name)) name.pop_back();
            if (name.size() == prefix.size()) break;
            tokens.push_back(vocabulary_.at(name));
            at += name.size() - prefix.size();
        }
        if (at == word.size()) return;
        tokens.resize(first);
        tokens.push_back(unknown_);
    }

private:
    Vocabulary vocabulary_;
    std::string prefix_;
    int32_t unknown_;
    size_t most_characters_;
    size_t longest_ = 0;
};

}  // namespace

Vocabulary read_vocabulary(const Part& model) {
    if (const std::string type = type_of(model); type != "BPE" && type != "WordPiece")
        fail(TP_ERROR_UNSUPPORTED, "a model whose type is {} is not supported; BPE and WordPiece are", quote(type));
    Vocabulary vocabulary;
    for (const auto& entry : model.object("vocab").items())
        vocabulary[entry.key()] = token_number(entry.value(), "vocab");
    return vocabulary;
}

WordModel read_word_model(const Part& model, Vocabulary vocabulary, const std::unordered_set<int32_t>& special) {
    if (type_of(model) == "BPE") return BytePairs(model, std::move(vocabulary), special);
    return WordPieces(model, std::move(vocabulary), special);
}

}  // namespace tp::text
