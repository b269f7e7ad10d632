#include "editor/app/text_page.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "editor/app/dialogs/dialog.hpp"
#include "editor/toolkit/program/exit_status.hpp"
#include "runtime/asset/asset.hpp"
#include "runtime/model/error.hpp"

namespace tp::editor {
namespace {

constexpr uint32_t kReplyTokens = 64;
constexpr size_t kCandidates = 8;

}  // namespace

TextPage::TextPage(const tensorpass::Context& context, const Document& document,
                   std::function<void(std::string_view)> need)
    : context_(context), document_(document), need_(std::move(need)) {
    const Model& model = document.model;
    is_decoder_ = std::ranges::any_of(model.main().outputs, [&](TensorIndex output) {
        return model.tensors[output].name.starts_with("present") || model.tensors[output].name == "logits";
    });
    try {
        tokenizer_ = toolkit::find_tokenizer(model, document.path());
        if (tokenizer_) {
            tokenize();
            return;
        }
        problem_ =
            "To type text here, put tokenizer.json beside the model, or name it under Fitting in the import settings.";
    } catch (const std::exception& error) {
        problem_ = toolkit::message_of(error);
    }
}

std::string TextPage::piece(int32_t token) const {
    // A token may lose its leading space at the start of a text, so it is spelled after a copy of itself.
    const std::string first = tokenizer_.value().decode({token}, TP_TEXT_SPECIAL);
    const std::string both = tokenizer_.value().decode({token, token}, TP_TEXT_SPECIAL);
    return both.starts_with(first) ? both.substr(first.size()) : first;
}

void TextPage::tokenize() {
    need_(text_);
    candidates_.clear();
    problem_.clear();
    try {
        tokens_ = tokenizer_.value().encode(text_, TP_TEXT_SPECIAL | TP_TEXT_WHOLE);
    } catch (const tensorpass::Error& error) {
        problem_ = error.what();
    }
}

void TextPage::start() {
    tensorpass::Generator& generator = generator_.value();
    predicts_ = std::exchange(wish_, Wish::Nothing) == Wish::Prediction;
    generator.truncate(0);
    chats_ ? generator.say(TP_SPEAKER_USER, text_) : generator.append(tokens_);
    generator.start({.size = sizeof(tp_reply_desc),
                     .max_tokens = predicts_ ? 1 : kReplyTokens,
                     .temperature = temperature_,
                     .seed = ++replies_});
    is_running_ = true;
    problem_.clear();
}

void TextPage::read_candidates() {
    const tp_instance instance = generator_.value().instance();
    tp_tensor_info info{sizeof info};
    tensorpass::call(tp_instance_get_tensor, instance, "logits", &info);
    std::vector<float> logits(info.dims[0]);
    tensorpass::call(tp_instance_read, instance, "logits", TP_FLOAT32, logits.data(), info.bytes, nullptr);
    std::vector<int32_t> order(logits.size());
    std::iota(order.begin(), order.end(), 0);
    const size_t count = std::min(kCandidates, order.size());
    std::ranges::partial_sort(order, order.begin() + count, std::greater(),
                              [&](int32_t token) { return logits[token]; });
    const auto weight = [&](float logit) { return std::exp(logit - logits[order[0]]); };
    const float total = std::transform_reduce(logits.begin(), logits.end(), 0.0F, std::plus(), weight);
    candidates_.clear();
    for (const int32_t token : std::span(order).first(count)) {
        candidates_.push_back({token, weight(logits[token]) / total});
        need_(piece(token));
    }
}

void TextPage::update(float budget_ms) {
    try {
        if (wish_ != Wish::Nothing && !generator_ && !loading_.active()) {
            loading_.start([&context = context_, model = document_.model](inspector::Progress&) {
                const Bytes encoded = asset::encode(toolkit::with_generate_tail(model));
                return tensorpass::Model(context, encoded.data(), encoded.size());
            });
        }
        if (loading_.ready()) {
            const tensorpass::Model model = loading_.take();
            generator_.emplace(context_, tp_generator_desc{.size = sizeof(tp_generator_desc),
                                                           .model = model.handle(),
                                                           .tokenizer = tokenizer_.value().handle()});
        }
        if (!generator_) return;
        if (wish_ != Wish::Nothing) start();
        if (!is_running_) return;
        is_running_ = generator_->advance(budget_ms);
        if (!predicts_) need_(reply_.emplace(generator_->reply().text));
        if (predicts_ && !is_running_) read_candidates();
    } catch (const std::exception& error) {
        problem_ = toolkit::message_of(error);
        wish_ = Wish::Nothing;
        is_running_ = false;
    }
}

void TextPage::draw_tokens() const {
    ui::text(fmt::format("{} tokens", tokens_.size()), ui::kDim);
    ui::mark("token count", std::to_string(tokens_.size()));
    for (size_t i = 0; i < tokens_.size(); ++i) {
        const std::string label = ui::legible(piece(tokens_[i]));
        const ImVec2 size{std::max(ui::width_of(label), ui::em(0.4F)), ImGui::GetTextLineHeight()};
        ui::flow(size.x);
        const ImVec2 corner = ImGui::GetCursorScreenPos();
        ImDrawList& canvas = *ImGui::GetWindowDrawList();
        canvas.AddRectFilled({corner.x - 2, corner.y}, {corner.x + size.x + 2, corner.y + size.y},
                             ui::with_alpha(i % 2 == 0 ? ui::kAccent : ui::kGood, 0.25F), 3);
        canvas.AddText(corner, ui::kText, label.c_str());
        ImGui::Dummy(size);
        if (ImGui::IsItemHovered()) ui::tooltip(fmt::format("Token {}", tokens_[i]));
    }
}

void TextPage::draw_controls() {
    const bool can_start = !busy() && !tokens_.empty();
    if (ui::primary_button("Generate", "Continue the text", can_start)) wish_ = Wish::Reply;
    ImGui::SameLine();
    if (ui::button("Next tokens", "Show the likeliest tokens after the text", can_start)) wish_ = Wish::Prediction;
    ImGui::SameLine();
    if (ui::button("Stop", nullptr, is_running_)) is_running_ = false;
    ui::flow(ui::button_width("Chat"));
    if (ui::toggle("Chat", chats_, "Give the text as a user's turn, in the model's chat format")) chats_ = !chats_;
    ui::flow(ui::em(10));
    ImGui::SetNextItemWidth(ui::em(10));
    ImGui::SliderFloat("##temperature", &temperature_, 0, 2, "Temperature %.2f", ImGuiSliderFlags_AlwaysClamp);
    if (!generator_ && busy()) ui::text("Preparing the generator…", ui::kDim);
    if (!reply_) return;
    ui::paragraph(*reply_, ui::kAccent);
    ui::mark(is_running_ ? "reply so far" : "reply", *reply_);
}

bool TextPage::draw_candidates() {
    bool chosen = false;
    for (int rank = 0; const auto& [token, probability] : candidates_) {
        ImGui::PushID(token);
        ImGui::ProgressBar(probability, {ui::em(10), 0}, fmt::format("{:.1f}%", 100 * probability).c_str());
        ImGui::SameLine();
        if (ui::link(quote(piece(token))) && !chats_) {
            text_ += piece(token);
            chosen = true;
        }
        ui::mark(fmt::format("candidate {}", rank++), piece(token));
        ImGui::PopID();
    }
    if (chosen) wish_ = Wish::Prediction;
    return chosen;
}

bool TextPage::draw() {
    bool is_done = false;
    if (tokenizer_) {
        if (ui::input("text", text_, "Type a text", -1)) tokenize();
        is_done = ImGui::IsItemDeactivatedAfterEdit();
        draw_tokens();
        if (is_decoder_) draw_controls();
        if (draw_candidates()) {
            tokenize();
            is_done = true;
        }
    }
    if (!problem_.empty()) {
        ui::paragraph(problem_, tokenizer_ ? ui::kBad : ui::kDim);
        ui::mark("text problem", problem_);
    }
    return is_done && !tokens_.empty();
}

}  // namespace tp::editor
