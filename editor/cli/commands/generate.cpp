#include <fmt/ranges.h>

#include <chrono>

#include "editor/cli/commands.hpp"
#include "editor/toolkit/files/sound_files.hpp"
#include "editor/toolkit/program/exit_status.hpp"
#include "editor/toolkit/program/json.hpp"
#include "editor/toolkit/running/generation.hpp"
#include "editor/toolkit/running/session.hpp"
#include "runtime/model/file.hpp"

namespace tp::cli {
namespace {

using Clock = std::chrono::steady_clock;
using Tokenizer = std::optional<tensorpass::Tokenizer>;

/// Short enough for text to appear as it is made.
constexpr float kBudgetMs = 100;
constexpr float kFirstBudgetMs = 10;

void check_flags(const TextArguments& text) {
    const bool has_source = !text.sound.empty() || text.source;
    if (text.encoder.empty() == has_source)
        throw toolkit::UsageError("--encoder goes with one of --sound and --source, and they need it");
    if (!text.prompt && text.ids.empty() && !has_source) throw toolkit::UsageError("give --prompt or --ids");
    if ((text.chat || text.system) && !text.prompt) throw toolkit::UsageError("--chat and --system need --prompt");
}

const tensorpass::Tokenizer& required(const Tokenizer& tokenizer) {
    if (tokenizer) return *tokenizer;
    fail(Fault::MissingInput, "there is no tokenizer.json beside the model; name one with --tokenizer, or give --ids");
}

std::vector<const char*> pointers_to(const std::vector<std::string>& texts) {
    std::vector<const char*> pointers(texts.size());
    std::ranges::transform(texts, pointers.begin(), &std::string::c_str);
    return pointers;
}

/// The user's input, read before any model is prepared so that a mistake shows at once.
struct Prompt {
    Prompt(const TextArguments& text, const Tokenizer& tokenizer, const std::optional<toolkit::ModelFile>& encoder)
        : tokens(text.ids) {
        const uint32_t special = text.is_plain ? 0 : TP_TEXT_SPECIAL;
        if (text.prompt) tokens = required(tokenizer).encode(*text.prompt, special | (encoder ? 0 : TP_TEXT_WHOLE));
        if (text.source) source = required(tokenizer).encode(*text.source, special | TP_TEXT_WHOLE);
        if (encoder && !text.sound.empty())
            samples = toolkit::read_samples(text.sound, toolkit::sample_rate_of(encoder->model));
    }

    /// Leaves room for the chat format's own tokens, and for choices. Whisper has no positions past the default.
    uint32_t capacity(const TextArguments& text) const {
        if (text.capacity != 0 || !samples.empty()) return text.capacity;
        size_t size = std::max(tokens.size(), source.size()) + text.reply.max_tokens + 1;
        if (text.chat || text.system) size += text.system.value_or("").size() + text.prompt.value_or("").size() + 64;
        for (const std::string& choice : text.choices) size += choice.size();
        return static_cast<uint32_t>(std::min<size_t>(size, 1 << 20));
    }

    void give_to(tensorpass::Generator& generator, const TextArguments& text) const {
        if (!samples.empty()) generator.set_source(samples);
        if (text.source) generator.set_source(source);
        if (text.system) generator.say(TP_SPEAKER_SYSTEM, *text.system);
        text.chat || text.system ? generator.say(TP_SPEAKER_USER, text.prompt.value()) : generator.append(tokens);
    }

