#pragma once

#include <optional>
#include <string>

#include "plugin/text/generator/encoder.hpp"

namespace tp::text {

/// Runs a model that has the `generate` tail, whose inputs and outputs docs/reference/generator.md lists.
class StepModel {
public:
    /// It stands for the token that the last run picked, which the host need not have yet.
    static constexpr int32_t kPicked = -1;

    /// Prepares for every kind of step, and leaves a run paused, which must be cancelled. `encoder` may be null.
    StepModel(const tp_generator_desc& desc, size_t capacity, const Encoder* encoder);

    size_t chunk() const { return chunk_; }
    int64_t vocabulary() const { return vocabulary_; }

    void set_sampling(const tp_reply_desc& desc);

    /// The next run takes the encoder's result into its cache.
    void set_source(const Encoder& encoder);

    /// Sets up a run of these tokens after the first `past` in the cache. It picks one of `allowed`, if there are any.
    void set_step(size_t past, std::span<const int32_t> tokens, std::span<const int32_t> allowed, uint64_t seed);

    /// As Runner::advance().
    bool advance(float& budget_ms);

    /// These two bring the token that a finished run picked to the host, without waiting.
    void request_token() const;
    std::optional<int32_t> poll_token() const;

    Runner runner;

private:
    template <typename Value>
    void write(const char* input, std::span<const Value> values);
    /// `many` is a number of tokens that the model surely has positions for.
    void warm_up(const Encoder* encoder, size_t many);

    size_t chunk_;
    int64_t vocabulary_ = 0;
    /// Each cache, with the axis along which it grows, and the length that it must have after the present run.
    std::vector<std::pair<std::string, int32_t>> caches_;
    int64_t expected_ = 0;
    bool has_new_source_ = false;
};

}  // namespace tp::text
