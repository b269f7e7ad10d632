#include "plugin/text/generator/step_model.hpp"

#include <algorithm>
#include <cmath>

#include "plugin/text/failure.hpp"
#include "plugin/text/generator/reply.hpp"

namespace tp::text {

using tensorpass::call;

namespace {

constexpr uint32_t kDefaultChunk = 64;
/// The sampler looks for a threshold by trying these fractions of a range. With none, it does not look.
constexpr std::array<float, 8> kProbes{0, 0.125F, 0.25F, 0.375F, 0.5F, 0.625F, 0.75F, 0.875F};

}  // namespace

StepModel::StepModel(const tp_generator_desc& desc, size_t capacity, const Encoder* encoder)
    : runner(desc.model, desc), chunk_(std::min<size_t>(desc.chunk == 0 ? kDefaultChunk : desc.chunk, capacity)) {
    const std::vector<tp_tensor_info> inputs = ports_of(desc.model, TP_INPUT);
    const auto find = [&](std::string_view name) { return std::ranges::find(inputs, name, &tp_tensor_info::name); };
    if (find("tokens") == inputs.end() || find("top_k_probes") == inputs.end())
        fail(TP_ERROR_UNSUPPORTED, "the model is not set up for a generator; import it with --tail generate");
    if ((find("source") != inputs.end()) != (encoder != nullptr)) {
        fail(TP_ERROR_MISSING_INPUT, "{}",
             encoder != nullptr ? "an encoder was given, but the model attends to none"
                                : "the model attends to an encoder; give that too");
    }
    for (const tp_tensor_info& input : inputs) {
        for (int32_t axis = 0; axis < input.rank; ++axis) {
            if (std::string_view(input.symbols[axis]) == "past") caches_.emplace_back(input.name, axis);
        }
    }
    const auto reserve = [&](const char* symbol, size_t length) {
        call(tp_instance_reserve, runner.instance, symbol, length);
    };
    find("tokens")->dims[0] < 0 ? reserve("new", chunk_) : void(chunk_ = 1);
    reserve("past", capacity);
    reserve("allowed", kMostChoices);
    reserve("top_k_probes", kProbes.size());
    reserve("top_p_probes", kProbes.size());
    if (encoder != nullptr) {
        reserve("source_new", encoder->most_length());
        reserve("source_past", encoder->most_length());
    }
    warm_up(encoder, std::clamp<size_t>(capacity / 2, 1, chunk_));
}

/// A model may branch on whether its cache is empty, or on whether it has one token, and each branch needs a plan.
void StepModel::warm_up(const Encoder* encoder, size_t many) {
    const std::vector<int32_t> tokens(many);
    for (const bool samples : {true, false}) {
        set_sampling(samples ? tp_reply_desc{.temperature = 1, .top_k = 2, .top_p = 0.5F} : tp_reply_desc{});
        for (const size_t count : {many, size_t{1}}) {
            if (encoder != nullptr) set_source(*encoder);
            for (const size_t past : {0, 1, 2}) {
                set_step(past, std::span(tokens).first(count), std::span(tokens).first(samples ? 1 : 0), 0);
                call(tp_instance_prepare, runner.instance);
                if (encoder == nullptr) continue;
                call(tp_instance_set_length, runner.instance, "source_past", encoder->length());
                has_new_source_ = false;
                call(tp_instance_set_length, runner.instance, "source_new", 0);
            }
        }
    }
    // The first run and the first readback make buffers.
    if (encoder != nullptr) set_source(*encoder);
    set_step(0, std::span(tokens).first(1), {}, 0);
    vocabulary_ = runner.tensor("logits").dims[0];
    for (float budget = INFINITY; !advance(budget);) {
    }
    request_token();
    while (!poll_token()) {
    }
    // A paused run keeps its memory for intermediates to itself. So the next generator makes its own now, and not in
    // the first frame in which both are at work.
    set_step(0, std::span(tokens).first(1), {}, 0);
    float nothing = 0;
    advance(nothing);
}

template <typename Value>
void StepModel::write(const char* input, std::span<const Value> values) {
    const int64_t length = std::ssize(values);
    call(tp_instance_set_shape, runner.instance, input, &length, 1);
    call(tp_instance_write, runner.instance, input, tensorpass::type_of<Value>, values.data(), values.size_bytes());
}

void StepModel::set_sampling(const tp_reply_desc& desc) {
    // Below this, dividing by the temperature could overflow.
    constexpr float kColdest = 1e-6F;
    const bool draws = desc.temperature >= kColdest && desc.top_k != 1;
    const std::array settings{desc.repetition_penalty == 0 ? 1 : desc.repetition_penalty, draws ? desc.temperature : 1,
                              static_cast<float>(desc.top_k), desc.top_p, draws ? 1.0F : 0.0F};
    const auto probes = [&](bool wanted) { return std::span(kProbes).first(draws && wanted ? kProbes.size() : 0); };
    write<float>("sampling", settings);
    write("top_k_probes", probes(desc.top_k > 0));
    write("top_p_probes", probes(desc.top_p > 0 && desc.top_p < 1));
}

void StepModel::set_source(const Encoder& encoder) {
    call(tp_instance_set_length, runner.instance, "source_past", 0);
    call(tp_instance_set_length, runner.instance, "source_new", encoder.length());
    call(tp_instance_bind_buffer, runner.instance, "source", &encoder.buffer());
    has_new_source_ = true;
}

void StepModel::set_step(size_t past, std::span<const int32_t> tokens, std::span<const int32_t> allowed,
                         uint64_t seed) {
    call(tp_instance_set_length, runner.instance, "past", past);
    write("tokens", tokens);
    write("allowed", allowed);
    call(tp_instance_set_seed, runner.instance, seed);
    expected_ = static_cast<int64_t>(past + tokens.size());
}

bool StepModel::advance(float& budget_ms) {
    if (!runner.advance(budget_ms)) return false;
    for (const auto& [name, axis] : caches_) {
        if (const int64_t length = runner.tensor(name.c_str()).dims[axis]; length != expected_) {
            fail(
                TP_ERROR_UNSUPPORTED,
                "the cache {} holds {} of {} tokens; a cache that drops tokens is not supported, so lower the capacity",
                quote(name), length, expected_);
        }
    }
    if (std::exchange(has_new_source_, false)) call(tp_instance_set_length, runner.instance, "source_new", 0);
    return true;
}

void StepModel::request_token() const {
    call(tp_instance_request_readback, runner.instance, "token");
}

std::optional<int32_t> StepModel::poll_token() const {
    int32_t token = 0;
    if (!tensorpass::attempt(tp_instance_poll_readback, runner.instance, "token", TP_INT32, &token, sizeof token,
                             nullptr))
        return std::nullopt;
    return token;
}

}  // namespace tp::text