    std::vector<int32_t> tokens;
    std::vector<int32_t> source;
    std::vector<float> samples;
};

/// Prints what is new in a reply: its text or, with no tokenizer, its numbers.
void stream(const tp_reply& reply, bool has_text, size_t& shown) {
    if (has_text) fmt::print("{}", std::string_view(reply.text, reply.text_bytes).substr(shown));
    for (; !has_text && shown < reply.token_count; ++shown)
        fmt::print("{}{}", shown > 0 ? "," : "", reply.tokens[shown]);
    if (has_text) shown = reply.text_bytes;
    std::fflush(stdout);
}

double rate(size_t count, Clock::duration time) {
    return count == 0 ? 0 : static_cast<double>(count) / std::chrono::duration<double>(time).count();
}

void run_reply(tensorpass::Generator& generator, const Arguments& arguments, const tensorpass::Context& context,
               bool has_text) {
    const auto programs = [&] { return context.info().programs_compiled + context.info().programs_loaded; };
    const uint64_t prepared = programs();
    const size_t prompt = generator.reply().length - generator.reply().token_count;
    const Clock::time_point start = Clock::now();
    Clock::time_point first = start;
    size_t shown = 0;
    // The prompt's time ends with the first token, which a small budget keeps from arriving with many others.
    size_t early = 0;
    for (bool running = true; running;) {
        running = generator.advance(early == 0 ? kFirstBudgetMs : kBudgetMs);
        if (early == 0) first = Clock::now();
        if (early == 0) early = generator.reply().token_count;
        if (!arguments.json) stream(generator.reply(), has_text, shown);
    }
    const tp_reply reply = generator.reply();
    const double prompt_rate = rate(prompt, first - start);
    const double reply_rate =
        early < reply.token_count ? rate(reply.token_count - early, Clock::now() - first) : rate(early, first - start);
    const char* end = reply.state == TP_REPLY_STOPPED      ? "stop"
                      : reply.state == TP_REPLY_MAX_TOKENS ? "tokens"
                                                           : "context";
    if (!arguments.json) {
        fmt::print("\n");
        if (reply.state == TP_REPLY_CONTEXT_FULL) fmt::print(stderr, "note: the context is full; raise --context\n");
        return;
    }
    toolkit::Json json{{"ids", std::vector(reply.tokens, reply.tokens + reply.token_count)},
                       {"text", std::string(reply.text, reply.text_bytes)},
                       {"end", end},
                       {"prompt_tokens", prompt},
                       {"prompt_tokens_per_second", prompt_rate},
                       {"reply_tokens_per_second", reply_rate},
                       {"later_programs", programs() - prepared},
                       {"renderer", context.info().renderer}};
    if (reply.choice >= 0) json["choice"] = reply.choice;
    toolkit::print_json(json);
}

}  // namespace

void generate_command(const Arguments& arguments) {
    const TextArguments& text = arguments.text;
    check_flags(text);
    const toolkit::ModelFile decoder = toolkit::load_decoder(arguments.model, arguments.options.shapes);
    const Tokenizer tokenizer = text.tokenizer.empty() ? toolkit::find_tokenizer(decoder.model, arguments.model)
                                                       : tensorpass::Tokenizer(to_utf8(text.tokenizer));
    const auto encoder = text.encoder.empty() ? std::nullopt : std::optional(toolkit::load_encoder(text.encoder));
    const Prompt prompt(text, tokenizer, encoder);

    const toolkit::Device device(arguments.device);
    const tensorpass::Model model = toolkit::load_in(device.context, decoder);
    const auto encoder_model = encoder ? std::optional(toolkit::load_in(device.context, *encoder)) : std::nullopt;
    struct Setup {
        const toolkit::PlanOptions& plan;
        std::exception_ptr failure;
    } setup{arguments.plan};
    const auto configure = [](void* user, tp_instance instance) {
        Setup& self = *static_cast<Setup*>(user);
        try {
            toolkit::configure(instance, self.plan);
        } catch (...) {
            self.failure = std::current_exception();
        }
    };
    tensorpass::Generator generator(device.context, {.size = sizeof(tp_generator_desc),
                                                     .capacity = prompt.capacity(text),
                                                     .model = model.handle(),
                                                     .encoder = encoder_model ? encoder_model->handle() : tp_model{},
                                                     .tokenizer = tokenizer ? tokenizer->handle() : nullptr,
                                                     .chunk = text.chunk,
                                                     .configure = configure,
                                                     .user = &setup});
    if (setup.failure) std::rethrow_exception(setup.failure);
    prompt.give_to(generator, text);

    const std::vector<const char*> stops = pointers_to(text.stops);
    const std::vector<const char*> choices = pointers_to(text.choices);
    tp_reply_desc reply = text.reply;
    reply.stop_tokens = text.stop_ids.data();
    reply.stop_token_count = text.stop_ids.size();
    reply.stop_strings = stops.data();
    reply.stop_string_count = stops.size();
    reply.choices = choices.data();
    reply.choice_count = choices.size();
    generator.start(reply);
    run_reply(generator, arguments, device.context, tokenizer.has_value());
}

}  // namespace tp::cli
