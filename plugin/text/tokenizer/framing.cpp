#include "plugin/text/failure.hpp"
#include "plugin/text/tokenizer/steps.hpp"
#include "tensorpass_text.h"

namespace tp::text {
namespace {

/// Reads the number from a pair such as ["[CLS]", 101].
int32_t paired_token(const Part& part, const char* key) {
    if (part.list(key).size() != 2)
        fail(TP_ERROR_BAD_MODEL, "the post-processor's '{}' is not a name and a number", key);
    return token_number(part.list(key)[1], key);
}

}  // namespace

Framing::Framing(const Part& file) {
    for (const Part& part : file.steps("post_processor", "processors")) {
        const std::string& type = part.text("type");
        if (type == "TemplateProcessing") {
            read_template(part);
        } else if (type == "BertProcessing" || type == "RobertaProcessing") {
            before_.insert(before_.begin(), paired_token(part, "cls"));
            after_.push_back(paired_token(part, "sep"));
        } else if (type != "ByteLevel") {
            part.refuse();
        }
    }
    if (file.has("truncation")) {
        most_ = file.part("truncation").number("max_length");
        cuts_left_ = file.part("truncation").text("direction", "Right") == "Left";
    }
    if (file.has("padding")) {
        const Part part = file.part("padding");
        if (part.has("strategy") && part.json()["strategy"].is_object()) least_ = part.part("strategy").number("Fixed");
        multiple_ = std::max(part.number("pad_to_multiple_of", 1), 1);
        pads_left_ = part.text("direction", "Right") == "Left";
        padding_ = part.number("pad_id");
    }
}

void Framing::read_template(const Part& part) {
    std::vector<int32_t> before;
    int texts = 0;
    for (const nlohmann::json& json : part.list("single")) {
        const Part item(json, "template's item");
        if (item.has("Sequence")) {
            ++texts;
            continue;
        }
        const std::string& name = item.part("SpecialToken").text("id");
        const Part special(part.part("special_tokens").object(name.c_str()), "special token");
        for (const nlohmann::json& id : special.list("ids"))
            (texts == 0 ? before : after_).push_back(token_number(id, "ids"));
        if (before.size() + after_.size() >= kMostTokens) fail(TP_ERROR_UNSUPPORTED, "the template is too long");
    }
    if (texts != 1) fail(TP_ERROR_UNSUPPORTED, "a template that holds the text {} times is not supported", texts);
    before_.insert(before_.begin(), before.begin(), before.end());
}

void Framing::apply(std::vector<int32_t>& tokens, uint32_t flags) const {
    const bool is_whole = (flags & TP_TEXT_WHOLE) != 0;
    const bool is_sized = (flags & TP_TEXT_SIZED) != 0;
    const size_t room = most_ - std::min(most_, is_whole ? before_.size() + after_.size() : 0);
    if (is_sized && tokens.size() > room) {
        if (cuts_left_) tokens.erase(tokens.begin(), tokens.end() - room);
        tokens.resize(room);
    }
    if (is_whole) {
        tokens.insert(tokens.begin(), before_.begin(), before_.end());
        tokens.insert(tokens.end(), after_.begin(), after_.end());
    }
    const size_t padded = ((least_ > 0 ? least_ : tokens.size()) + multiple_ - 1) / multiple_ * multiple_;
    if (is_sized && tokens.size() < padded)
        tokens.insert(pads_left_ ? tokens.begin() : tokens.end(), padded - tokens.size(), padding_);
}

}  // namespace tp::text
