#include "plugin/text/tokenizer/steps.hpp"
#include "plugin/text/tokenizer/unicode.hpp"

namespace tp::text {
namespace {

Normaliser bert(const Part& part) {
    static const Pattern kControls(R"((?![\t\n\r])[\p{Cc}\p{Cf}\p{Co}\x{fffd}])");
    static const Pattern kSpace(R"(\s)");
    static const Pattern kIdeograph(R"([\x{3400}-\x{4dbf}\x{4e00}-\x{9fff}\x{f900}-\x{faff}\x{20000}-\x{2a6df})"
                                    R"(\x{2a700}-\x{2b81f}\x{2b920}-\x{2ceaf}\x{2f800}-\x{2fa1f}])");
    static const Pattern kAccent(R"(\p{Mn})");
    const bool lowers = part.flag("lowercase", true);
    return [lowers, cleans = part.flag("clean_text", true), spaces = part.flag("handle_chinese_chars", true),
            strips = part.flag("strip_accents", lowers)](std::string_view given) {
        const std::string clean = cleans ? kSpace.replace(kControls.replace(given, ""), " ") : std::string(given);
        std::string text;
        kIdeograph.scan(clean, [&](std::string_view stretch, bool is_ideograph) {
            const char* margin = spaces && is_ideograph ? " " : "";
            text.append(margin).append(stretch).append(margin);
        });
        if (strips) text = kAccent.replace(normal_form(text, false, false), "");
        return lowers ? lower_case(text) : text;
    };
}

Normaliser replacing(const Pattern& pattern, const std::string& replacement) {
    return [pattern, replacement](std::string_view text) { return pattern.replace(text, replacement); };
}

}  // namespace

Normaliser read_normaliser(const Part& part) {
    const std::string& type = part.text("type");
    if (type == "NFC" || type == "NFD" || type == "NFKC" || type == "NFKD") {
        return [composed = type.ends_with('C'), compatible = type[2] == 'K'](std::string_view text) {
            return normal_form(text, composed, compatible);
        };
    }
    if (type == "BertNormalizer") return bert(part);
    if (type == "Lowercase") return lower_case;
    if (type == "ByteLevel") return bytes_to_printable;
    if (type == "StripAccents") return replacing(Pattern(R"(\p{M})"), "");
    if (type == "Replace") return replacing(part.pattern(), part.text("content"));
    if (type == "Prepend") {
        return [prefix = part.text("prepend")](std::string_view text) {
            return text.empty() ? "" : prefix + std::string(text);
        };
    }
    if (type != "Strip") part.refuse();
    return [left = part.flag("strip_left", true), right = part.flag("strip_right", true)](std::string_view text) {
        if (left) text.remove_prefix(leading_space(text));
        if (right) text.remove_suffix(trailing_space(text));
        return std::string(text);
    };
}

}  // namespace tp::text
