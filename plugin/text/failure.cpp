#include "plugin/text/failure.hpp"

#include "plugin/text/tokenizer/unicode.hpp"

namespace tp::text {

void fail_with(tp_status status, std::string_view message) {
    tp_error error{status, {}};
    std::string whole;
    append_characters(message.substr(0, sizeof error.message - 1), false, whole);
    whole.copy(error.message, sizeof error.message - 1);
    throw tensorpass::Error(error);
}

std::string quote(std::string_view text) {
    constexpr size_t kLongest = 200;
    const std::string escaped = fmt::format("{:?}", text.substr(0, kLongest));
    return fmt::format("'{}{}'", escaped.substr(1, escaped.size() - 2), text.size() > kLongest ? "..." : "");
}

}  // namespace tp::text
