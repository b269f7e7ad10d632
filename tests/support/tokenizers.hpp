#pragma once

#include <nlohmann/json.hpp>

// Small tokenizer.json files, one of each family.
namespace tp::test {

inline nlohmann::json numbered(const std::vector<std::string>& names) {
    nlohmann::json vocabulary;
    for (size_t id = 0; id < names.size(); ++id) vocabulary[names[id]] = id;
    return vocabulary;
}

inline nlohmann::json special_token(int id, const char* name) {
    return {{"id", id}, {"content", name}, {"special", true}, {"normalized", false}};
}

/// "Ġ" is a space and "Ċ" a new line. The two bytes of "é" are the tokens 8 and 9.
inline nlohmann::json byte_level_tokenizer() {
    nlohmann::json file = R"({
        "pre_tokenizer": {"type": "Sequence", "pretokenizers": [
            {"type": "Digits", "individual_digits": true}, {"type": "ByteLevel", "add_prefix_space": false}]},
        "decoder": {"type": "ByteLevel"},
        "model": {"type": "BPE", "merges": ["a b", ["Ġ", "ab"], "1 1"]}})"_json;
    file["model"]["vocab"] = numbered(
        {"<|im_start|>", "<|im_end|>", "a", "b", "c", "Ġ", "ab", "Ġab", "Ã", "©", "1", "11", "Ċ", "<", "|", ">"});
    file["added_tokens"] = {special_token(0, "<|im_start|>"), special_token(1, "<|im_end|>")};
    return file;
}

inline nlohmann::json byte_fallback_tokenizer() {
    nlohmann::json file = R"({
        "normalizer": {"type": "Sequence", "normalizers": [
            {"type": "NFC"}, {"type": "Prepend", "prepend": "▁"},
            {"type": "Replace", "pattern": {"String": " "}, "content": "▁"}]},
        "post_processor": {"type": "TemplateProcessing", "special_tokens": {"<s>": {"ids": [1]}},
                           "single": [{"SpecialToken": {"id": "<s>"}}, {"Sequence": {"id": "A"}}]},
        "decoder": {"type": "Sequence", "decoders": [
            {"type": "Replace", "pattern": {"String": "▁"}, "content": " "}, {"type": "ByteFallback"}, {"type": "Fuse"},
            {"type": "Strip", "content": " ", "start": 1, "stop": 0}]},
        "model": {"type": "BPE", "unk_token": "<unk>", "fuse_unk": true, "byte_fallback": true, "merges": ["▁ a"]}})"_json;
    file["model"]["vocab"] = numbered({"<unk>", "<s>", "<0xC3>", "<0xA9>", "▁", "a", "▁a"});
    file["added_tokens"] = {special_token(0, "<unk>"), special_token(1, "<s>")};
    return file;
}

inline nlohmann::json word_piece_tokenizer() {
    nlohmann::json file = R"({
        "truncation": {"max_length": 6}, "padding": {"strategy": {"Fixed": 6}, "pad_id": 0},
        "normalizer": {"type": "BertNormalizer"}, "pre_tokenizer": {"type": "BertPreTokenizer"},
        "post_processor": {"type": "BertProcessing", "cls": ["[CLS]", 2], "sep": ["[SEP]", 3]},
        "decoder": {"type": "WordPiece"},
        "model": {"unk_token": "[UNK]", "max_input_chars_per_word": 12}})"_json;
    file["model"]["vocab"] = numbered({"[PAD]", "[UNK]", "[CLS]", "[SEP]", "cafe", "caf", "##s", "!", "中"});
    file["added_tokens"] = {special_token(1, "[UNK]"), special_token(2, "[CLS]"), special_token(3, "[SEP]")};
    return file;
}

}  // namespace tp::test
