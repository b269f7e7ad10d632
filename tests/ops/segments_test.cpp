// Tests runs whose branches, iterations and shapes the GPU decides.
#include "tests/ops/control_models.hpp"
#include "tests/ops/single_operator.hpp"
#include "tests/support/rig.hpp"

namespace tp::test {
namespace {

using enum ElementType;

/// Returns a loop that doubles x until its largest element reaches `limit`, and also stacks each iteration's value.
Model doubler() {
    const std::string body = node("Add", {"value", "value"}, "next") + node("ReduceMax", {"next"}, "most") +
                             node("Less", {"most", "limit"}, "more");
    const std::string graph =
        input("i") + input("go") + input("value") + body + output("more") + output("next") + output("next");
    return read_text(kX + value("input", "limit", "1") + node("ReduceMax", {"x"}, "first") +
                     node("Less", {"first", "limit"}, "start") +
                     node("Loop", {"", "start", "x"}, "last", "output: 'all' " + subgraph("body", graph)) +
                     node("Neg", {"last"}, "y") + output("y") + output("all"));
}

int finish_slowly(tensorpass::Instance& instance) {
    int frames = 0;
    do {
        instance.advance(0);
        REQUIRE(++frames < 100000);
    } while (instance.status().running);
    return frames;
}

TEST_CASE("an If whose branches differ in shape follows the data") {
    Rig rig;
    const Model model = read_text(kX + node("ReduceSum", {"x"}, "sum") + node("ReduceMax", {"x"}, "most") +
                                  node("Less", {"sum", "most"}, "condition") + branch(kOtherShape));
    tensorpass::Instance instance = rig.instantiate(model);
    for (int round = 0; round < 2; ++round) {
        rig.monitor.counts = {};
        CHECK(run(instance, model, {row({-1, 2})})[0].reals() == Values{1, -2});
        CHECK(run(instance, model, {row({1, 2})})[0].reals() == Values{2});
    }
    CHECK(rig.monitor.counts.compiles() == 0);
}

TEST_CASE("a loop iterates for as long as the data says, whole or in slices that never wait") {
    Rig rig(TP_CONTEXT_MINIMAL_DEVICE);
    const Model model = doubler();
    tensorpass::Instance instance = rig.instantiate(model);
    const std::vector<Array> inputs{row({1, 0.5}), row({10})};
    const std::vector<Array> whole = run(instance, model, inputs);
    CHECK(whole[0].reals() == Values{-16, -8});
    CHECK(whole[1].shape == Shape{4, 2});
    CHECK(whole[1].reals() == Values{2, 1, 4, 2, 8, 4, 16, 8});
    CHECK(run(instance, model, {row({3, 1}), row({7})})[0].reals() == Values{-12, -4});

    write_inputs(instance, model, inputs);
    rig.monitor.counts = {};
    rig.monitor.lagging = true;
    for (int frame = 0; frame < 20; ++frame) instance.advance(1000);
    CHECK(instance.status().running);
    CHECK(rig.monitor.counts.readbacks == 0);
    rig.monitor.lagging = false;
    CHECK(finish_slowly(instance) > 4);
    CHECK(rig.monitor.counts.waits == 0);
    CHECK(rig.monitor.counts.compiles() == 0);
    const std::vector<Array> sliced = read_outputs(instance, model);
    for (size_t i = 0; i < whole.size(); ++i) CHECK(identical(sliced[i], whole[i]));
}

TEST_CASE("a loop that never ends can be cancelled, and leaves the last result") {
    const Rig rig;
    const Model model = doubler();
    tensorpass::Instance instance = rig.instantiate(model);
    run(instance, model, {row({1, 1}), row({3})});
    write_inputs(instance, model, {row({0, 0}), row({3})});
    for (int frame = 0; frame < 200; ++frame) instance.advance(0);
    CHECK(instance.status().running);
    instance.cancel();
    CHECK(read(instance, "y").reals() == Values{-4, -4});
    CHECK(run(instance, model, {row({2, 1}), row({3})})[0].reals() == Values{-4, -2});
}

TEST_CASE("loops too long to unroll nest, and see outer scopes") {
    const Rig rig;
    const std::string inner = loop({"n", "", "value"}, "next", node("Add", {"value2", "x"}, "next2"), "2");
    const Model model =
        read_text(kX + kTrips + value("input", "m", "", Int64) + loop({"m", "", "x"}, "y", inner) + output("y"));
    tensorpass::Instance instance = rig.instantiate(model);
    CHECK(run(instance, model, {row({1, 2}), scalar(Int64, 300), scalar(Int64, 2)})[0].reals() == Values{601, 1202});
    CHECK(run(instance, model, {row({1, 2}), scalar(Int64, 2), scalar(Int64, 400)})[0].reals() == Values{801, 1602});
    check_fails(TP_ERROR_UNSUPPORTED, "limit of 65536 iterations", [&] {
        run(instance, model, {row({1, 2}), scalar(Int64, 1), scalar(Int64, 65537)});
    });
}

TEST_CASE("an endless loop stops at the limit" * doctest::test_suite("slow")) {
    const Rig rig;
    const Model model = doubler();
    tensorpass::Instance instance = rig.instantiate(model);
    check_fails(TP_ERROR_UNSUPPORTED, "limit of 65536 iterations", [&] {
        run(instance, model, {row({0, 0}), row({3})});
    });
    CHECK(run(instance, model, {row({2, 1}), row({3})})[0].reals() == Values{-4, -2});
}

}  // namespace
}  // namespace tp::test
