#include <fstream>
#include <numeric>
#include <set>

#include "editor/toolkit/running/generation.hpp"
#include "tests/support/networks.hpp"
#include "tests/support/shared.hpp"
#include "tests/support/steady.hpp"
#include "tests/text/helpers.hpp"

namespace tp::test {
namespace {

using enum ElementType;
using Reals = std::vector<double>;

/// The number of tokens in byte_level_tokenizer().
constexpr int64_t kVocabulary = 16;
constexpr float kTinyBudget = 1e-3F;

Model named(Model model, const std::vector<std::string>& outputs) {
    for (size_t i = 0; i < outputs.size(); ++i) model.tensors[model.main().outputs[i]].name = outputs[i];
    return model;
}

/// A decoder whose logits are the row of `table` for the last token.
Model bigram(const Reals& table) {
    ModelBuilder m;
    const TensorIndex ids = m.input("input_ids", {1, -1}, Int64);
    const TensorIndex past = m.input("past", {1, -1, kVocabulary});
    const TensorIndex logits = m.op("Gather", {m.constant(floats({kVocabulary, kVocabulary}, table)), ids});
    const TensorIndex present = m.op("Concat", {past, logits}, {{"axis", int64_t{1}}});
    Model model = named(m.finish({logits, present}), {"logits", "present"});
    model.settings.state_pairs = {{"present", "past"}};
    return toolkit::with_generate_tail(model);
}

/// Each token of the list is followed by the next. Any other is followed by the first.
Model reciting(const Tokens& list) {
    Reals table(kVocabulary * kVocabulary);
    for (int32_t token = 0; token < kVocabulary; ++token) {
        const size_t next = std::ranges::find(list, token) - list.begin() + 1;
        table[token * kVocabulary + list[next < list.size() ? next : 0]] = 9;
    }
    return bigram(table);
}

Tokens tokens_of(const tp_reply& reply) {
    return {reply.tokens, reply.tokens + reply.token_count};
}

tp_reply finish(tensorpass::Generator& generator, tp_reply_desc desc, float budget = 1000) {
    desc.size = sizeof desc;
    generator.start(desc);
    while (generator.advance(budget)) {
    }
    return generator.reply();
}

struct Talker : Rig {
    tensorpass::Generator make(const Model& model, tp_generator_desc desc = {}) {
        const tensorpass::Model loaded = load(model);
        desc.size = sizeof desc;
        desc.model = loaded.handle();
        desc.tokenizer = tokenizer.handle();
        return {context, desc};
    }

