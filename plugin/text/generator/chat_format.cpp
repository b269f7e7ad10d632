#include "plugin/text/generator/chat_format.hpp"

namespace tp::text {
namespace {

ChatFormat with_roles(const char* begin, const std::string& open, const std::string& close, const std::string& end) {
    return {begin, {open + "user" + close, open + "assistant" + close, open + "system" + close}, {end, end, end}};
}

}  // namespace

ChatFormat copy_of(const tp_chat_format& format) {
    const auto text = [](const char* given) { return given != nullptr ? given : ""; };
    ChatFormat copy{text(format.begin)};
    for (size_t speaker = 0; speaker < copy.before.size(); ++speaker) {
        copy.before[speaker] = text(format.before[speaker]);
        copy.after[speaker] = text(format.after[speaker]);
    }
    return copy;
}

std::optional<ChatFormat> recognise_chat_format(const Tokenizer& tokenizer) {
    if (tokenizer.find_added("<|im_start|>")) return with_roles("", "<|im_start|>", "\n", "<|im_end|>\n");
    if (tokenizer.find_added("<|start_header_id|>"))
        return with_roles("<|begin_of_text|>", "<|start_header_id|>", "<|end_header_id|>\n\n", "<|eot_id|>");
    if (!tokenizer.find_added("<start_of_turn>")) return std::nullopt;
    // Gemma has no system role. Its instructions open the user's first turn.
    return ChatFormat{"<bos>",
                      {"<start_of_turn>user\n", "<start_of_turn>model\n", "<start_of_turn>user\n"},
                      {"<end_of_turn>\n", "<end_of_turn>\n", "\n\n"}};
}

std::vector<int32_t> end_tokens(const Tokenizer& tokenizer) {
    std::vector<int32_t> tokens;
    for (const char* name : {"<|im_end|>", "<|eot_id|>", "<end_of_turn>", "<|end|>", "<|endoftext|>", "<|end_of_text|>",
                             "<|eom_id|>", "<eos>", "</s>", "[SEP]"}) {
        const std::optional<int32_t> token = tokenizer.find_added(name);
        if (token && tokenizer.is_special(*token)) tokens.push_back(*token);
    }
    return tokens;
}

std::vector<int32_t> transcript_start(const Tokenizer& tokenizer) {
    // The models for English alone have one token fewer, and were trained with no language or task.
    constexpr int32_t kEnglishOnlyStart = 50257;
    const std::optional<int32_t> start = tokenizer.find_added("<|startoftranscript|>");
    if (!start) return {};
    return tokenizer.encode(*start == kEnglishOnlyStart ? "<|startoftranscript|><|notimestamps|>"
                                                        : "<|startoftranscript|><|en|><|transcribe|><|notimestamps|>",
                            TP_TEXT_SPECIAL);
}

}  // namespace tp::text
