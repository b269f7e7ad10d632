// Tests tensors larger than a storage block, which is 16 MiB on the minimal device.
#include <algorithm>
#include <numeric>

#include "tests/gpu/against_cpu.hpp"

namespace tp::test {
namespace {

template <typename Build>
void check_windowed(const Shape& shape, Build build, const Variants& variants = kTwoVariants) {
    Rig rig(TP_CONTEXT_MINIMAL_DEVICE);
    check_against_cpu(rig, x_to_y(shape, build), variants, " windows", 1e-4);
}

}  // namespace

TEST_SUITE("slow") {
    TEST_CASE("convolutions move their windows") {
        check_windowed({1, 1, 751, 750}, [](ModelBuilder& m, TensorIndex x) {
            const TensorIndex wide = m.op("Relu", {same_conv(m, x, 1, 8)});
            const TensorIndex mixed = same_conv(m, same_conv(m, wide, 8, 8, 3, 8), 8, 8, 1);
            return same_conv(m, m.op("Add", {mixed, wide}), 8, 2);
        });
    }

    TEST_CASE("large inputs and outputs change layout, in a batch") {
        check_windowed(
            {3, 5, 540, 531}, [](ModelBuilder& m, TensorIndex x) { return same_conv(m, x, 5, 5, 3, 5); },
            kOtherTwoVariants);
    }

    TEST_CASE("one image whose planes together pass a block changes layout") {
        check_windowed({1, 3, 1200, 1301}, [](ModelBuilder& m, TensorIndex x) { return same_conv(m, x, 3, 3, 1); });
    }

    TEST_CASE("a transposed convolution writes past a block") {
        check_windowed({1, 4, 520, 520}, [](ModelBuilder& m, TensorIndex x) {
            return m.op("ConvTranspose", {x, m.random({4, 4, 2, 2})}, {{"strides", Shape{2, 2}}});
        });
    }

    TEST_CASE("elementwise work broadcasts past a block") {
        check_windowed({2, 3, 900, 801}, [](ModelBuilder& m, TensorIndex x) {
            return m.op("Sub", {m.op("Mul", {x, m.random({3, 1, 1})}), m.random({801})});
        });
    }

    TEST_CASE("pooling and normalisation read past a block") {
        check_windowed({2, 1, 520, 520}, [](ModelBuilder& m, TensorIndex x) {
            const TensorIndex wide = same_conv(m, x, 1, 8, 1);
            const TensorIndex normal = m.op("InstanceNormalization", {wide, m.random({8}), m.random({8})});
            return m.op("MaxPool", {normal}, {{"kernel_shape", Shape{3, 3}}, {"strides", Shape{2, 2}}});
        });
    }

    TEST_CASE("a matrix product has rows past a block") {
        check_windowed({270000, 16}, [](ModelBuilder& m, TensorIndex x) {
            return m.op("MatMul", {x, m.random({16, 3})});
        });
    }

    TEST_CASE("weights past a block are cut into pieces") {
        Rig rig(TP_CONTEXT_MINIMAL_DEVICE);
        const auto check = [&](const Shape& shape, const auto& build) {
            check_against_cpu(rig, x_to_y(shape, build), kTwoVariants, "", 1e-4);
        };
        check({2, 2100}, [](ModelBuilder& m, TensorIndex x) { return m.op("MatMul", {x, m.random({2100, 2101})}); });
        check({1, 700, 3, 4}, [](ModelBuilder& m, TensorIndex x) {
            return m.op("Conv", {x, m.random({701, 700, 3, 3})});
        });
        check({2, 4100}, [](ModelBuilder& m, TensorIndex x) {
            const TensorIndex weights = m.random({4100, 4102}, ElementType::Int8);
            return m.op("MatMul", {x, m.op("DequantizeLinear", {weights, m.random({4102})})});
        });
    }

    TEST_CASE("every row of a table past a block can be looked up") {
        const Rig rig(TP_CONTEXT_MINIMAL_DEVICE);
        constexpr int64_t kRows = 40001;
        std::vector<int64_t> rows(kRows + 1, -2);
        std::iota(rows.begin() + 1, rows.end(), 0);
        for (const bool quantised : {false, true}) {
            ModelBuilder m;
            const TensorIndex table =
                quantised ? m.op("DequantizeLinear", {m.random({kRows, 420}, ElementType::Int8), m.random({kRows})},
                                 {{"axis", int64_t{0}}})
                          : m.random({kRows, 222});
            const TensorIndex found = m.op("Gather", {table, m.input("rows", {kRows + 1}, ElementType::Int64)});
            const Model model = m.finish({m.op("Slice", {found, m.ints({3}), m.ints({8}), m.ints({1})})});
            for (const Variant& variant : kTwoVariants) {
                tensorpass::Instance instance = instantiate(rig, model, {variant.kernels});
                check_close(run(instance, model, {int64s(rows)}), evaluate(model, {int64s(rows)}), 0);
            }
        }
    }

    TEST_CASE("an input past a block is refused by name, if one invocation needs it all") {
        const Rig rig(TP_CONTEXT_MINIMAL_DEVICE);
        ModelBuilder m;
        const TensorIndex table = m.input("table", {2100, 2100});
        tensorpass::Instance instance =
            rig.instantiate(m.finish({m.op("Gather", {table, m.input("rows", {100}, ElementType::Int64)})}));
        check_fails(TP_ERROR_UNSUPPORTED, "'Gather_0'", [&] { instance.prepare(); });
    }

    TEST_CASE("a pass of more than 65,535 workgroups takes several dispatches") {
        Rig rig(TP_CONTEXT_MINIMAL_DEVICE);
        // Each invocation reduces four rows, and a workgroup has 16 invocations.
        const Model model = x_to_y(
            {4200001, 2},
            [](ModelBuilder& m, TensorIndex x) {
                return m.op("ReduceMax", {x, m.ints({1})});
            },
            ElementType::Int8);
        const std::vector<Array> inputs = random_inputs(model);
        tensorpass::Instance instance = instantiate(rig, model, {});
        std::vector<uint64_t> sizes;
        rig.monitor.dispatch_ns = [&](GLuint, uint64_t workgroups) { return sizes.emplace_back(workgroups); };
        check_close(run(instance, model, inputs), evaluate(model, inputs));
        CHECK(std::ranges::count(sizes, 65535) > 0);
    }
}

}  // namespace tp::test
