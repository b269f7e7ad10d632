// Tests operators whose result has a size that the GPU decides.
#include "tests/ops/single_operator.hpp"
#include "tests/support/rig.hpp"

#include <algorithm>

namespace tp::test {
namespace {

using enum ElementType;

/// Returns a model that selects the rows of a two-column matrix whose first element is positive, and applies `after` to
/// them.
template <typename After>
Model on_positive_rows(const After& after) {
    ModelBuilder m;
    const TensorIndex x = m.input("x", {5, 2});
    const TensorIndex first =
        m.op("Gather", {x, m.constant(Array::from_integers(Int64, {}, {0}))}, {{"axis", int64_t{1}}});
    const TensorIndex y =
        after(m, m.op("Compress", {x, m.op("Greater", {first, m.scalar(0)})}, {{"axis", int64_t{0}}}));
    Model model = m.finish({y});
    model.tensors[y].name = "y";
    return model;
}

const std::vector<Array> kMatrices{floats({5, 2}, {1, 2, -3, 4, 5, 6, -7, 8, 9, 1}), floats({5, 2}, Values(10, -1)),
                                   floats({5, 2}, {-1, 2, -3, 4, 5, 6, -7, 8, -9, 1}),
                                   floats({5, 2}, {1, 2, 3, 4, 5, 6, 7, 8, 9, 1})};

TEST_CASE("work on each selected row needs no readback, and the host can bind the count") {
    Rig rig;
    const Model model = on_positive_rows([](ModelBuilder& m, TensorIndex rows) {
        return m.op("Transpose", {m.op("Relu", {m.op("MatMul", {rows, m.random({2, 3})})})});
    });
    tensorpass::Instance instance = rig.instantiate(model);
    const GLuint count = rig.buffer(8);
    instance.bind_count("y", count, 4);
    instance.prepare();
    CHECK(instance.tensor("y").counted_axis == 1);
    for (const Array& x : kMatrices) {
        write(instance, "x", x);
        rig.monitor.counts = {};
        instance.enqueue();
        CHECK(rig.monitor.counts.readbacks + rig.monitor.counts.waits + rig.monitor.counts.compiles() == 0);
        const Array expected = evaluate(model, {x})[0];
        check_close(read(instance, "y"), expected);
        CHECK(rig.read_buffer(count, 4, Int32, {}).integer(0) == expected.shape[1]);
    }
    check_fails(TP_ERROR_INVALID_ARGUMENT, "needs 4 bytes", [&] { instance.bind_count("y", count, 8); });
}

TEST_CASE("whatever depends on the true size sees it, and not the bound") {
    const Rig rig;
    using Rest = std::function<TensorIndex(ModelBuilder&, TensorIndex)>;
    const std::vector<Rest> rests{[](ModelBuilder& m, TensorIndex r) { return m.op("Shape", {r}); },
                                  [](ModelBuilder& m, TensorIndex r) { return m.op("Size", {r}); },
                                  [](ModelBuilder& m, TensorIndex r) {
                                      return m.op("ReduceSum", {m.op("Exp", {r}), m.ints({0})});
                                  },
                                  [](ModelBuilder& m, TensorIndex r) {
                                      return m.op("Softmax", {r}, {{"axis", int64_t{0}}});
                                  },
                                  [](ModelBuilder& m, TensorIndex r) {
                                      return m.op("Slice", {r, m.ints({-1}), m.ints({99})});
                                  },
                                  [](ModelBuilder& m, TensorIndex r) {
                                      return m.op("Slice", {r, m.ints({0}), m.ints({-1})});
                                  },
                                  [](ModelBuilder& m, TensorIndex r) {
                                      return m.op("Slice", {r, m.ints({0}), m.ints({2})});
                                  },
                                  [](ModelBuilder& m, TensorIndex r) {
                                      return m.op("Slice", {r, m.ints({1}), m.ints({99})});
                                  },
                                  [](ModelBuilder& m, TensorIndex r) {
                                      return m.op("Concat", {r, r}, {{"axis", int64_t{0}}});
                                  },
                                  [](ModelBuilder& m, TensorIndex r) {
                                      return m.op("Concat", {r, r}, {{"axis", int64_t{1}}});
                                  },
                                  [](ModelBuilder& m, TensorIndex r) {
                                      return m.op("Pad", {r, m.ints({0, 0, 1, 0})});
                                  },
                                  [](ModelBuilder& m, TensorIndex r) {
                                      return m.op("MatMul", {r, m.op("Transpose", {r})});
                                  },
                                  [](ModelBuilder& m, TensorIndex r) {
                                      return m.op("CumSum", {r, m.ints({0})}, {{"reverse", int64_t{1}}});
                                  },
                                  [](ModelBuilder& m, TensorIndex r) { return m.op("NonZero", {r}); }};
    for (size_t which = 0; which < rests.size(); ++which) {
        CAPTURE(which);
        const Model model = on_positive_rows(rests[which]);
        tensorpass::Instance instance = rig.instantiate(model);
        for (const Array& x : kMatrices) check_close(run(instance, model, {x}), evaluate(model, {x}));
    }
}

TEST_SUITE("slow") {
    TEST_CASE("thousands of boxes are suppressed as on the CPU, in several rounds") {
        const Rig rig(TP_CONTEXT_MINIMAL_DEVICE);
        constexpr int64_t kBoxes = 3000;
        Values boxes = random_array({2, kBoxes, 4}).reals();
        for (size_t i = 0; i < boxes.size(); ++i) boxes[i] = i % 4 < 2 ? boxes[i] : 0.05 + 0.03 * boxes[i];
        const Single single{
            21,
            "NonMaxSuppression",
            {floats({2, kBoxes, 4}, boxes), random_array({2, 2, kBoxes}, 2), int64s({1500}), row({0.3}), row({-0.5})},
            {{"center_point_box", int64_t{1}}}};
        const Model model = single.open_model();
        tensorpass::Instance instance = rig.instantiate(model);
        const Array expected = evaluate(model, single.inputs)[0];
        CHECK(expected.shape[0] > 4000);
        check_close(run(instance, model, single.inputs)[0], expected);
    }

    TEST_CASE("Unique and NonZero agree with the standard library on many elements") {
        const Rig rig(TP_CONTEXT_MINIMAL_DEVICE);
        const Array x = random_array({5000}, 1, Int32);
        const Model unique = Single{21, "Unique", {x}, {}, 4}.open_model();
        tensorpass::Instance instance = rig.instantiate(unique);
        const std::vector<Array> found = run(instance, unique, {x});
        const std::vector<int64_t> all = x.integers();
        std::vector<int64_t> sorted = all;
        std::ranges::sort(sorted);
        sorted.erase(std::unique(sorted.begin(), sorted.end()), sorted.end());
        REQUIRE(found[0].integers() == sorted);
        for (int64_t i = 0; i < std::ssize(sorted); ++i) {
            CHECK(found[1].integer(i) == std::ranges::find(all, sorted[i]) - all.begin());
            CHECK(found[3].integer(i) == std::ranges::count(all, sorted[i]));
        }
        std::vector<int64_t> positions;
        for (int64_t i = 0; i < x.count(); ++i) {
            if (all[i] != 0) positions.push_back(i);
        }
        const Model non_zero = Single{21, "NonZero", {x}}.open_model();
        instance = rig.instantiate(non_zero);
        CHECK(run(instance, non_zero, {x})[0].integers() == positions);
    }
}

}  // namespace
}  // namespace tp::test
