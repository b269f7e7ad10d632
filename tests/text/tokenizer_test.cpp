#include <fmt/format.h>

#include "tests/text/helpers.hpp"

namespace tp::test {
namespace {

constexpr uint32_t kAll = TP_TEXT_SPECIAL | TP_TEXT_WHOLE | TP_TEXT_SIZED;

TEST_CASE("byte-level BPE merges within words, and decodes to the same text") {
    const tensorpass::Tokenizer tokenizer = load_tokenizer(byte_level_tokenizer());
    CHECK(tokenizer.encode("abc  ab11é\n") == Tokens{6, 4, 5, 7, 10, 10, 8, 9, 12});
    CHECK(tokenizer.decode({6, 4, 5, 7, 10, 10, 8, 9, 12}) == "abc  ab11é\n");
    CHECK(tokenizer.decode({8, 2, 9}) ==
          "\xef\xbf\xbd"
          "a\xef\xbf\xbd");
    CHECK(tokenizer.encode("").empty());
}

TEST_CASE("a special token's name is text unless the host asks") {
    nlohmann::json file = byte_level_tokenizer();
    CHECK(load_tokenizer(file).encode("a<|im_end|>", TP_TEXT_SPECIAL) == Tokens{2, 1});
    CHECK(load_tokenizer(file).encode("a<|im_end|>") == Tokens{2, 13, 14, 14, 15});
    CHECK(load_tokenizer(file).decode({2, 1}) == "a");
    CHECK(load_tokenizer(file).decode({2, 1}, TP_TEXT_SPECIAL) == "a<|im_end|>");
    // Nor can the model's own merges make one.
    file["added_tokens"].push_back(special_token(6, "ab"));
    CHECK(load_tokenizer(file).encode("ab") == Tokens{2, 3});
}

TEST_CASE("added tokens take the space that they ask for, and may be whole words only") {
    nlohmann::json file = byte_level_tokenizer();
    file["added_tokens"][1]["lstrip"] = true;
    file["added_tokens"].push_back({{"id", 16}, {"content", "cc"}, {"single_word", true}, {"rstrip", true}});
    CHECK(load_tokenizer(file).encode("cc  acc  <|im_end|> ", kAll) == Tokens{16, 2, 4, 4, 1, 5});
}

TEST_CASE("BPE falls back to bytes, and then to one unknown token") {
    const tensorpass::Tokenizer tokenizer = load_tokenizer(byte_fallback_tokenizer());
    CHECK(tokenizer.encode("a e\u0301xy a", kAll) == Tokens{1, 6, 4, 2, 3, 0, 6});
    CHECK(tokenizer.decode({1, 6, 4, 2, 3, 6}) == "a é a");
}

TEST_CASE("WordPiece normalises as BERT does, and truncates and pads on request") {
    const tensorpass::Tokenizer tokenizer = load_tokenizer(word_piece_tokenizer());
    CHECK(tokenizer.encode("CAFÉS!\u200b中cafx\tcafessssssssss") == Tokens{4, 6, 7, 8, 1, 1});
    CHECK(tokenizer.encode("caf", kAll) == Tokens{2, 5, 3, 0, 0, 0});
    CHECK(tokenizer.encode("!!!!!!", kAll) == Tokens{2, 7, 7, 7, 7, 3});
    CHECK(tokenizer.decode({2, 4, 6, 7, 5, 3}) == "cafes! caf");
}

TEST_CASE("a part that is not supported is refused by name") {
    for (const auto& [part, type] : {std::pair("normalizer", "Precompiled"),
                                     {"pre_tokenizer", "UnicodeScripts"},
                                     {"decoder", "CTC"},
                                     {"post_processor", "Other"},
                                     {"model", "Unigram"}}) {
        nlohmann::json file = byte_level_tokenizer();
        file[part]["type"] = type;
        check_refusal([&] { load_tokenizer(file); }, fmt::format("'{}' is not supported", type));
    }
}

TEST_CASE("bad files and bad text get an error that names the cause") {
    const std::string text = byte_level_tokenizer().dump();
    CHECK(load_text("\xef\xbb\xbf" + text).encode("ab") == Tokens{6});
    check_refusal([&] { load_text(text.substr(0, 99)); }, "damaged");
    check_refusal([&] { load_text("\xff\xfe{"); }, "UTF-16");
    check_refusal([&] { load_text("{}"); }, "not tokenizer_config.json");
    check_refusal([&] { load_text(std::string(100000, '[') + std::string(100000, ']')); }, "not an object");
    check_refusal([&] { tensorpass::Tokenizer("missing.json"); }, "'missing.json': it cannot be read");
    nlohmann::json file = byte_level_tokenizer();
    file["model"]["merges"].push_back("c c");
    check_refusal([&] { load_tokenizer(file); }, "'cc', which its vocabulary lacks");
    for (const char* bad : {"ab\xe9", "ab\xc3", "ab\xed\xa0\x80", "ab\xc0\x80"})
        check_refusal([&] { load_text(text).encode(bad); }, "not valid UTF-8: byte 2");
}

}  // namespace
}  // namespace tp::test
