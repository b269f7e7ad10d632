// Models may come from anybody. Their text must stay data, and their size must bound what planning them costs.
#include <doctest/doctest.h>
#include <pthread.h>

#include <algorithm>
#include <future>
#include <nlohmann/json.hpp>

#include "runtime/compile/report.hpp"
#include "runtime/compile/tuning_file.hpp"
#include "runtime/model/error.hpp"
#include "tests/compile/planning.hpp"

namespace tp::test {
namespace {

using compile::Plan;
using namespace std::string_literals;

/// This text would end a GLSL comment, a line, a quoted string and a C string. It also holds fields for fmt and printf,
/// a relative path, and bytes that are not UTF-8.
const std::string kAwkward = "*/\n#error \"\\ {} {0:s} %n%s ../..\x1b[2J\0\xff\xc0\xed\xa0\x80 "s;

Model with_awkward_names(Model model) {
    for (Tensor& tensor : model.tensors) {
        tensor.name = kAwkward + tensor.name;
        if (!tensor.shape) continue;
        for (Dimension& dimension : *tensor.shape) {
            if (dimension.is_free()) dimension.symbol = kAwkward + std::to_string(&dimension - tensor.shape->data());
        }
    }
    for (Operator& op : model.graphs[0].operators) op.name = kAwkward + op.name;
    model.graphs[0].name = kAwkward;
    return model;
}

/// Runs `work` on a stack of 256 KiB, which is a quarter of what a thread gets on Windows.
void on_small_stack(const std::function<void()>& work) {
    std::packaged_task<void()> task(work);
    std::future<void> done = task.get_future();
    const auto start = [](void* given) -> void* {
        (*static_cast<std::packaged_task<void()>*>(given))();
        return nullptr;
    };
    pthread_attr_t attributes;
    pthread_t thread{};
    REQUIRE(pthread_attr_init(&attributes) == 0);
    REQUIRE(pthread_attr_setstacksize(&attributes, size_t{256} << 10) == 0);
    REQUIRE(pthread_create(&thread, &attributes, start, &task) == 0);
    REQUIRE(pthread_join(thread, nullptr) == 0);
    REQUIRE(pthread_attr_destroy(&attributes) == 0);
    done.get();
}

/// A model that applies `link` to its own result `length` times.
template <typename Link>
Model chain(const Shape& shape, int length, Link link) {
    return x_to_y(shape, [&](ModelBuilder& m, TensorIndex x) {
        for (int i = 0; i < length; ++i) x = link(m, x);
        return x;
    });
}

TensorIndex ones(ModelBuilder& m, const Shape& shape) {
    return m.op("Expand", {m.scalar(1), m.ints(shape)});
}

int64_t weight_bytes(const Plan& plan) {
    int64_t bytes = 0;
    for (const compile::Weights& weights : plan.weights)
        bytes += static_cast<int64_t>(weights.values.compute().bytes.size());
    return bytes;
}

int64_t multiply_adds(const Plan& plan) {
    int64_t total = 0;
    for (const graph::Pass& pass : plan.graph.passes) total += plan.notes[pass.tag].multiply_adds;
    return total;
}

size_t longest_program(const Plan& plan) {
    return std::ranges::max(plan.graph.programs, {}, &std::string::size).size();
}

}  // namespace

TEST_CASE("names change no program") {
    const Shape shape{1, 3, 16, 16};
    for (const Model& model : {image_network(shape), image_network({-1, 3, -1, -1})}) {
        const Plan plain = plan_for(model, shape);
        REQUIRE(plain.graph.programs.size() > 3);
        CHECK(plan_for(with_awkward_names(model), shape).graph.programs == plain.graph.programs);
    }
}

TEST_CASE("text attributes change no program") {
    const auto programs = [](const char* equation) {
        const Model model = x_to_y({4, 4}, [&](ModelBuilder& m, TensorIndex x) {
            return m.op("Einsum", {x, m.random({4, 4})}, {{"equation", std::string(equation)}});
        });
        return plan_for(model, {4, 4}).graph.programs;
    };
    CHECK(programs("ab,bc->ac") == programs("XY, YZ -> XZ"));
}

TEST_CASE("reports keep their form whatever the names hold") {
    const Model model = image_network({1, 3, 8, 8});
    const Model awkward = with_awkward_names(model);
    const auto report_of = [](const Model& of, bool json) {
        return report(of, plan_for(of, {1, 3, 8, 8}), {.json = json, .glsl = true, .primitives = true});
    };
    const nlohmann::json parsed = nlohmann::json::parse(report_of(awkward, true));
    const auto name = parsed.at("passes").back().at("operators").at(0).at("name").get<std::string>();
    CHECK(name.starts_with(kAwkward.substr(0, kAwkward.find('\xff'))));

    const std::string text = report_of(awkward, false);
    CHECK(mentions(text, "{} {0:s} %n%s"));
    CHECK(std::ranges::count(text, '\n') == std::ranges::count(report_of(model, false), '\n'));
    CHECK(text.find_first_of("\0\x1b"s) == std::string::npos);
}

TEST_CASE("long chains plan on a small stack") {
    constexpr int kLength = 4000;
    const auto of_constants = [](ModelBuilder& m, TensorIndex x) {
        TensorIndex constant = m.random({4, 4});
        for (int i = 0; i < kLength; ++i) constant = m.op("Neg", {constant});
        return m.op("Add", {x, constant});
    };
    const Model folded = x_to_y({4, 4}, of_constants);
    const Model fused = chain({4, 4}, kLength, [](ModelBuilder& m, TensorIndex x) { return m.op("Sin", {x}); });
    on_small_stack([&] {
        CHECK(plan_for(folded, {4, 4}).graph.passes.size() == 1);
        CHECK(plan_for(fused, {4, 4}).graph.passes.size() < kLength / 100);
    });
}

TEST_CASE("a tuning file that is nested deeply is refused on a small stack") {
    const std::string text = R"({"tensorpass_tuning": )" + std::string(20000, '[') + std::string(20000, ']') + "}";
    CHECK_THROWS_AS(on_small_stack([&] { compile::read_choices(text, "any"); }), Error);
}

TEST_CASE("a pass lists a bounded number of operators, though views cancel") {
    constexpr int kLength = 4000;
    const Model model = chain({4, 6}, kLength, [](ModelBuilder& m, TensorIndex x) { return m.op("Transpose", {x}); });
    const Plan plan = plan_for(model, {4, 6});
    size_t listed = 0;
    for (const compile::PassNote& note : plan.notes) {
        CHECK(note.operators.size() < 1000);
        listed += note.operators.size();
    }
    CHECK(listed == kLength);
}

TEST_CASE("shaders stay small where each layer would double the expression") {
    const auto symmetrised = [](ModelBuilder& m, TensorIndex x) { return m.op("Add", {x, m.op("Transpose", {x})}); };
    const auto shuffled = [](ModelBuilder& m, TensorIndex x) {
        const TensorIndex transposed = m.op("Transpose", {m.op("Reshape", {x, m.ints({5, 6, 77})})});
        return m.op("Transpose", {m.op("Reshape", {transposed, m.ints({21, 10, 11})})});
    };
    const auto padded = [](ModelBuilder& m, TensorIndex x) {
        return m.op("Pad", {x, m.ints({1, 2, 1, 0})}, {{"mode", "reflect"s}});
    };
    for (const Model& model :
         {chain({8, 8}, 100, symmetrised), chain({2310}, 50, shuffled), chain({9, 9}, 100, padded)})
        CHECK(longest_program(plan_for(model, declared_shape(model))) < 128 << 10);
}

TEST_CASE("a costly constant is left to the GPU, and a cheap one is not") {
    const auto plan_of = [](int64_t side) {
        const auto build = [&](ModelBuilder& m, TensorIndex x) {
            const TensorIndex square = ones(m, {side, side});
            return m.op("Add", {x, m.op("ReduceSum", {m.op("MatMul", {square, square})})});
        };
        return plan_for(x_to_y({4}, build), {4});
    };
    CHECK(multiply_adds(plan_of(64)) == 0);
    CHECK(multiply_adds(plan_of(4096)) == int64_t{1} << 36);
}

TEST_CASE("a constant that doubles at each layer is not folded without end") {
    const Model model = x_to_y({1}, [](ModelBuilder& m, TensorIndex x) {
        TensorIndex constant = m.random({8, 1 << 10}, ElementType::Uint8);
        for (int layer = 0; layer < 14; ++layer) {
            constant =
                m.op("Concat", {constant, m.op("Transpose", {m.op("Transpose", {constant})})}, {{"axis", int64_t{0}}});
        }
        return m.op("Add", {x, m.op("Cast", {m.op("ReduceMax", {constant})}, {{"to", int64_t{1}}})});
    });
    const Plan plan = plan_for(model, {1});
    CHECK(weight_bytes(plan) > 1 << 16);
    CHECK(weight_bytes(plan) < 1 << 25);
}

TEST_CASE("layers that share weights cannot multiply them without end") {
    const Model model = x_to_y({1, 128, 16, 16}, [](ModelBuilder& m, TensorIndex x) {
        const TensorIndex weights = ones(m, {128, 128, 3, 3});
        for (int layer = 0; layer < 100; ++layer) x = m.op("Conv", {x, weights}, {{"pads", Shape(4, 1)}});
        return x;
    });
    const Plan plan = plan_for(model, declared_shape(model), {.variant = "winograd"});
    CHECK(std::ranges::count(plan.notes, "winograd", &compile::PassNote::kernel) == 200);
    CHECK(weight_bytes(plan) < 1 << 27);
}

TEST_CASE("a stride gives no more invocations than the result has elements") {
    const Model model = x_to_y({1, 4, 1, 1}, [](ModelBuilder& m, TensorIndex x) {
        return m.op("ConvTranspose", {x, m.random({4, 64, 2, 2})}, {{"strides", Shape(2, 500'000'000)}});
    });
    const Plan plan = plan_for(model, declared_shape(model));
    REQUIRE(plan.outputs[0].shape == Shape{1, 64, 2, 2});
    for (const graph::Pass& pass : plan.graph.passes) CHECK(pass.items() <= 256);
}

TEST_SUITE("slow") {
    TEST_CASE("a long chain of rings plans on a small stack") {
        constexpr size_t kLength = 3000;
        const Model model = x_to_y({1 << 16, 4}, [](ModelBuilder& m, TensorIndex x) {
            const TensorIndex weights = m.random({4, 4});
            for (size_t i = 0; i < kLength; ++i) x = m.op("MatMul", {x, weights});
            return x;
        });
        on_small_stack([&] {
            const Plan plan = plan_for(model, declared_shape(model), {.memory_limit = 1 << 20});
            CHECK(plan.graph.passes.size() >= 4 * kLength);
            CHECK(plan.graph.arena_bytes() <= 1 << 20);
        });
    }
}

}  // namespace tp::test