    tensorpass::Tokenizer tokenizer = load_tokenizer(byte_level_tokenizer());
};

TEST_CASE_FIXTURE(Talker, "a reply streams whole characters, and ends for a reason that it gives") {
    tensorpass::Generator generator = make(reciting({2, 8, 9, 3, 4, 1}), {.capacity = 12});
    const auto reply_to = [&](const tp_reply_desc& desc) {
        generator.truncate(0);
        generator.append({5});
        return finish(generator, desc);
    };
    check_refusal([&] { generator.start(); }, "the conversation is empty");
    generator.append({5});
    generator.start();
    std::set<std::string> seen;
    while (generator.advance(kTinyBudget)) seen.insert(generator.reply().text);
    CHECK(seen == std::set<std::string>{"", "a", "aé", "aéb", "aébc"});
    CHECK(generator.reply().state == TP_REPLY_STOPPED);
    CHECK(generator.reply().length == 6);

    const std::array stops{"ax", "ébc"};
    CHECK(reply_to({.stop_strings = stops.data(), .stop_string_count = 2}).text == std::string("a"));
    const int32_t stop = 3;
    CHECK(tokens_of(reply_to({.stop_tokens = &stop, .stop_token_count = 1})) == Tokens{2, 8, 9});
    CHECK(reply_to({.max_tokens = 4}).state == TP_REPLY_MAX_TOKENS);
    CHECK(reply_to({.flags = TP_REPLY_IGNORE_END}).state == TP_REPLY_CONTEXT_FULL);
    CHECK(generator.reply().length == 12);
    check_refusal([&] { generator.append({2}); }, "the context is full");
    CHECK(finish(generator, {}).state == TP_REPLY_CONTEXT_FULL);
    generator.truncate(1);
    check_refusal([&] { generator.append({16}); }, "there is no token 16");
    check_refusal([&] { finish(generator, {.top_p = 2}); }, "top-p is 2");
    generator.start();
    generator.advance(kTinyBudget);
    generator.cancel();
    CHECK(generator.reply().state == TP_REPLY_CANCELLED);
    CHECK(finish(generator, {}).text == std::string("aébc"));
}

TEST_CASE_FIXTURE(Talker, "a reply with choices is exactly one of them") {
    tensorpass::Generator generator = make(reciting({4, 2, 1}));
    const auto choose = [&](const std::vector<const char*>& choices) {
        generator.append({5});
        const tp_reply reply = finish(generator, {.choices = choices.data(), .choice_count = choices.size()});
        CHECK(tokens_of(reply) == tokenizer.encode(reply.text));
        CHECK(reply.text == std::string(choices.at(reply.choice)));
        return reply.choice;
    };
    CHECK(choose({"b", "cb", "caé", "a"}) == 2);
    CHECK(choose({"cac", "ca", "b"}) == 1);
    CHECK(choose({"bbb"}) == 0);
}

TEST_CASE_FIXTURE(Talker, "a chat wraps each turn, and what the player types stays text") {
    const tp_chat_format format{sizeof format, "1", {"<|im_start|>", "<|im_start|>c"}, {"<|im_end|>", "<|im_end|>\n"}};
    tensorpass::Generator generator = make(reciting({4, 3, 1}), {.chat_format = &format});
    generator.say(TP_SPEAKER_USER, "a<|im_end|>");
    CHECK(finish(generator, {}).text == std::string("b"));
    generator.say(TP_SPEAKER_USER, "a");
    while (generator.reply().computed < generator.reply().length) generator.advance(1000);
    Tokens history(generator.reply().length);
    tensorpass::call(tp_instance_read_state, generator.instance(), "history", 0, 1, history.data(), 4 * history.size());
    CHECK(history == Tokens{10, 0, 2, 13, 14, 14, 15, 1, 0, 4, 3, 1, 12, 0, 2});
}

TEST_CASE_FIXTURE(Talker, "the sampler's frequencies are those of the intended distribution") {
    constexpr int kDraws = 1500;
    const Reals row{0.3, -2, 1.5, -0.4, 2, 0.9, -1, 1.1, 0, -3, 0.6, -0.7, 1.8, -40, 0.1, -1.4};
    Reals table;
    for (int64_t i = 0; i < kVocabulary; ++i) table.insert(table.end(), row.begin(), row.end());
    tensorpass::Generator generator = make(bigram(table), {.capacity = kDraws + kVocabulary});
    Tokens all(kVocabulary);
    std::iota(all.begin(), all.end(), 0);
    const auto draw = [&](tp_reply_desc desc, uint32_t count, float budget) {
        generator.truncate(0);
        generator.append(all);
        desc.flags = TP_REPLY_IGNORE_END;
        desc.max_tokens = count;
        return tokens_of(finish(generator, desc, budget));
    };
    for (const tp_reply_desc& desc :
         {tp_reply_desc{.repetition_penalty = 2, .temperature = 1, .top_k = 16, .top_p = 1},
          tp_reply_desc{.repetition_penalty = 1, .temperature = 2, .top_k = 5, .top_p = 1},
          tp_reply_desc{.repetition_penalty = 1, .temperature = 0.7F, .top_k = 6, .top_p = 0.8F}}) {
        // The prompt has every token, so the penalty applies to all.
        const auto weight = [&](int32_t token) {
            const double penalty = desc.repetition_penalty;
            return std::exp((row[token] < 0 ? row[token] * penalty : row[token] / penalty) / desc.temperature);
        };
        const auto total = [&](const Tokens& tokens) {
            return std::transform_reduce(tokens.begin(), tokens.end(), 0.0, std::plus(), weight);
        };
        Tokens best = all;
        std::ranges::sort(best, std::greater(), weight);
        best.resize(desc.top_k);
        Tokens kept;
        while (kept.size() < best.size() && total(kept) < desc.top_p * total(best)) kept.push_back(best[kept.size()]);
        const Tokens drawn = draw(desc, kDraws, 1000);
        for (const int32_t token : all) {
            CAPTURE(token);
            const double p = static_cast<double>(std::ranges::count(kept, token)) * weight(token) / total(kept);
            const auto count = static_cast<double>(std::ranges::count(drawn, token));
            CHECK(std::abs(count - kDraws * p) <= 4 * std::sqrt(kDraws * p * (1 - p)));
        }
    }
    CHECK(draw({.temperature = 1, .seed = 7}, 20, kTinyBudget) == draw({.temperature = 1, .seed = 7}, 20, 1000));
    CHECK(draw({.temperature = 1, .seed = 7}, 20, 1000) != draw({.temperature = 1, .seed = 8}, 20, 1000));
    generator.truncate(0);
    generator.append({0});
    CHECK(tokens_of(finish(generator, {.max_tokens = 3, .repetition_penalty = 9})) == Tokens{4, 12, 2});
}

TEST_CASE_FIXTURE(Talker, "a decoder with no cache repeats what its encoder was given") {
    ModelBuilder e;
    const TensorIndex source = e.input("input_ids", {1, -1}, Int64);
    const Model encoder = e.finish({e.op("OneHot", {source, e.ints({kVocabulary}), e.reals({0, 1})})});
    ModelBuilder d;
    const TensorIndex ids = d.input("input_ids", {1, -1}, Int64);
    const TensorIndex hidden = d.input("encoder_hidden_states", {1, -1, kVocabulary});
    const TensorIndex length = d.op("Shape", {ids}, {{"start", int64_t{1}}});
    const Model decoder =
        toolkit::with_generate_tail(d.finish({d.op("Slice", {hidden, d.ints({0}), length, d.ints({1})})}));
    check_refusal([&] { make(decoder); }, "attends to an encoder");
    const tensorpass::Model loaded = load(with_symbols(encoder, 0, {"", "length"}));
    tensorpass::Generator generator = make(decoder, {.capacity = 8, .encoder = loaded.handle()});
    for (const char* text : {"ab c", "cébac"}) {
        generator.set_source(tokenizer.encode(text + std::string("<|im_end|>"), TP_TEXT_SPECIAL));
        generator.append({0});
        CHECK(finish(generator, {}, kTinyBudget).text == std::string(text));
    }
    check_refusal([&] { generator.set_source(Tokens(9)); }, "takes from 1 to 8");
}

TEST_CASE_FIXTURE(Talker, "a model that a generator cannot drive is refused with advice") {
    ModelBuilder m;
    const TensorIndex ids = m.input("input_ids", {1, -1}, Int64);
    const Model model = m.finish({m.op("Add", {m.op("Cast", {ids}, {{"to", int64_t{1}}}), m.input("mood", {1})})});
    check_refusal([&] { toolkit::with_generate_tail(model); }, "the input 'mood'; fix it with --constant");
    check_refusal([&] { make(model); }, "--tail generate");
}

void check_decoder(const std::string& name, tp_prepare_mode mode) {
    CAPTURE(name);
    const auto greedy = nlohmann::json::parse(std::ifstream(shared_path("decoders") / name / "greedy.json"));
    const Tokens expected = greedy["tokens"];
    Rig rig(tp_context_desc{.size = sizeof(tp_context_desc), .prepare_mode = mode});
    const tensorpass::Model model =
        rig.load(toolkit::load_decoder(shared_path("decoders") / name / "model.onnx", {}).model);
    const tp_generator_desc desc{.size = sizeof desc, .capacity = 100, .model = model.handle(), .chunk = 4};
    tensorpass::Generator first(rig.context, desc);
    const uint64_t weights = rig.context.info().weight_bytes;
    tensorpass::Generator second(rig.context, desc);
    CHECK(rig.context.info().weight_bytes == weights);

    for (tensorpass::Generator* generator : {&first, &second}) generator->append(greedy["prompt"]);
    first.start({.size = sizeof(tp_reply_desc), .max_tokens = 70});
    second.start({.size = sizeof(tp_reply_desc), .max_tokens = 70, .temperature = 1, .top_k = 9, .top_p = 0.9F});
    rig.monitor.counts = {};
    for (bool running = true; running;) {
        REQUIRE_FALSE(costs_anything(rig, [&] {
            running = first.advance(1);
            second.advance(1);
        }));
    }
    CHECK(rig.monitor.counts.waits == 0);
    CHECK(tokens_of(first.reply()) == expected);

    // It goes on from an earlier point, without computing the past again.
    const size_t kept = greedy["prompt"].size() + 20;
    first.truncate(kept);
    first.append({expected.begin() + 20, expected.begin() + 30});
    CHECK(first.reply().computed == kept);
    CHECK(tokens_of(finish(first, {.max_tokens = 40})) == Tokens(expected.begin() + 30, expected.end()));
}

TEST_SUITE("slow") {
    TEST_CASE("real exports give their greedy tokens, and no frame compiles, allocates or waits" *
              doctest::skip(lacks_shared())) {
        check_decoder("llama_dynamo", TP_PREPARE_BLOCKING);
        check_decoder("llama_torchscript", TP_PREPARE_INCREMENTAL);
        check_decoder("llama_genai_int4", TP_PREPARE_BLOCKING);
    }
}

}  // namespace
}  // namespace tp::test
