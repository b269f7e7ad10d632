// Tests that a partial batch follows the batch axis through the model, and mistakes no other axis for it.
#include "tests/support/host.hpp"

namespace tp::test {
namespace {

Array first_rows(const Array& all, int64_t rows) {
    Shape shape = all.shape;
    const auto bytes = static_cast<int64_t>(all.bytes.size()) / std::exchange(shape[0], rows) * rows;
    return {all.type, shape, all.bytes.slice(0, bytes)};
}

/// Builds a model whose output "next" is computed from the input "x" and the state input "state".
template <typename Build>
Model with_state(const Shape& x, const Shape& state, int32_t axis, Build build) {
    ModelBuilder m;
    const TensorIndex input = m.input("x", x);
    const TensorIndex next = build(m, input, m.input("state", state));
    Model model = m.finish({next});
    model.tensors[next].name = "next";
    model.settings.state_pairs = {{"next", "state", axis}};
    return model;
}

Floats state_after_one_row(const Host& host, const Model& model, const Array& x, const Shape& state) {
    tensorpass::Instance instance = host.instantiate(model);
    write(instance, "x", x);
    write(instance, "state", floats(state, std::vector<double>(element_count(state), 1)));
    instance.set_rows(1);
    instance.enqueue();
    Floats values(element_count(state));
    instance.read_state("state", 0, state[model.settings.state_pairs[0].batch_axis], values);
    return values;
}

}  // namespace

TEST_CASE_FIXTURE(Host, "an output whose first extent only equals the capacity is computed whole") {
    using Build = std::function<TensorIndex(ModelBuilder&, TensorIndex)>;
    const std::vector<Build> builds{
        [](ModelBuilder& m, TensorIndex x) {
            return m.op("ReduceMax", {x, m.ints({0})}, {{"keepdims", int64_t{0}}});
        },
        [](ModelBuilder& m, TensorIndex x) { return m.op("Neg", {m.op("Transpose", {x})}); },
        [](ModelBuilder& m, TensorIndex x) {
            return m.op("MatMul", {m.random({256, 256}), x});
        },
        [](ModelBuilder& m, TensorIndex x) {
            return m.op("MatMul", {m.op("Transpose", {x}), x});
        },
        [](ModelBuilder& m, TensorIndex x) {
            return m.op("Slice", {x, m.ints({-1}), m.ints({-257}), m.ints({0}), m.ints({-1})});
        },
    };
    for (const Build& build : builds) {
        const Model model = x_to_y({256, 256}, build);
        CAPTURE(model.main().operators.back().type);
        const std::vector<Array> inputs{random_array({256, 256})};
        tensorpass::Instance instance = instantiate(model);
        instance.set_rows(1);
        check_close(run(instance, model, inputs), evaluate(model, inputs));
    }
}

TEST_CASE_FIXTURE(Host, "the batch is followed through reshapes and transposes, and still saves work") {
    const Model model = x_to_y({1024, 4, 8}, [](ModelBuilder& m, TensorIndex x) {
        const TensorIndex merged = m.op("MatMul", {m.op("Reshape", {x, m.ints({-1, 8})}), m.random({8, 8})});
        const TensorIndex moved = m.op("Transpose", {m.op("Reshape", {merged, m.ints({1024, 32})})});
        return m.op("Softmax", {m.op("Transpose", {m.op("Abs", {moved})})});
    });
    const std::vector<Array> inputs{random_array({1024, 4, 8})};
    tensorpass::Instance instance = instantiate(model);
    monitor.dispatch_ns = [](GLuint, uint64_t workgroups) { return workgroups; };
    std::vector<uint64_t> work;
    for (const int64_t rows : {3, 1024}) {
        instance.set_rows(rows);
        instance.prepare();
        monitor.clock_ns = 0;
        check_close(first_rows(run(instance, model, inputs)[0], rows), first_rows(evaluate(model, inputs)[0], rows));
        work.push_back(monitor.clock_ns);
    }
    CHECK(8 * work[0] < work[1]);
}

TEST_CASE_FIXTURE(Host, "an output that another output sums is computed whole") {
    ModelBuilder m;
    const TensorIndex y = m.op("MatMul", {m.input("x", {512, 8}), m.random({8, 4})});
    const Model model = m.finish({y, m.op("ReduceSum", {y, m.ints({0})})});
    const std::vector<Array> inputs{random_array({512, 8})};
    tensorpass::Instance instance = instantiate(model);
    instance.set_rows(1);
    check_close(run(instance, model, inputs)[1], evaluate(model, inputs)[1]);
}

TEST_CASE_FIXTURE(Host, "state of two layers at a capacity of two advances both layers of the first row") {
    // The state is [layers, batch, 512]. An import takes axis 0 for the batch if the model fixes every extent.
    for (const int32_t named_axis : {1, 0}) {
        CAPTURE(named_axis);
        const Model model =
            with_state({2, 512}, {2, 2, 512}, named_axis, [](ModelBuilder& m, TensorIndex x, TensorIndex state) {
                return m.op("Add", {x, state});
            });
        Floats expected;
        for (const float value : {4.0F, 1.0F, 4.0F, 1.0F}) expected.insert(expected.end(), 512, value);
        CHECK(state_after_one_row(*this, model, floats({2, 512}, std::vector<double>(1024, 3)), {2, 2, 512}) ==
              expected);
    }
}

TEST_CASE_FIXTURE(Host, "state that the whole crowd shares advances whole") {
    const auto count = [](ModelBuilder& m, TensorIndex, TensorIndex state) {
        return m.op("Add", {state, m.scalar(1)});
    };
    CHECK(state_after_one_row(*this, with_state({4, 2}, {3}, 0, count), random_array({4, 2}), {3}) == Floats(3, 2));
    CHECK(state_after_one_row(*this, with_state({-1, 2}, {3}, 0, count), random_array({3, 2}), {3}) == Floats(3, 2));
}

}  // namespace tp::test
