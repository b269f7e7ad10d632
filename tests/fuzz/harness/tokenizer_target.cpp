// Fuzzes the loading of a tokenizer.json, and encodes and decodes with whatever loads.
#include "tensorpass_text.hpp"
#include "tests/fuzz/harness/checks.hpp"
#include "tests/support/tokenizers.hpp"

namespace tp::fuzz {
namespace {

using nlohmann::json;

constexpr std::array kTypes{
    "NFKC",        "Lowercase", "Strip", "StripAccents", "ByteLevel", "Whitespace", "WhitespaceSplit",
    "Punctuation", "Digits",    "Fuse",  "BPE",          "WordPiece", "Sequence",   "",
    "é",           "a"};

bool run(const File& file) {
    try {
        const tensorpass::Tokenizer tokenizer(
            {.size = sizeof(tp_tokenizer_desc), .data = file.data(), .data_size = file.size()});
        for (const uint32_t flags : {0, TP_TEXT_SPECIAL | TP_TEXT_WHOLE}) {
            const std::string text =
                tokenizer.decode(tokenizer.encode(" ab  Cafés\n11中 <s>[SEP] <|im_end|>e\u0301 ", flags), flags);
            // This throws if the text is not UTF-8.
            promise(!json(text).dump().empty(), "decoded text is valid");
        }
        return true;
    } catch (const tensorpass::Error& error) {
        promise(error.status() == TP_ERROR_BAD_MODEL || error.status() == TP_ERROR_UNSUPPORTED, error.what());
        return false;
    }
}

std::vector<File> seeds() {
    json split = test::byte_fallback_tokenizer();
    split["pre_tokenizer"] = R"({"type": "Sequence", "pretokenizers": [
        {"type": "Split", "pattern": {"Regex": "\\s+|[a-c]*"}, "behavior": "MergedWithPrevious", "invert": false},
        {"type": "Metaspace", "replacement": "▁", "prepend_scheme": "first", "split": true}]})"_json;
    return {test::byte_level_tokenizer().dump(), test::byte_fallback_tokenizer().dump(),
            test::word_piece_tokenizer().dump(), split.dump()};
}

/// Most changes to the bytes would only break the syntax, so this mostly replaces one value.
void mutate(File& file, Random& random, const Scramble& scramble) {
    json root = json::parse(file, nullptr, false);
    if (!root.is_object() || std::ranges::count(file, '[') > 200 || random.one_in(8)) return scramble(file);
    json* value = &root;
    while (value->is_structured() && !value->empty() && (value == &root || !random.one_in(10)))
        value = &*std::next(value->begin(), static_cast<int64_t>(random.below(value->size())));
    const std::array<json, 6> replacements{nullptr,
                                           random.one_in(2),
                                           random.one_in(4) ? random.integer() : static_cast<int64_t>(random.below(20)),
                                           random.pick(kTypes),
                                           json::array(),
                                           json{{"type", random.pick(kTypes)}}};
    // A value of the same type is likelier to get past the loader.
    const auto* alike = std::ranges::find_if(replacements, [&](const json& each) {
        return each.is_number() ? value->is_number() : each.type() == value->type();
    });
    *value = alike != replacements.end() && !random.one_in(4) ? *alike : random.pick(replacements);
    file = root.dump();
}

}  // namespace

Target tokenizer_target() {
    return {run, seeds, mutate};
}

}  // namespace tp::fuzz
