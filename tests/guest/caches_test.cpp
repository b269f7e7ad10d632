// State that grows or changes in place, and state that is swapped.
#include "tests/support/host.hpp"
#include "tests/support/steady.hpp"

namespace tp::test {
namespace {

constexpr int64_t kRows = 2;
constexpr int64_t kWidth = 8;

Model with_state(const ModelBuilder& m, TensorIndex y, TensorIndex present) {
    Model model = m.finish({y, present});
    model.tensors[y].name = "y";
    model.tensors[present].name = "present";
    model.settings.state_pairs = {{"present", "past", 0}};
    return model;
}

/// Attends from the new tokens to those and all earlier ones. The cache is joined by Concat, or by Attention itself.
Model appender(bool by_attention) {
    ModelBuilder m(23);
    const TensorIndex x = m.input("x", {kRows, 1, -1, kWidth});
    const TensorIndex past = m.input("past", {kRows, 1, -1, kWidth});
    ModelBuilder::Tensors outputs;
    if (by_attention) {
        outputs = m.op("Attention", {x, x, x, m.omitted(), past, m.op("Neg", {past})}, {}, 3);
    } else {
        const TensorIndex present = m.op("Concat", {past, x}, {{"axis", int64_t{2}}});
        outputs = {m.op("Attention", {x, present, present}), present};
    }
    return with_symbols(with_symbols(with_state(m, outputs[0], outputs[1]), 0, {"", "", "new"}), 1, {"", "", "past"});
}

/// Writes one token at a position for each row, in a cache of fixed size.
Model overwriter(int64_t length) {
    ModelBuilder m(24);
    const TensorIndex x = m.input("x", {kRows, 1, 1, kWidth});
    const TensorIndex past = m.input("past", {kRows, 1, length, kWidth});
    const TensorIndex present = m.op("TensorScatter", {past, x, m.input("at", {kRows}, ElementType::Int64)});
    return with_state(m, m.op("Attention", {x, present, present}), present);
}

/// An instance, and the state that it should have.
struct Decoder {
    Decoder(Host& in, Model of, int64_t length)
        : host(in),
          model(std::move(of)),
          instance(host.instantiate(model)),
          past(floats({kRows, 1, length, kWidth}, std::vector<double>(kRows * length * kWidth))) {
        instance.set_shape("past", past.shape);
    }

    std::vector<Array> give(int64_t tokens, const Shape& positions) {
        std::vector<Array> inputs{random_array({kRows, 1, tokens, kWidth}, ++seed), past};
        write(instance, "x", inputs[0]);
        if (!positions.empty()) write(instance, "at", inputs.emplace_back(int64s(positions)));
        return inputs;
    }

    /// Runs and checks one step. Returns whether it planned, compiled or allocated.
    bool step(int64_t tokens, const Shape& positions = {}) {
        std::vector<Array> inputs;
        host.monitor.counts = {};
        const bool cost = costs_anything(host, [&] {
            inputs = give(tokens, positions);
            sliced ? void(finish_in_slices(instance, kTinyBudget)) : void(instance.enqueue());
        });
        copied = host.monitor.counts.copied_bytes;
        const std::vector<Array> expected = evaluate(model, inputs);
        check_close(read(instance, "y"), expected[0]);
        past = expected[1];
        return cost;
    }

    /// Changes the expected state to have `length` tokens, with row r taken from row `rows[r]`.
    void expect(int64_t length, const Shape& rows = {0, 1}) {
        std::vector<double> values;
        for (const int64_t row : rows) {
            for (int64_t i = 0; i < length * kWidth; ++i)
                values.push_back(i < past.shape[2] * kWidth ? past.real(row * past.shape[2] * kWidth + i) : 0);
        }
        past = floats({kRows, 1, length, kWidth}, values);
    }

    void check_state() {
        Floats values(past.count());
        instance.read_state("past", 0, kRows, values);
        CHECK(std::vector<double>(values.begin(), values.end()) == past.reals());
    }

