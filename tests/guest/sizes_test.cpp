// Sizes and values that change from run to run, and what that costs.
#include <nlohmann/json.hpp>

#include "tests/guest/preparing_host.hpp"
#include "tests/support/steady.hpp"

namespace tp::test {
namespace {

using enum ElementType;

/// Runs the model and checks its results. Returns whether the run planned, compiled or allocated.
bool checked_run(Host& host, tensorpass::Instance& instance, const Model& model, const std::vector<Array>& inputs) {
    const bool cost = costs_anything(host, [&] {
        write_inputs(instance, model, inputs);
        REQUIRE(instance.enqueue());
    });
    check_close(read_outputs(instance, model), evaluate(model, inputs));
    return cost;
}

nlohmann::json plan_of(tensorpass::Instance& instance) {
    return nlohmann::json::parse(plan_report(instance, TP_REPORT_JSON));
}

/// Picks the rows whose first element is positive, and puts them through a layer.
Model detector(int64_t rows) {
    return x_to_y({rows, 16}, [](ModelBuilder& m, TensorIndex x) {
        const TensorIndex scores =
            m.op("Gather", {x, m.constant(Array::from_integers(Int64, {}, {0}))}, {{"axis", int64_t{1}}});
        const TensorIndex found =
            m.op("Squeeze", {m.op("NonZero", {m.op("Greater", {scores, m.scalar(0)})}), m.ints({0})});
        return m.op("Softmax", {m.op("MatMul", {m.op("Gather", {x, found}), m.random({16, 24})})});
    });
}

}  // namespace

TEST_CASE("within a reserved capacity, no size plans, compiles or allocates") {
    const Model model = with_symbols(image_network({1, 3, -1, -1}), 0, {"", "", "height", "width"});
    for (const tp_prepare_mode mode : kAllModes) {
        CAPTURE(mode);
        PreparingHost host(mode);
        tensorpass::Instance instance = host.instantiate(model);
        configure(instance, 0, mode == TP_PREPARE_INCREMENTAL ? TP_KERNELS_HARDWARE : TP_KERNELS_SOFTWARE);
        instance.reserve("height", 12);
        instance.reserve("width", 20);
        instance.set_shape("x", {1, 3, 2, 2});
        instance.prepare();
        checked_run(host, instance, model, {random_array({1, 3, 2, 2})});
        std::mt19937 random(mode);
        for (uint32_t run = 0; run < 40; ++run) {
            const Shape shape{1, 3, static_cast<int64_t>(1 + random() % 12), static_cast<int64_t>(1 + random() % 20)};
            INFO(to_string(shape));
            CHECK_FALSE(checked_run(host, instance, model, {random_array(shape, run)}));
        }
        CHECK(plan_of(instance)["capacities"] == nlohmann::json{{"height", 12}, {"width", 20}});
    }
}

TEST_CASE("with no reservation, growth is geometric and compiles nothing, and shorter lengths cost nothing") {
    Host host;
    const Model model = perceptron(-1, 132);
    tensorpass::Instance instance = host.instantiate(model);
    checked_run(host, instance, model, {random_array({16, 16})});
    const uint64_t compiled = host.context.info().programs_compiled;
    int costly = 0;
    for (int64_t rows = 17; rows <= 256; ++rows)
        costly += checked_run(host, instance, model, {random_array({rows, 16})}) ? 1 : 0;
    CHECK(costly == 4);
    for (const int64_t rows : {100, 1, 0, 256})
        CHECK_FALSE(checked_run(host, instance, model, {random_array({rows, 16})}));
    CHECK(host.context.info().programs_compiled == compiled);
}

TEST_CASE("a reservation in the asset holds for every instance") {
    Host host;
    Model model = with_symbols(perceptron(-1), 0, {"agents"});
    model.settings.reservations = {{"agents", 300}};
    tensorpass::Instance instance = host.instantiate(model);
    checked_run(host, instance, model, {random_array({1, 16})});
    CHECK_FALSE(checked_run(host, instance, model, {random_array({300, 16})}));
    CHECK(checked_run(host, instance, model, {random_array({301, 16})}));
}

TEST_CASE("a length is set once for all the inputs that share its symbol") {
    ModelBuilder m;
    const TensorIndex a = m.input("a", {-1, 2});
    const Model sum = m.finish({m.op("Add", {a, m.input("b", {-1, 1})})});
    const Model model = with_symbols(with_symbols(sum, 0, {"n"}), 1, {"n"});
    Host host;
    tensorpass::Instance instance = host.instantiate(model);
    instance.set_length("n", 2);
    instance.write("a", Floats{1, 2, 3, 4});
    instance.write("b", Floats{10, 20});
    instance.enqueue();
    CHECK(read_outputs(instance, model)[0].reals() == std::vector<double>{11, 12, 23, 24});

    check_fails(TP_ERROR_UNKNOWN_NAME, "no input has a dimension named 'm'", [&] { instance.set_length("m", 1); });
    check_fails(TP_ERROR_UNKNOWN_NAME, "no input has a dimension named 'm'", [&] { instance.reserve("m", 1); });
    check_fails(TP_ERROR_SHAPE, "must not be negative", [&] { instance.set_length("n", -1); });
    check_fails(TP_ERROR_SHAPE, "must be from 0", [&] { instance.reserve("n", -1); });
    CHECK_THROWS_AS(instance.set_length("n", INT64_MAX), tensorpass::Error);
    CHECK(instance.tensor("a").dims[0] == 2);
}

TEST_CASE("a position that the host writes is data") {
    ModelBuilder m;
    const TensorIndex x = m.input("x", {64, 4});
    const TensorIndex start = m.input("start", {1}, Int64);
    const TensorIndex window = m.op("Slice", {x, start, m.op("Add", {start, m.ints({8})})});
    const Model model = m.finish({m.op("MatMul", {window, m.random({4, 4})})});
    Host host;
    tensorpass::Instance instance = host.instantiate(model);
    checked_run(host, instance, model, {random_array({64, 4}), int64s({3})});
    for (const int64_t first : {0, 1, 17, 55, 56}) {
        CAPTURE(first);
        CHECK_FALSE(checked_run(host, instance, model, {random_array({64, 4}), int64s({first})}));
    }
    // A window that is cut short, and one that counts from the end, are other branches.
    for (const int64_t first : {60, 63, -20})
        checked_run(host, instance, model, {random_array({64, 4}), int64s({first})});
}

TEST_CASE("a number of detections stays on the GPU, and costs nothing when it changes") {
    for (const auto& [kernels, rows] : {std::pair(TP_KERNELS_SOFTWARE, 50), {TP_KERNELS_HARDWARE, 40000}}) {
        CAPTURE(rows);
        Host host;
        const Model model = detector(rows);
        tensorpass::Instance instance = host.instantiate(model);
        configure(instance, 0, kernels);
        checked_run(host, instance, model, {random_array({rows, 16})});
        CHECK_FALSE(plan_of(instance).contains("continues"));
        CHECK_FALSE(checked_run(host, instance, model, {random_array({rows, 16}, 2)}));
        for (const double all : {-1.0, 1.0})
            CHECK_FALSE(
                checked_run(host, instance, model, {floats({rows, 16}, std::vector<double>(rows * size_t{16}, all))}));
        if (kernels == TP_KERNELS_HARDWARE) CHECK(host.monitor.counts.indirect_dispatches > 0);
    }
}

TEST_CASE("trimming frees the room that a long run left, but not what is reserved") {
    Host host;
    const Model model = with_symbols(perceptron(-1, 132), 0, {"agents"});
    tensorpass::Instance instance = host.instantiate(model);
    checked_run(host, instance, model, {random_array({4000, 16})});
    checked_run(host, instance, model, {random_array({8, 16})});
    const int64_t before = host.buffer_bytes();
    host.context.trim();
    CHECK(checked_run(host, instance, model, {random_array({8, 16})}));
    CHECK(host.buffer_bytes() < before / 20);

    instance.reserve("agents", 4000);
    checked_run(host, instance, model, {random_array({8, 16})});
    host.context.trim();
    checked_run(host, instance, model, {random_array({8, 16})});
    CHECK_FALSE(checked_run(host, instance, model, {random_array({4000, 16})}));
}

TEST_CASE("the status counts the programs that are ready") {
    PreparingHost host(TP_PREPARE_INCREMENTAL);
    tensorpass::Instance instance = host.instantiate(image_network({1, 3, 8, 8}));
    CHECK(instance.status().programs_needed == 0);
    std::set<uint32_t> counts;
    host.settle(instance, [&] { counts.insert(instance.status().programs_ready); });
    const tp_instance_status status = instance.status();
    CHECK(status.programs_needed == plan_of(instance)["programs"]);
    CHECK(status.programs_ready == status.programs_needed);
    CHECK(counts.size() >= status.programs_needed);
}

}  // namespace tp::test
