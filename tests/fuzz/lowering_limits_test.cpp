// Checks the limits that stop a small model from demanding unbounded work.
#include "runtime/compile/stages/unroll_recurrences.hpp"
#include "tests/ops/control_models.hpp"
#include "tests/ops/single_operator.hpp"

namespace tp::test {
namespace {

using enum ElementType;

/// Lowers for the declared shapes, with scalar inputs of 1, within a small budget.
ops::Lowered lower_briefly(const Model& model) {
    ir::Builder builder;
    builder.budget().limit_work(100000);
    builder.budget().limit_steps(1000000);
    std::vector<ir::Value> inputs;
    for (const TensorIndex index : model.main().inputs) {
        const Tensor& input = model.tensors[index];
        const Shape shape = fixed_shape(input).value();
        inputs.push_back(builder.input(input.name, input.type, shape,
                                       shape.empty() ? std::optional(scalar(input.type, 1)) : std::nullopt));
    }
    return ops::lower_graph(model, builder, inputs);
}

/// Returns the error from lowering one operator on inputs of these shapes, whose values it does not need.
std::string refusal_of(const std::string& type, const std::vector<Shape>& shapes,
                       const std::vector<Attribute>& attributes = {}, ElementType last = Float32) {
    ModelBuilder m;
    ModelBuilder::Tensors inputs;
    for (const Shape& shape : shapes)
        inputs.push_back(m.input(std::to_string(inputs.size()), shape, &shape == &shapes.back() ? last : Float32));
    return refusal([&] { lower_briefly(m.finish({m.op(type, inputs, attributes)})); });
}

/// Checks that the budget has room for one of what `add` makes, but not for many.
void check_adds_up(const char* limit, const std::function<TensorIndex(ModelBuilder&, TensorIndex x)>& add) {
    ModelBuilder m;
    const TensorIndex x = m.input("x", {1, 1000, 1});
    const TensorIndex first = add(m, x);
    CHECK(lower_briefly(m.finish({first})).reason.empty());
    for (int i = 0; i < 500; ++i) add(m, x);
    check_mentions(refusal([&] { lower_briefly(m.finish({first})); }), limit);
}

TEST_CASE("values that are worked out on the CPU share one budget") {
    const char* limit = "past the limit of 1000000";
    check_adds_up(limit, [](ModelBuilder& m, TensorIndex) {
        return m.op("ConstantOfShape", {m.op("ReduceMax", {m.op("Expand", {m.ints({1}), m.ints({10000})})})});
    });
    check_adds_up(limit, [](ModelBuilder& m, TensorIndex) { return m.op("HannWindow", {m.ints({10000})}); });
    check_adds_up(limit, [](ModelBuilder& m, TensorIndex x) { return m.op("DFT", {x}); });
    check_adds_up(limit, [](ModelBuilder& m, TensorIndex x) {
        return m.op("Resize", {x, m.omitted(), m.omitted(), m.ints({1, 9999, 1})});
    });
}

TEST_CASE("constant indices that are costly to check are left to the GPU") {
    ModelBuilder m;
    const TensorIndex indices = m.op("Expand", {m.ints({1}), m.ints({1000000})});
    CHECK(lower_briefly(m.finish({m.op("Gather", {m.input("x", {2}), indices})})).reason.empty());
}

TEST_CASE("work is counted in expressions, not only in primitives") {
    check_adds_up("100000 units of work", [](ModelBuilder& m, TensorIndex x) {
        // Past one run of the sort kernel, runs are merged by binary searches that are long expressions.
        return m.op("TopK", {m.op("Tile", {x, m.ints({1, 16, 1})}), m.ints({16000})}, {{"axis", int64_t{1}}});
    });
}

TEST_CASE("operators that make no primitive are counted too") {
    std::string body = node("Identity", {"value"}, "0") + node("Identity", {"100"}, "next");
    for (int i = 0; i < 100; ++i) body += node("Identity", {std::to_string(i)}, std::to_string(i + 1));
    const Model model = read_text(kX + "initializer { name: 'n' data_type: 7 int64_data: 200 } " +
                                  loop({"n", "", "x"}, "y", body) + output("y"));
    check_mentions(refusal([&] { lower_briefly(model); }), "units of work");
}

TEST_CASE("a loop with a huge count, or with no end, is left to the run") {
    const std::string sources = kX + "initializer { name: 'n' data_type: 7 int64_data: 1000000000000 } " +
                                "initializer { name: 'always' data_type: 9 int32_data: 1 } ";
    for (const auto& inputs : {std::vector<std::string>{"n", "", "x"}, {"", "always", "x"}, {"", "", "x"}}) {
        const Model model = read_text(sources + loop(inputs, "y", node("Neg", {"value"}, "next")) + output("y"));
        check_mentions(lower_briefly(model).reason, "too long to unroll");
    }
}

TEST_CASE("nested attempts that fail and start again stop at the limit") {
    // Each nested If tries both branches and then, since one fails, lowers the taken one again.
    std::string body = node("Det", {"x"}, "y0");
    for (int depth = 0; depth < 20; ++depth) {
        body += output(fmt::format("y{}", depth));
        const std::string branches = subgraph("then_branch", body) + subgraph("else_branch", output("x"));
        body = node("If", {"condition"}, fmt::format("y{}", depth + 1), branches);
    }
    const std::string condition = node("Cast", {"setting"}, "condition", "attribute { name: 'to' i: 9 }");
    const Model model = read_text(kX + value("input", "setting", "") + condition + body + output("y20"));
    check_mentions(refusal([&] { lower_briefly(model); }), "units of work");
}

TEST_CASE("a long chain of movements keeps a quantised tensor's expressions short, and its values") {
    ModelBuilder m;
    const Array quantised = random_array({7, 5, 3}, 1, Int8);
    const TensorIndex reals = m.op("DequantizeLinear", {m.input("x", quantised.shape, Int8), m.reals({1, 2, 3, 4, 5})});
    const auto shuffled = [](ModelBuilder& builder, TensorIndex tensor) {
        for (int i = 0; i < 200; ++i)
            tensor = builder.op("Reshape", {builder.op("Transpose", {tensor}), builder.ints({7, 5, 3})});
        return builder.finish({tensor});
    };
    const Array dequantised = evaluate(m.finish({reals}), {quantised})[0];
    const Model model = shuffled(m, reals);
    const ir::Program program = ops::lower(model, {{quantised.shape}});
    for (const ir::Definition& definition : program.definitions) {
        if (const ir::Dequantisation* dequantisation = dequantisation_of(definition))
            CHECK(ir::post_order({dequantisation->scale}).size() < 256);
    }
    ModelBuilder plain;
    const TensorIndex given = plain.input("x", quantised.shape);
    CHECK(evaluate(model, {quantised})[0].reals() == evaluate(shuffled(plain, given), {dequantised})[0].reals());
}

TEST_CASE("a model's cost saturates") {
    ModelBuilder m;
    const TensorIndex x = m.input("x", {1, 1, kMaxElements});
    const TensorIndex weights = m.input("w", {1, 1, kMaxElements / 2});
    ModelBuilder::Tensors results(200);
    for (TensorIndex& result : results) result = m.op("Conv", {x, weights});
    const std::vector<ops::InputSpec> inputs{{{1, 1, kMaxElements}}, {{1, 1, kMaxElements / 2}}};
    CHECK(multiply_adds(ops::lower(m.finish(results), inputs)) == INT64_MAX);
}

TEST_CASE("single operators have limits") {
    check_mentions(refusal_of("Det", {{257, 257}}), "from 0 to 256");
    check_mentions(refusal_of("Einsum", std::vector<Shape>(65), {{"equation", std::string(64, ',')}}), "1 to 64");
    check_mentions(refusal_of("MaxPool", {{1, 1, 1 << 20}}, {{"kernel_shape", Shape{1 << 19}}}),
                   "limit of 68719476736");
    check_mentions(refusal_of("DFT", {{1, (1 << 22) + 2, 1}}), "from 1 to 4194304");
    check_mentions(refusal_of("DFT", {{1, 1031, 1}}), "limit of 1024");
    check_mentions(refusal_of("RoiAlign", {{1, 1, 2, 2}, {1, 4}, {1}}, {{"sampling_ratio", int64_t{257}}}, Int64),
                   "from 0 to 256");
    check_mentions(refusal_of("RNN", {{4097, 1, 1}, {1, 1, 1}, {1, 1, 1}}), "limit of 4096 steps");
    check_mentions(refusal_of("RandomUniform", {}, {{"shape", Shape(17, 1)}}), "may hold at most 16");
}

TEST_CASE("the full budget has room to unroll eight long LSTMs, and not a thousand" * doctest::test_suite("slow")) {
    ModelBuilder m;
    const Shape shape{4096, 2, 8};
    const ModelBuilder::Tensors inputs{m.input("x", shape), m.random({2, 32, 8}), m.random({2, 32, 8})};
    // A plan that runs in bands has no rolled loops.
    const auto unrolled = [&](int count) {
        ModelBuilder::Tensors outputs;
        for (int i = 0; i < count; ++i)
            outputs.push_back(m.op("LSTM", inputs, {{"direction", std::string("bidirectional")}}));
        const ir::Program program = compile::unroll_recurrences(ops::lower(m.finish(outputs), {{shape}}),
                                                                {.tiled_kernels = false}, {}, {.by_rows = true});
        return program.value(program.outputs[0]).shape;
    };
    CHECK(unrolled(8) == Shape{4096, 2, 2, 8});
    check_mentions(refusal([&] { unrolled(1000); }), fmt::format("limit of {} units", ops::kMaxLoweringWork));
}

}  // namespace
}  // namespace tp::test
