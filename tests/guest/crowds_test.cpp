// Tests state, partial batches, readback, and what instances share.
#include "tests/support/host.hpp"

namespace tp::test {
namespace {

struct Crowd : Host {
    Crowd() { instance.write("x", Floats{1, 2, 3, 4, 5, 6}); }

    Floats state() {
        Floats values(6);
        instance.read_state("sum", 0, 3, values);
        return values;
    }

    tensorpass::Instance instance = instantiate(accumulator({3, 2}));
};

}  // namespace

TEST_CASE_FIXTURE(Crowd, "state starts as zeros, and follows each of several runs in a frame") {
    CHECK(state() == Floats(6, 0));
    for (int run = 0; run < 3; ++run) instance.enqueue();
    CHECK(state() == Floats{3, 6, 9, 12, 15, 18});
    CHECK(instance.read<float>("next") == state());
    CHECK(instance.read<float>("y") == Floats{-3, -6, -9, -12, -15, -18});
    CHECK(instance.status().runs == 3);
}

TEST_CASE_FIXTURE(Crowd, "state is reset, written and read by row") {
    instance.enqueue();
    instance.reset_state("sum", 0, 1);
    instance.write_state("sum", 2, 1, Floats{50, 60});
    instance.enqueue();
    CHECK(state() == Floats{1, 2, 6, 8, 55, 66});
    Floats middle(2);
    instance.read_state("sum", 1, 1, middle);
    CHECK(middle == Floats{6, 8});
    instance.reset_state(nullptr, 1, 2);
    CHECK(state() == Floats{1, 2, 0, 0, 0, 0});
}

TEST_CASE_FIXTURE(Host, "rows may lie along an inner axis") {
    tensorpass::Instance instance = instantiate(accumulator({2, 3, 1}));
    instance.set_rows(3);
    instance.write("x", Floats{1, 2, 3});
    instance.write_state("sum", 1, 2, Floats{10, 20, 30, 40});
    instance.enqueue();
    instance.reset_state("sum", 1, 1);
    instance.set_rows(1);
    instance.enqueue();
    Floats all(6);
    instance.read_state("sum", 0, 3, all);
    CHECK(all == Floats{2, 0, 23, 2, 0, 43});
}

TEST_CASE_FIXTURE(Crowd, "a paused run changes state only at its end, and keeps rows changed meanwhile") {
    instance.enqueue();
    instance.advance(kTinyBudget);
    REQUIRE(instance.status().running == 1);
    instance.cancel();
    CHECK(state() == Floats{1, 2, 3, 4, 5, 6});

    instance.advance(kTinyBudget);
    instance.reset_state("sum", 0, 1);
    instance.write_state("sum", 2, 1, Floats{50, 60});
    CHECK(state() == Floats{0, 0, 3, 4, 50, 60});
    finish_in_slices(instance, kTinyBudget);
    CHECK(state() == Floats{0, 0, 6, 8, 50, 60});
    finish_in_slices(instance, kTinyBudget);
    CHECK(state() == Floats{1, 2, 9, 12, 55, 66});
}

TEST_CASE_FIXTURE(Crowd, "rows past the count keep their state") {
    for (const uint32_t rows : {TP_ALL_ROWS, 2U, 0U, 1U}) {
        instance.set_rows(rows);
        instance.enqueue();
    }
    CHECK(state() == Floats{3, 6, 6, 8, 5, 6});
    instance.set_rows(2);
    finish_in_slices(instance, kTinyBudget);
    CHECK(state() == Floats{4, 8, 9, 12, 5, 6});
}

TEST_CASE_FIXTURE(Host, "fewer rows take less work and no new plan") {
    constexpr int64_t kCapacity = 4096;
    const Model model = perceptron(kCapacity);
    const Array input = random_array({kCapacity, 16});
    const Array expected = evaluate(model, {input})[0];
    tensorpass::Instance instance = instantiate(model);
    instance.set_rows(kCapacity);
    instance.prepare();
    monitor.dispatch_ns = [](GLuint, uint64_t workgroups) { return workgroups; };
    monitor.counts = {};
    std::vector<uint64_t> work;
    for (const int64_t rows : {int64_t{1}, int64_t{63}, int64_t{257}, kCapacity - 1}) {
        CAPTURE(rows);
        instance.set_rows(rows);
        CHECK(instance.status().outdated == 0);
        monitor.clock_ns = 0;
        const auto head = [&](const Array& all) { return Array{all.type, {rows, 4}, all.bytes.slice(0, rows * 16)}; };
        check_close(head(run(instance, model, {input})[0]), head(expected));
        work.push_back(monitor.clock_ns);
    }
    CHECK(8 * work[2] < work[3]);
    CHECK(monitor.counts.compiles() == 0);
}

TEST_CASE_FIXTURE(Host, "a model that mixes its rows is still right for the first few") {
    const Model model = x_to_y({512, 4}, [](ModelBuilder& m, TensorIndex x) {
        const TensorIndex mixed = m.op("MatMul", {x, m.random({4, 4})});
        return m.op("Sub", {mixed, m.op("ReduceMean", {mixed, m.ints({0})})});
    });
    const Array input = random_array({512, 4});
    tensorpass::Instance instance = instantiate(model);
    instance.set_rows(2);
    const auto head = [](const Array& all) { return Array{all.type, {2, 4}, all.bytes.slice(0, 32)}; };
    check_close(head(run(instance, model, {input})[0]), head(evaluate(model, {input})[0]));
}

TEST_CASE_FIXTURE(Crowd, "readbacks arrive in order through a ring of four, without a wait") {
    instance.prepare();
    monitor.lagging = true;
    monitor.counts = {};
    Floats values(6);
    for (int run = 1; run <= 5; ++run) {
        instance.enqueue();
        CHECK(instance.request_readback("y") == (run <= 4));
        CHECK_FALSE(instance.poll_readback("y", values));
    }
    CHECK(instance.request_readback("sum"));
    monitor.lagging = false;
    for (uint64_t expected = 1; expected <= 4; ++expected) {
        tp_result result = TP_INIT(tp_result);
        while (!instance.poll_readback("y", values, &result)) continue;
        CHECK(result.run == expected);
        CHECK(values[5] == -6.0F * expected);
    }
    while (!instance.poll_readback("sum", values)) continue;
    CHECK(values == Floats{5, 10, 15, 20, 25, 30});
    CHECK(monitor.counts.waits == 0);
    CHECK(tp_instance_poll_readback(instance.handle(), "y", TP_FLOAT32, values.data(), 24, nullptr, nullptr) ==
          TP_NOT_READY);
}

TEST_CASE_FIXTURE(Host, "each of several runs in a frame sees the input written before it") {
    tensorpass::Instance instance = instantiate(scaler({1}, 2));
    const GLuint results = buffer(4 * 256);
    for (int i = 0; i < 4; ++i) {
        instance.write("x", Floats{static_cast<float>(i)});
        instance.bind_buffer("y", results, i * 256);
        instance.enqueue();
    }
    for (int i = 0; i < 4; ++i) CHECK(read_buffer(results, i * 256, ElementType::Float32, {1}).real(0) == 2 * i);
}

TEST_CASE_FIXTURE(Host, "one model's output buffer is another's input, whole or sliced") {
    const Model policy = perceptron(8);
    tensorpass::Instance first = instantiate(scaler({8, 16}, 3));
    tensorpass::Instance second = instantiate(policy);
    second.bind_buffer("x", first.buffer("y"));
    for (uint32_t frame = 0; frame < 4; ++frame) {
        const Array input = random_array({8, 16}, frame);
        write(first, "x", input);
        monitor.counts = {};
        finish_in_slices(first, frame % 2 == 0 ? kTinyBudget : 1000);
        frame < 2 ? second.enqueue() : finish_in_slices(second, kTinyBudget);
        CHECK(monitor.counts.readbacks == 0);
        check_close(read(second, "y"), evaluate(policy, evaluate(scaler({8, 16}, 3), {input}))[0]);
    }
}

TEST_CASE_FIXTURE(Host, "eight instances hold one copy of the weights and of the transients") {
    const Model model = perceptron(16, 8192);
    const tensorpass::Model loaded = load(model);
    std::vector<tensorpass::Instance> instances;
    const auto add_instance = [&] {
        const std::vector<Array> inputs{random_array({16, 16}, instances.size())};
        check_close(run(instances.emplace_back(loaded), model, inputs), evaluate(model, inputs));
    };
    add_instance();
    const tp_context_info one = context.info();
    const int64_t allocated = buffer_bytes();
    CHECK(one.weight_bytes >= model.blob.size());
    CHECK(one.weight_bytes < model.blob.size() * 11 / 10);
    CHECK(one.transient_bytes >= 16 * 8192 * sizeof(float));
    CHECK(one.weight_bytes + one.transient_bytes + one.other_bytes == doctest::Approx(allocated).epsilon(0.01));

    while (instances.size() < 8) add_instance();
    CHECK(context.info().weight_bytes == one.weight_bytes);
    CHECK(context.info().transient_bytes == one.transient_bytes);
    CHECK(context.info().programs_compiled == one.programs_compiled);
    CHECK(buffer_bytes() < allocated + static_cast<int64_t>(one.weight_bytes) / 10);

    instances.clear();
    CHECK(context.info().weight_bytes + context.info().transient_bytes + context.info().other_bytes == 0);
}

}  // namespace tp::test