    Host& host;
    Model model;
    tensorpass::Instance instance;
    Array past;
    bool sliced = false;
    uint32_t seed = 0;
    int64_t copied = 0;
};

constexpr int64_t kTokenBytes = kRows * kWidth * sizeof(float);

}  // namespace

TEST_CASE("a cache grows in place, and within its capacity no token costs anything") {
    for (const int variant : {0, 1, 2, 3}) {
        CAPTURE(variant);
        Host host;
        Decoder decoder(host, appender(variant % 2 == 1), 0);
        configure(decoder.instance, 0, variant / 2 == 0 ? TP_KERNELS_SOFTWARE : TP_KERNELS_HARDWARE);
        decoder.sliced = variant == 1 || variant == 2;
        decoder.instance.reserve("new", 8);
        decoder.instance.reserve("past", 64);
        for (const int64_t tokens : {5, 1, 1, 1, 1, 1}) decoder.step(tokens);
        for (const int64_t tokens : {1, 1, 8, 2, 1, 1, 3, 1}) {
            CHECK_FALSE(decoder.step(tokens));
            // A sliced run copies its input and its output.
            CHECK(decoder.copied <= (decoder.sliced ? 2 * tokens * kTokenBytes : 0));
        }
        decoder.check_state();
        check_close(read(decoder.instance, "present"), decoder.past, 0);
    }
}

TEST_CASE("a cache that outgrows its capacity keeps its contents and its programs") {
    Host host;
    Decoder decoder(host, appender(false), 0);
    decoder.step(2);
    const uint64_t compiled = host.context.info().programs_compiled;
    int costly = 0;
    for (int token = 0; token < 120; ++token) costly += decoder.step(1) ? 1 : 0;
    CHECK(costly == 5);
    decoder.instance.reserve("past", 1000);
    CHECK(decoder.step(1));
    decoder.check_state();
    CHECK(host.context.info().programs_compiled == compiled);
}

TEST_CASE("a host can truncate a cache, lengthen it, copy a row, and start again") {
    Host host;
    Decoder decoder(host, appender(false), 0);
    decoder.instance.reserve("past", 32);
    decoder.step(6);
    decoder.step(1);
    host.monitor.counts = {};
    decoder.instance.set_length("past", 4);
    decoder.expect(4);
    CHECK_FALSE(decoder.step(2));
    decoder.instance.copy_state("past", 1, 0);
    decoder.expect(6, {1, 1});
    CHECK(host.monitor.counts.readbacks == 1);
    decoder.step(1);
    decoder.instance.set_length("past", 9);
    decoder.expect(9);
    decoder.step(1);
    decoder.check_state();
    decoder.instance.set_length("past", 0);
    decoder.expect(0);
    decoder.step(3);
    decoder.check_state();
    check_fails(TP_ERROR_SHAPE, "has 2 rows", [&] { decoder.instance.copy_state(nullptr, 0, 2); });
}

TEST_CASE("a fixed cache is written in place, whole or under a budget") {
    for (const bool sliced : {false, true}) {
        CAPTURE(sliced);
        Host host;
        Decoder decoder(host, overwriter(512), 512);
        decoder.sliced = sliced;
        for (int64_t at = 0; at < 6; ++at) decoder.step(1, {at, at});
        for (const int64_t at : {6, 511, 3, 200}) {
            CHECK_FALSE(decoder.step(1, {at, 511 - at}));
            CHECK(decoder.copied <= 4 * kTokenBytes);
        }
        decoder.check_state();
    }
}

TEST_CASE("a run that is dropped halfway leaves a cache as it was") {
    for (const bool grows : {false, true}) {
        CAPTURE(grows);
        Host host;
        Decoder decoder(host, grows ? appender(false) : overwriter(16), grows ? 0 : 16);
        const Shape positions = grows ? Shape{} : Shape{2, 3};
        decoder.step(1, positions);
        decoder.give(1, positions);
        for (int frame = 0; frame < 2; ++frame) decoder.instance.advance(kTinyBudget);
        REQUIRE(decoder.instance.status().running);
        decoder.instance.cancel();
        decoder.check_state();
        decoder.step(1, grows ? Shape{} : Shape{4, 4});
        decoder.check_state();
    }
}

TEST_CASE("a cache whose output is bound to a buffer of the host's still grows") {
    Host host;
    Decoder decoder(host, appender(false), 0);
    decoder.step(3);
    const GLuint buffer = host.buffer(64 * kTokenBytes);
    decoder.instance.bind_buffer("present", buffer);
    for (const int64_t tokens : {1, 2}) decoder.step(tokens);
    check_close(host.read_buffer(buffer, 0, ElementType::Float32, decoder.past.shape), decoder.past, 0);
    decoder.check_state();
}

TEST_CASE("state that is replaced whole is swapped, not copied") {
    Host host;
    tensorpass::Instance instance = host.instantiate(accumulator({4, 2}));
    instance.write("x", Floats(8, 1));
    host.monitor.counts = {};
    for (int run = 0; run < 5; ++run) instance.enqueue();
    CHECK(host.monitor.counts.copied_bytes == 0);
    CHECK(instance.read<float>("next") == Floats(8, 5));
    CHECK(instance.read<float>("y") == Floats(8, -5));
}

}  // namespace tp::test
