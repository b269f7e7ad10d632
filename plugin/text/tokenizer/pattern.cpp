#include "plugin/text/tokenizer/pattern.hpp"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include <array>

#include "plugin/text/failure.hpp"
#include "plugin/text/tokenizer/unicode.hpp"

namespace tp::text {
namespace {

std::string reason_for(int code) {
    std::array<PCRE2_UCHAR, 256> message{};
    pcre2_get_error_message(code, message.data(), message.size());
    return reinterpret_cast<const char*>(message.data());
}

/// The files are written for Oniguruma, whose \s is Unicode's white space. PCRE2's also takes U+180E.
std::string with_unicode_space(std::string_view expression) {
    std::string result;
    for (size_t at = 0; at < expression.size();) {
        const std::string_view item = expression.substr(at, expression[at] == '\\' ? 2 : 1);
        result += item == "\\s" ? "\\p{White_Space}" : item == "\\S" ? "\\P{White_Space}" : item;
        at += item.size();
    }
    return result;
}

}  // namespace

struct Pattern::Compiled {
    std::unique_ptr<pcre2_code, void (*)(pcre2_code*)> code{nullptr, pcre2_code_free};
    std::string expression;
};

Pattern::Pattern(std::string_view expression)
    : Pattern(with_unicode_space(expression), PCRE2_UCP | PCRE2_MULTILINE | PCRE2_NEVER_BACKSLASH_C) {}

Pattern Pattern::literal(std::string_view text) {
    return {text, PCRE2_LITERAL};
}

Pattern::Pattern(std::string_view expression, uint32_t options) {
    const auto compiled = std::make_shared<Compiled>();
    compiled->expression = expression;
    int code = 0;
    PCRE2_SIZE offset = 0;
    compiled->code.reset(pcre2_compile(reinterpret_cast<PCRE2_SPTR>(compiled->expression.c_str()), expression.size(),
                                       options | PCRE2_UTF, &code, &offset, nullptr));
    if (!compiled->code)
        fail(TP_ERROR_UNSUPPORTED, "the pattern {} is not supported: {}", quote(expression), reason_for(code));
    pcre2_jit_compile(compiled->code.get(), PCRE2_JIT_COMPLETE);
    compiled_ = compiled;
}

void Pattern::scan(std::string_view text, const std::function<void(std::string_view, bool)>& visit) const {
    const std::unique_ptr<pcre2_match_data, void (*)(pcre2_match_data*)> match(pcre2_match_data_create(1, nullptr),
                                                                               pcre2_match_data_free);
    if (!match) throw std::bad_alloc();
    size_t done = 0;
    for (size_t from = 0; from < text.size();) {
        const int code = pcre2_match(compiled_->code.get(), reinterpret_cast<PCRE2_SPTR>(text.data()), text.size(),
                                     from, PCRE2_NO_UTF_CHECK, match.get(), nullptr);
        if (code == PCRE2_ERROR_NOMATCH) break;
        if (code < 0) {
            fail(TP_ERROR_UNSUPPORTED, "the tokenizer's pattern {} cannot search this text: {}",
                 quote(compiled_->expression), reason_for(code));
        }
        const PCRE2_SIZE* found = pcre2_get_ovector_pointer(match.get());
        if (found[0] > done) visit(text.substr(done, found[0] - done), false);
        visit(text.substr(found[0], found[1] - found[0]), true);
        done = found[1];
        from = found[1] > found[0] || done == text.size() ? done : done + character_size(text[done]);
    }
    if (done < text.size()) visit(text.substr(done), false);
}

std::string Pattern::replace(std::string_view text, std::string_view replacement) const {
    std::string result;
    scan(text, [&](std::string_view part, bool matches) {
        result += matches ? replacement : part;
        limit_growth(result.size(), text.size());
    });
    return result;
}

void limit_growth(size_t bytes, size_t original) {
    constexpr size_t kMostGrowth = 32;
    if (bytes > kMostGrowth * (original + 16))
        fail(TP_ERROR_UNSUPPORTED, "the tokenizer makes the text more than {} times as long", kMostGrowth);
}

}  // namespace tp::text
