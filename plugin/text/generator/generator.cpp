#include "plugin/text/generator/generator.hpp"

#include <algorithm>
#include <cmath>

#include "plugin/text/failure.hpp"
#include "plugin/text/tokenizer/unicode.hpp"

namespace tp::text {
namespace {

/// An instance can have this many readbacks pending.
constexpr size_t kMostInFlight = 4;

size_t capacity_of(const tp_generator_desc& desc) {
    constexpr uint32_t kMostCapacity = 1 << 20;
    if (desc.capacity > kMostCapacity)
        fail(TP_ERROR_INVALID_ARGUMENT, "the capacity is {}, but may be at most {}", desc.capacity, kMostCapacity);
    // Whisper has 448 positions.
    return desc.capacity != 0 ? desc.capacity : desc.encoder.context != nullptr ? 448 : 1024;
}

void require_range(const char* name, float value, float most) {
    if (!(value >= 0 && value <= most))
        fail(TP_ERROR_INVALID_ARGUMENT, "the {} is {}, but must be from 0 to {}", name, value, most);
}

}  // namespace

Generator::Generator(const tp_generator_desc& desc, std::optional<Tokenizer> tokenizer,
                     std::optional<ChatFormat> format)
    : capacity_(capacity_of(desc)),
      tokenizer_(std::move(tokenizer)),
      format_(format || !tokenizer_ ? std::move(format) : recognise_chat_format(*tokenizer_)),
      encoder_(desc.encoder.context != nullptr ? std::make_unique<Encoder>(desc, capacity_) : nullptr),
      model_(desc, capacity_, encoder_.get()) {
    tokens_.reserve(capacity_);
}

void Generator::require_tokens(std::span<const int32_t> tokens, size_t room) const {
    if (tokens.size() > room) {
        fail(TP_ERROR_SHAPE,
             "the context is full: {} more tokens do not fit after {}, in a capacity of {}; truncate the conversation, "
             "or raise the capacity",
             tokens.size(), tokens_.size(), capacity_);
    }
    for (const int32_t token : tokens) {
        if (token < 0 || token >= model_.vocabulary())
            fail(TP_ERROR_INVALID_ARGUMENT, "there is no token {}; the model has 0 to {}", token,
                 model_.vocabulary() - 1);
    }
}

void Generator::append(std::span<const int32_t> tokens) {
    require_tokens(tokens, capacity_ - tokens_.size());
    cancel();
    tokens_.insert(tokens_.end(), tokens.begin(), tokens.end());
}

std::string Generator::opening(tp_speaker speaker) const {
    const ChatFormat& format = format_.value();
    if (turns_.empty()) return (tokens_.empty() ? format.begin : "") + format.before[speaker];
    const tp_speaker last = turns_.back().speaker;
    // Where the system has no role of its own, the user goes on in its turn.
    const bool goes_on = last == TP_SPEAKER_SYSTEM && speaker != last && format.before[last] == format.before[speaker];
    return format.after[last] + (goes_on ? "" : format.before[speaker]);
}

void Generator::say(tp_speaker speaker, std::string_view text) {
    if (!tokenizer_) fail(TP_ERROR_MISSING_INPUT, "a chat needs a tokenizer; give one, or import with --tokenizer");
    if (!format_) {
        fail(TP_ERROR_UNSUPPORTED,
             "the tokenizer lacks the special tokens of ChatML, Llama 3 and Gemma; give a chat format, or a plain "
             "prompt");
    }
    require_utf8(text, "the text");
    const std::string start = opening(speaker);
    append(tokenizer_->encode(start + std::string(text), PlainRange{start.size(), start.size() + text.size()}));
    turns_.push_back({tokens_.size(), speaker});
}

void Generator::truncate(size_t length) {
    if (length > tokens_.size())
        fail(TP_ERROR_INVALID_ARGUMENT, "the conversation has {} tokens, so it cannot keep {}", tokens_.size(), length);
    cancel();
    tokens_.resize(length);
    drop_runs();
    std::erase_if(turns_, [&](const Turn& turn) { return turn.length > length || length == 0; });
}

void Generator::set_source(tp_type type, const void* data, size_t count) {
    if (!encoder_) fail(TP_ERROR_INVALID_ARGUMENT, "the generator has no encoder to take a source");
    encoder_->write(type, data, count);
    truncate(0);
    model_.set_source(*encoder_);
    source_ = Source::Written;
}

void Generator::start(const tp_reply_desc& desc) {
    require_range("temperature", desc.temperature, 1e6F);
    require_range("top-p", desc.top_p, 1);
    require_range("repetition penalty", desc.repetition_penalty, 1e6F);
    if (encoder_ && source_ == Source::Missing) fail(TP_ERROR_MISSING_INPUT, "the encoder has no source yet; set one");
    const bool opens_turn = !turns_.empty() && turns_.back().speaker != TP_SPEAKER_ASSISTANT;
    std::vector<int32_t> lead;
    if (tokenizer_ && opens_turn) lead = tokenizer_->encode(opening(TP_SPEAKER_ASSISTANT), TP_TEXT_SPECIAL);
    if (tokenizer_ && encoder_ && tokens_.empty()) lead = transcript_start(*tokenizer_);
    if (tokens_.empty() && lead.empty())
        fail(TP_ERROR_MISSING_INPUT, "the conversation is empty, but a reply needs at least one token before it");
    const bool fits = lead.size() <= capacity_ - tokens_.size();
    const bool starts_text = !lead.empty() || (tokenizer_ && tokenizer_->is_special(tokens_.back()));
    Reply reply(desc, tokenizer_, fits ? capacity_ - tokens_.size() - lead.size() : 0, starts_text);
    for (const std::vector<int32_t>& choice : reply.choices()) require_tokens(choice, SIZE_MAX);
    cancel();
    if (fits) append(lead);
    if (fits && opens_turn) turns_.push_back({tokens_.size(), TP_SPEAKER_ASSISTANT});
    reply_ = std::move(reply);
    tokens_.insert(tokens_.end(), reply_.tokens().begin(), reply_.tokens().end());
    seed_ = desc.seed;
    model_.set_sampling(desc);
    // The last token has to run with these settings, even if the cache has it or is about to.
    if (step_end_ >= tokens_.size()) model_.runner.cancel();
    if (reply_.is_running()) computed_ = std::min(computed_, tokens_.size() - 1);
}

void Generator::drop_runs() {
    if (step_picks_ || step_end_ > tokens_.size()) model_.runner.cancel();
    unwanted_ += std::exchange(awaited_, 0);
    computed_ = std::min(computed_, tokens_.size());
}

void Generator::cancel() {
    reply_.end(TP_REPLY_CANCELLED);
    drop_runs();
}

void Generator::take_arrivals() {
    while (unwanted_ > 0 && model_.poll_token()) --unwanted_;
    while (unwanted_ == 0 && awaited_ > 0) {
        const std::optional<int32_t> token = model_.poll_token();
        if (!token) return;
        --awaited_;
        const size_t before = reply_.tokens().size();
        reply_.take(*token);
        tokens_.insert(tokens_.end(), reply_.tokens().begin() + before, reply_.tokens().end());
        if (!reply_.is_running()) drop_runs();
    }
}

bool Generator::set_next_step() {
    std::span<const int32_t> tokens(&StepModel::kPicked, 1);
    if (computed_ < tokens_.size()) {
        tokens = std::span(tokens_).subspan(computed_, std::min(tokens_.size() - computed_, model_.chunk()));
    } else if (!reply_.is_running() || !reply_.choices().empty() || awaited_ >= reply_.remaining()) {
        return false;
    }
    step_end_ = computed_ + tokens.size();
    step_picks_ = reply_.is_running() && step_end_ >= tokens_.size();
    if (step_picks_ && unwanted_ + awaited_ == kMostInFlight) return false;
    // Each position has random numbers of its own, so they do not depend on how the runs fell.
    constexpr uint64_t kOddFactor = 0x9e3779b97f4a7c15;
    model_.set_step(computed_, tokens, reply_.allowed(), seed_ + step_end_ * kOddFactor);
    return true;
}

void Generator::advance(float budget_ms) {
    if (!(budget_ms >= 0)) fail(TP_ERROR_INVALID_ARGUMENT, "the budget is {} ms, but must be 0 or more", budget_ms);
    try {
        // The call in which a reply ends issues nothing more, so the host can still read that reply's last logits.
        const bool was_running = reply_.is_running();
        const auto has_ended = [&] { return was_running && !reply_.is_running(); };
        take_arrivals();
        if (has_ended() || (encoder_ && source_ == Source::Missing)) return;
        if (source_ == Source::Written) {
            if (encoder_->runner.advance(budget_ms)) source_ = Source::Encoded;
            return;
        }
        while (!tokens_.empty() && (model_.runner.is_paused() || set_next_step()) && model_.advance(budget_ms)) {
            computed_ = step_end_;
            if (step_picks_) {
                model_.request_token();
                ++awaited_;
            }
            take_arrivals();
            if (budget_ms <= 0 || has_ended()) return;
        }
    } catch (...) {
        cancel();
        throw;
    }
}

tp_reply Generator::reply() const {
    tp_reply reply{.length = tokens_.size(), .computed = std::min(computed_, tokens_.size())};
    reply_.describe(reply);
    return reply;
}

}  // namespace tp::text
