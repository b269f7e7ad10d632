#pragma once

#include "plugin/text/generator/chat_format.hpp"
#include "plugin/text/generator/reply.hpp"
#include "plugin/text/generator/step_model.hpp"

namespace tp::text {

/// A conversation, and the runs that bring the cache up to date with it and extend it. tensorpass_text.h states each
/// function's contract.
class Generator {
public:
    Generator(const tp_generator_desc& desc, std::optional<Tokenizer> tokenizer, std::optional<ChatFormat> format);

    void append(std::span<const int32_t> tokens);
    void say(tp_speaker speaker, std::string_view text);
    void truncate(size_t length);
    void set_source(tp_type type, const void* data, size_t count);
    void start(const tp_reply_desc& desc);
    void advance(float budget_ms);
    void cancel();

    tp_reply reply() const;
    tp_instance instance() const { return model_.runner.instance; }

private:
    enum class Source : uint8_t { Missing, Written, Encoded };

    /// The length of the conversation at some moment, and whose turn was then open.
    struct Turn {
        size_t length;
        tp_speaker speaker;
    };

    void require_tokens(std::span<const int32_t> tokens, size_t room) const;
    /// The text that closes the open turn and opens one of this speaker's.
    std::string opening(tp_speaker speaker) const;
    void take_arrivals();
    bool set_next_step();
    void drop_runs();

    size_t capacity_;
    std::optional<Tokenizer> tokenizer_;
    std::optional<ChatFormat> format_;
    std::unique_ptr<Encoder> encoder_;
    StepModel model_;
    Source source_ = Source::Missing;

    std::vector<int32_t> tokens_;
    std::vector<Turn> turns_;
    Reply reply_;
    uint64_t seed_ = 0;

    /// The tokens that finished runs have put in the cache. It is ahead of `tokens_` while their picks are on the way.
    size_t computed_ = 0;
    /// What `computed_` will be after the present run, and whether the reply wants that run's pick. The run that
    /// `model_` starts with ends past any conversation, so the first change drops it.
    size_t step_end_ = SIZE_MAX;
    bool step_picks_ = false;
    /// The readbacks that are on the way: first those of ended replies, and then the present one's.
    size_t unwanted_ = 0;
    size_t awaited_ = 0;
};

}  // namespace tp::text
