// Tests that large weights are computed only for an upload, and are shared only where they are equal.
#include "runtime/asset/asset.hpp"
#include "tests/compile/planning.hpp"
#include "tests/support/rig.hpp"
#include "tests/support/scratch.hpp"

namespace tp::test {
namespace {

/// A model whose layers have weights that differ only slightly in how they follow from the same two constants.
Model near_twins(uint32_t seed) {
    ModelBuilder m;
    const TensorIndex x = m.input("x", {-1, 160});
    const TensorIndex a = m.constant(random_array({160, 160}, seed));
    const TensorIndex b = m.constant(random_array({160, 160}, 99));
    const TensorIndex both = m.op("Concat", {a, b}, {{"axis", int64_t{0}}});
    const auto rows_from = [&](int64_t first) { return m.op("Slice", {both, m.ints({first}), m.ints({first + 160})}); };
    ModelBuilder::Tensors outputs;
    for (const TensorIndex weights :
         {a, b, m.op("Transpose", {a}), m.op("Sub", {a, b}), m.op("Sub", {b, a}), m.op("Mul", {a, m.scalar(2)}),
          m.op("Mul", {a, m.scalar(3)}), m.op("MatMul", {a, b}), m.op("MatMul", {b, a}), rows_from(1), rows_from(2)})
        outputs.push_back(m.op("MatMul", {x, weights}));
    return m.finish(outputs);
}

}  // namespace

TEST_CASE("weights are shared between plans and models only where they are equal") {
    const Rig rig;
    std::vector<tensorpass::Instance> instances;
    std::vector<uint64_t> bytes;
    for (const auto& [seed, rows] : {std::pair{1U, 16}, {1U, 24}, {2U, 16}}) {
        const Model model = near_twins(seed);
        const std::vector<Array> inputs{random_array({rows, 160})};
        check_close(run(instances.emplace_back(rig.instantiate(model)), model, inputs), evaluate(model, inputs));
        bytes.push_back(rig.context.info().weight_bytes);
    }
    constexpr uint64_t kMatrix = uint64_t{160} * 160 * 4;
    CHECK(bytes == std::vector{11 * kMatrix, 11 * kMatrix, 21 * kMatrix});
}

TEST_CASE("planning reads no large weights, even those that it transforms") {
    const Scratch scratch;
    const Model model = x_to_y({1, 64, 32, 32}, [](ModelBuilder& m, TensorIndex x) {
        const TensorIndex scaled = m.op("Mul", {m.random({64, 64, 3, 3}), m.random({64, 1, 1, 1})});
        const TensorIndex flat = m.op("Reshape", {m.op("Conv", {x, scaled}), m.ints({-1, 900})});
        return m.op("Gemm", {flat, m.random({40, 900})}, {{"transB", int64_t{1}}});
    });
    asset::save(model, scratch / "a.tpass");
    const Model opened = asset::open(scratch / "a.tpass", 0);
    const compile::Plan first = plan_for(opened, {1, 64, 32, 32}, {.variant = "winograd"});
    CHECK(std::ranges::count(first.notes, "winograd", &compile::PassNote::kernel) > 0);

    // Any read of the file now fails.
    std::filesystem::resize_file(scratch / "a.tpass", 0);
    const compile::Plan second = plan_for(opened, {1, 64, 32, 32}, {.variant = "winograd"});
    REQUIRE(second.weights.size() == 2);
    for (size_t i = 0; i < second.weights.size(); ++i) {
        CHECK(second.weights[i].key == first.weights[i].key);
        check_refused(Fault::File, "was overwritten", [&] { second.weights[i].pack(); });
    }
}

}  // namespace tp::test
