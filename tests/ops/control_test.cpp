// If, Loop and Scan, and the functions that a model defines.
#include "editor/importer/importer.hpp"
#include "tests/importer/onnx_text.hpp"
#include "tests/ops/control_models.hpp"
#include "tests/ops/single_operator.hpp"

#include "runtime/ir/primitives/input.hpp"

namespace tp::test {
namespace {

using enum ElementType;

std::string function(const std::string& name, const std::string& nodes) {
    return fmt::format("functions {{ domain: 'own' name: '{}' input: 'a' output: 'b' {} }} ", name, nodes);
}

bool consults(const Model& model, const std::vector<ops::InputSpec>& inputs, size_t which) {
    const ir::Program program = ops::lower(model, inputs);
    return program.definitions[program.inputs[which]].as<ir::Input>()->consulted;
}

const std::string kOwn = "domain: 'own' ";

TEST_CASE("a setting from the host picks one branch") {
    const Model model = read_text(kX + value("input", "condition", "", Bool) + branch(kOtherShape));
    CHECK(evaluate(model, {row({1, 2}), scalar(Bool, 1)})[0].reals() == Values{-1, -2});
    CHECK(evaluate(model, {row({1, 2}), scalar(Bool, 0)})[0].reals() == Values{2});
    CHECK(consults(model, {{{2}}, {{}, scalar(Bool, 1)}}, 1));
    check_mentions(refusal([&] { ops::lower(model, {{{2}}, {}}); }), "'condition'; write it from host memory");
}

TEST_CASE("a condition that follows from data is never worked out on the CPU") {
    const std::string test = kX + node("ReduceSum", {"x"}, "sum") + node("ReduceMax", {"x"}, "most") +
                             node("Less", {"sum", "most"}, "condition");
    const Model model = read_text(test + branch(kSameShape));
    CHECK(evaluate(model, {row({-1, 2})})[0].reals() == Values{1, -2});
    CHECK(evaluate(model, {row({1, 2})})[0].reals() == Values{1, 2});
    CHECK_FALSE(consults(model, {{{2}, row({1, 2})}}, 0));

    const auto reason = [&](const std::string& rest) {
        return refusal([&] { ops::lower(read_text(test + rest), {{{2}, row({1, 2})}}); });
    };
    check_mentions(reason(branch(kOtherShape)), "the condition follows from data on the GPU");
    check_mentions(reason(loop({"", "condition", "x"}, "y", node("Neg", {"value"}, "next")) + output("y")),
                   "the condition follows from data on the GPU");
}

TEST_CASE("loops nest, see outer scopes, and stop at their limits") {
    const std::string inner = loop({"n", "", "value"}, "next", node("Add", {"value2", "x"}, "next2"), "2");
    const Model model = read_text(kX + kTrips + loop({"n", "", "x"}, "y", inner) + output("y"));
    const auto after = [&](int64_t trips) { return evaluate(model, {row({1, 2}), scalar(Int64, trips)})[0].reals(); };
    CHECK(after(0) == Values{1, 2});
    CHECK(after(3) == Values{10, 20});
    check_mentions(refusal([&] { after(4097); }), "limit of 4096 steps");
    check_mentions(refusal([&] { after(4096); }), "limit of 131072 primitives");
}

TEST_CASE("a loop ends on its body's condition") {
    const std::string body = node("Add", {"value", "value"}, "next") + node("Less", {"i", "n"}, "more");
    const Model model = read_text(kX + kTrips + value("input", "start", "", Bool) +
                                  loop({"", "start", "x"}, "y", body, "", "more") + output("y"));
    const auto until = [&](int64_t last) {
        return evaluate(model, {row({1, 2}), scalar(Int64, last), scalar(Bool, 1)});
    };
    CHECK(until(2)[0].reals() == Values{8, 16});
    check_mentions(refusal([&] { until(INT64_MAX); }), "limit of 4096 steps");
}

TEST_CASE("Scan takes axes and directions, and sequences of no steps") {
    const std::string body =
        input("sum") + input("item") + node("Add", {"sum", "item"}, "next") + output("next") + output("next");
    std::string more = "output: 'all' attribute { name: 'num_scan_inputs' type: INT i: 1 } " + subgraph("body", body);
    for (const char* name : {"input_axes", "input_directions", "output_axes", "output_directions"}) {
        more += fmt::format("attribute {{ name: 'scan_{}' type: INTS ints: 1 }} ", name);
    }
    const Model model =
        read_text(kX + value("input", "items", "2 n") + node("Scan", {"x", "items"}, "last", more) + output("all"));
    CHECK(evaluate(model, {row({0, 10}), floats({2, 3}, {1, 2, 3, 4, 5, 6})})[0].reals() ==
          Values{6, 5, 3, 25, 21, 16});
    CHECK(evaluate(model, {row({0, 10}), floats({2, 0}, {})})[0].shape == Shape{2, 0});
}

TEST_CASE("a model's functions are inlined, with their attributes") {
    const std::string alpha = "attribute { name: 'alpha' type: FLOAT ref_attr_name: 'slope' }";
    const std::string functions =
        function("Leak", node("Neg", {"a"}, "x") + node("LeakyRelu", {"x"}, "b", alpha)) +
        function("Twice", node("Leak", {"a"}, "x", kOwn + "attribute { name: 'slope' type: FLOAT f: 0.5 }") +
                              node("Leak", {"x"}, "b", kOwn));
    const std::string graph = kX + node("Twice", {"x"}, "y", kOwn) + output("y");
    const Values y = evaluate(read_text(graph, functions), {row({4, -100})})[0].reals();
    CHECK(y[0] == 2);
    CHECK(y[1] == doctest::Approx(-1));
    CHECK(read_text(graph, functions, {.kept_operators = {{"own", "Twice"}}}).main().operators.at(0).type == "Twice");
}

TEST_CASE("functions that never end are refused") {
    const std::string graph = kX + node("F0", {"x"}, "y", kOwn) + output("y");
    check_mentions(refusal([&] { read_text(graph, function("F0", node("F0", {"a"}, "b", kOwn))); }), "call themselves");
    std::string doubling;
    for (int i = 0; i < 40; ++i) {
        const std::string next = fmt::format("F{}", i + 1);
        doubling += function(fmt::format("F{}", i), node(next, {"a"}, "x", kOwn) + node(next, {"x"}, "b", kOwn));
    }
    check_mentions(refusal([&] { read_text(graph, doubling); }), "expand past the limit");
}

}  // namespace
}  // namespace tp::test
