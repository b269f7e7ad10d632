// Decoding works a token at a time, so that a reply can be streamed. A decoder that needs the whole text is refused.
#include <array>
#include <charconv>

#include "plugin/text/failure.hpp"
#include "plugin/text/tokenizer/steps.hpp"
#include "plugin/text/tokenizer/unicode.hpp"

namespace tp::text {
namespace {

std::string replaced(std::string text, std::string_view from, std::string_view to) {
    const size_t original = text.size();
    for (size_t at = 0; !from.empty() && (at = text.find(from, at)) != std::string::npos; at += to.size())
        limit_growth(text.replace(at, from.size(), to).size(), original);
    return text;
}

/// A name such as <0x0A> stands for that byte.
std::string byte_fallback(std::string name, bool /*is_first*/) {
    uint8_t byte = 0;
    const bool is_byte = name.size() == 6 && name.starts_with("<0x") && name.ends_with('>') &&
                         std::from_chars(&name[3], &name[5], byte, 16).ptr == &name[5];
    return is_byte ? std::string(1, static_cast<char>(byte)) : std::move(name);
}

Decoder word_piece(const Part& part) {
    return [prefix = part.text("prefix", "##"), tidies = part.flag("cleanup", true)](std::string name, bool is_first) {
        constexpr std::array<std::string_view, 9> kClosers{" .",  " ?",  " !",   " ,",  " n't",
                                                           " 'm", " 's", " 've", " 're"};
        if (!is_first) name = name.starts_with(prefix) ? name.substr(prefix.size()) : " " + name;
        if (!tidies) return name;
        for (const std::string_view closer : kClosers) name = replaced(name, closer, closer.substr(1));
        return name;
    };
}

/// After the tokens have been `joined`, only the first has the start of the text.
Decoder strip(const Part& part, bool joined) {
    if (part.number("stop", 0) != 0) fail(TP_ERROR_UNSUPPORTED, "a decoder that strips the end is not supported");
    return [joined, mark = part.text("content"), most = part.number("start", 0)](std::string name, bool is_first) {
        for (int i = 0; i < most && (is_first || !joined) && !mark.empty() && name.starts_with(mark); ++i)
            name.erase(0, mark.size());
        return name;
    };
}

Decoder read_step(const Part& part, bool joined) {
    const std::string& type = part.text("type");
    if (type == "Strip") return strip(part, joined);
    if (type == "ByteFallback") return byte_fallback;
    if (joined) fail(TP_ERROR_UNSUPPORTED, "the decoder {} is not supported after one that joins tokens", quote(type));
    if (type == "WordPiece") return word_piece(part);
    if (type == "ByteLevel") return [](const std::string& name, bool) { return printable_to_bytes(name); };
    if (type == "Replace") {
        return [pattern = part.pattern(), content = part.text("content")](const std::string& name, bool) {
            return pattern.replace(name, content);
        };
    }
    if (type == "BPEDecoder")
        return
            [suffix = part.text("suffix")](std::string name, bool) { return replaced(std::move(name), suffix, " "); };
    if (type != "Metaspace") part.refuse();
    return [mark = part.text("replacement"), drops = prepend_scheme(part) != "never"](std::string name, bool is_first) {
        return replaced(std::move(name), mark, is_first && drops ? "" : " ");
    };
}

}  // namespace

Decoder read_decoder(const Part& file) {
    if (!file.has("decoder"))
        return [](const std::string& name, bool is_first) { return is_first ? name : " " + name; };
    std::vector<Decoder> steps;
    bool joined = false;
    for (const Part& part : file.steps("decoder", "decoders")) {
        const std::string& type = part.text("type");
        if (type != "Fuse") steps.push_back(read_step(part, joined));
        joined = joined || type == "Fuse" || type == "ByteLevel" || type == "ByteFallback";
    }
    return [steps](std::string name, bool is_first) {
        const size_t original = name.size();
        for (const Decoder& step : steps) {
            name = step(std::move(name), is_first);
            limit_growth(name.size(), original);
        }
        return name;
    };
}

}  // namespace tp::text
