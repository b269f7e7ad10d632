// Tests loops whose body is planned once, and whose passes the GPU repeats within one segment.
#include <nlohmann/json.hpp>

#include "tests/ops/control_models.hpp"
#include "tests/ops/single_operator.hpp"
#include "tests/support/rig.hpp"

namespace tp::test {
namespace {

using enum ElementType;

nlohmann::json plan_of(tensorpass::Instance& instance) {
    return nlohmann::json::parse(plan_report(instance, TP_REPORT_JSON));
}

int64_t most_iterations(const nlohmann::json& plan) {
    int64_t most = 0;
    for (const nlohmann::json& pass : plan["passes"]) most = std::max<int64_t>(most, pass["iterations"]);
    return most;
}

/// Runs the inputs for each length, the longest first, whole and in slices. One small plan must serve them all.
void check_rolled(const Model& model, const Shape& lengths,
                  const std::function<std::vector<Array>(int64_t)>& inputs_for) {
    for (const tp_kernel_set kernels : {TP_KERNELS_SOFTWARE, TP_KERNELS_HARDWARE}) {
        Rig rig(kernels == TP_KERNELS_HARDWARE ? TP_CONTEXT_MINIMAL_DEVICE : 0);
        tensorpass::Instance instance = rig.instantiate(model);
        configure(instance, 0, kernels);
        for (const int64_t length : lengths) {
            CAPTURE(length);
            const std::vector<Array> inputs = inputs_for(length);
            rig.monitor.counts = {};
            const std::vector<Array> whole = run(instance, model, inputs);
            check_close(whole, evaluate(model, inputs));
            if (length != lengths[0]) CHECK(rig.monitor.counts.compiles() == 0);
            const nlohmann::json plan = plan_of(instance);
            CHECK_FALSE(plan.contains("continues"));
            CHECK(plan["passes"].size() < 30);
            CHECK(most_iterations(plan) == length);
            do {
                instance.advance(0);
                REQUIRE(instance.status().progress < 1);
            } while (instance.status().running);
            const std::vector<Array> sliced = read_outputs(instance, model);
            for (size_t i = 0; i < whole.size(); ++i) CHECK(identical(sliced[i], whole[i]));
        }
    }
}

}  // namespace

TEST_CASE("a Loop whose trip count the host writes is rolled") {
    // The two states change places in each iteration, and the iteration's number is stacked in a small type.
    const std::string body = input("i") + input("go") + input("a") + input("b") + node("Add", {"a", "b"}, "sum") +
                             node("Tanh", {"sum"}, "c") +
                             node("Cast", {"i"}, "byte", "attribute { name: 'to' type: INT i: 2 }") + output("go") +
                             output("c") + output("a") + output("byte") + output("b");
    const Model model = read_text(
        kX + kTrips + node("Neg", {"x"}, "minus") + node("Exp", {"minus"}, "other") +
        node("Loop", {"n", "", "x", "other"}, "p", "output: ['q', 'bytes', 'all'] " + subgraph("body", body)) +
        output("p") + output("q") + output("bytes") + output("all"));
    check_rolled(model, {200, 7, 1, 2}, [](int64_t trips) {
        return std::vector{row({0.5, -2}), scalar(Int64, trips)};
    });

    const Rig rig;
    tensorpass::Instance instance = rig.instantiate(model);
    for (const int64_t trips : {3, 0, 300}) {
        const std::vector inputs{row({0.5, -2}), scalar(Int64, trips)};
        check_close(run(instance, model, inputs), evaluate(model, inputs));
    }
}

TEST_CASE("a Scan over a free axis is rolled") {
    const std::string body = input("state") + input("row") + node("Add", {"state", "row"}, "sum") +
                             node("MatMul", {"sum", "w"}, "mixed") + node("Softmax", {"mixed"}, "next") +
                             output("next") + output("mixed");
    const Model model =
        read_text(value("input", "first", "2 5") + value("input", "rows", "steps 2 5") + value("input", "w", "5 5") +
                  node("Scan", {"first", "rows"}, "last",
                       "output: 'all' attribute { name: 'num_scan_inputs' type: INT i: 1 } " + subgraph("body", body)) +
                  output("last") + output("all"));
    check_rolled(model, {50, 3, 1}, [](int64_t steps) {
        return std::vector{random_array({2, 5}), random_array({steps, 2, 5}, 2), random_array({5, 5}, 3)};
    });
}

TEST_CASE("a recurrent cell that is too wide for one workgroup is rolled") {
    constexpr int64_t kHidden = 260;
    ModelBuilder m;
    const TensorIndex recurrent = m.op("Mul", {m.random({1, 4 * kHidden, kHidden}), m.scalar(0.05)});
    const Model model = m.finish(m.op("LSTM", {m.input("x", {-1, 1, 3}), m.random({1, 4 * kHidden, 3}), recurrent},
                                      {{"hidden_size", kHidden}}, 3));
    check_rolled(model, {6, 2}, [](int64_t steps) { return std::vector{random_array({steps, 1, 3})}; });
}

TEST_CASE("a loop is unrolled if its body needs the iteration's number as a size, or is random") {
    const std::string axes = "initializer { name: 'axes' data_type: 7 dims: 1 int64_data: 0 } ";
    const std::string sized = axes + node("Unsqueeze", {"i", "axes"}, "size") +
                              node("ConstantOfShape", {"size"}, "zeros") + node("Size", {"zeros"}, "count") +
                              node("Cast", {"count"}, "noise", "attribute { name: 'to' type: INT i: 1 }");
    const Rig rig;
    for (const std::string& body : {sized, node("RandomUniformLike", {"value"}, "noise")}) {
        const Model model = read_text(
            kX + kTrips + loop({"n", "", "x"}, "y", body + node("Add", {"value", "noise"}, "next")) + output("y"));
        tensorpass::Instance instance = rig.instantiate(model);
        const Values result = run(instance, model, {row({0, 0}), scalar(Int64, 40)})[0].reals();
        CHECK(most_iterations(plan_of(instance)) == 1);
        CHECK(result[0] == doctest::Approx(body == sized ? 780 : 20).epsilon(body == sized ? 1e-6 : 0.25));
    }
}

}  // namespace tp::test
