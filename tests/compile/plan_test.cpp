#include <doctest/doctest.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>
#include <utility>

#include "runtime/compile/report.hpp"
#include "tests/compile/planning.hpp"

namespace tp::test {
namespace {

using compile::Options;
using compile::Plan;
using kernels::Device;

const Device kMinimalSoftware{{}, tuning_of(kernels::Profile::Software)};
const Device kMinimalHardware{{}, tuning_of(kernels::Profile::Unknown)};

/// Lists each pass's kernel and operators, as in "conv(Conv Relu) map(Add)".
std::string outline(const Model& model, const Options& options = {}) {
    const Plan plan = plan_for(model, declared_shape(model), options);
    std::vector<std::string> passes;
    for (const graph::Pass& pass : plan.graph.passes) {
        std::vector<std::string> types;
        for (const int op : plan.notes[pass.tag].operators) types.push_back(model.main().operators[op].type);
        passes.push_back(fmt::format("{}({})", plan.notes[pass.tag].kernel, fmt::join(types, " ")));
    }
    return fmt::format("{}", fmt::join(passes, " "));
}

template <typename Build>
std::string outline(const Shape& shape, Build build) {
    return outline(x_to_y(shape, build));
}

/// Checks that every window keeps to the device's limits, and returns the largest number of bands in a pass.
size_t check_windows(const Plan& plan, const kernels::Limits& limits) {
    size_t most = 0;
    for (const graph::Pass& pass : plan.graph.passes) {
        CAPTURE(pass.label);
        most = std::max(most, pass.bands.size());
        int64_t next = 0;
        for (const graph::Band& band : pass.bands) {
            CHECK(band.first == std::exchange(next, band.end));
            for (size_t i = 0; i < pass.uses.size(); ++i) {
                const bool texels = pass.uses[i].access == graph::Access::BufferTexture;
                const graph::Resource& resource = plan.graph.resources[pass.uses[i].resource];
                const graph::Window& window = band.windows[i];
                CHECK(window.size > 0);
                CHECK(window.size <= (texels ? limits.buffer_texels * 16 : limits.block_bytes));
                CHECK(window.offset + window.size <= resource.bytes);
                CHECK((resource.offset + window.offset) % limits.offset_alignment == 0);
                CHECK(pass.uses[i].slot < (texels ? 16 : 8));
            }
        }
    }
    return most;
}

}  // namespace

TEST_CASE("bias, normalisation, activation and a residual join their convolution") {
    const std::string passes = outline({1, 8, 16, 16}, [](ModelBuilder& m, TensorIndex x) {
        const TensorIndex first = same_conv(m, x, 8, 8);
        const TensorIndex variance = m.reals(std::vector<double>(8, 2));
        const TensorIndex normal = m.op(
            "BatchNormalization", {same_conv(m, first, 8, 8), m.random({8}), m.random({8}), m.random({8}), variance});
        return m.op("Add", {m.op("Relu", {normal}), first});
    });
    CHECK(passes.ends_with("conv(Conv) conv(Conv BatchNormalization Relu Add)"));
}

TEST_CASE("each kind of product has its kernel") {
    const auto convolution = [](int64_t kernel, int64_t groups) {
        return outline({1, 8, 9, 9},
                       [&](ModelBuilder& m, TensorIndex x) { return same_conv(m, x, 8, 8, kernel, groups); });
    };
    CHECK(convolution(3, 1).ends_with("conv(Conv)"));
    CHECK(convolution(3, 2).ends_with("conv(Conv)"));
    CHECK(convolution(3, 8).ends_with("depthwise(Conv)"));
    CHECK(convolution(1, 1).ends_with("pointwise(Conv)"));
    CHECK(outline({1, 8, 9, 9}, [](ModelBuilder& m, TensorIndex x) {
              return m.op("ConvTranspose", {x, m.random({8, 4, 4, 4})}, {{"strides", Shape{2, 2}}});
          }).ends_with("transposed(ConvTranspose)"));
    CHECK(outline(perceptron(64)) == "matmul(Gemm Relu) matmul(MatMul)");
}

TEST_CASE("elementwise work and views become one pass") {
    CHECK(outline({4, 6}, [](ModelBuilder& m, TensorIndex x) {
              return m.op("Mul", {m.op("Sigmoid", {m.op("Transpose", {m.op("Neg", {x})})}), m.scalar(2)});
          }) == "map(Neg Transpose Sigmoid Mul)");
    const std::string moved = outline({4, 6}, [](ModelBuilder& m, TensorIndex x) {
        return m.op("Slice", {m.op("Transpose", {m.op("Reshape", {x, m.ints({2, 12})})}), m.ints({1}), m.ints({7})});
    });
    CHECK(moved.starts_with("raster("));
    CHECK_FALSE(mentions(moved, ") "));
}

TEST_CASE("a reduction takes in the work before and after it") {
    CHECK(outline({8, 32}, [](ModelBuilder& m, TensorIndex x) {
              return m.op("Sqrt", {m.op("ReduceSum", {m.op("Abs", {x}), m.ints({1})})});
          }) == "reduce(Abs ReduceSum Sqrt)");
}

TEST_CASE("shape arithmetic and unused operators leave no pass") {
    CHECK(outline({2, 3}, [](ModelBuilder& m, TensorIndex x) {
              same_conv(m, m.op("Reshape", {x, m.ints({1, 1, 2, 3})}), 1, 4);
              return m.op("Relu", {m.op("Expand", {m.op("Neg", {x}), m.op("Shape", {x})})});
          }) == "map(Neg Relu)");
}

TEST_CASE("a sum of many stored tensors keeps to eight blocks a pass") {
    const Model model = x_to_y({1, 4, 8, 8}, [](ModelBuilder& m, TensorIndex x) {
        ModelBuilder::Tensors terms(20);
        for (TensorIndex& term : terms) term = same_conv(m, x, 4, 4);
        return m.op("Sum", terms);
    });
    check_windows(plan_for(model, {1, 4, 8, 8}, {}, kMinimalHardware), {});
}

TEST_CASE("channels are padded to four between layers, and ports stay plain") {
    const Model model = x_to_y(
        {1, 3, 10, 10}, [](ModelBuilder& m, TensorIndex x) { return same_conv(m, same_conv(m, x, 3, 6), 6, 3); });
    const auto hidden_bytes = [&](const Options& options) {
        const Plan plan = plan_for(model, {1, 3, 10, 10}, options);
        CHECK(plan.graph.resources[plan.inputs[0].resource.value()].bytes == 3 * 100 * 4);
        CHECK(plan.graph.resources[plan.outputs[0].resource.value()].bytes == 3 * 100 * 4);
        int64_t largest = 0;
        for (const graph::Resource& resource : plan.graph.resources) {
            if (resource.arena >= 0) largest = std::max(largest, resource.bytes);
        }
        return largest;
    };
    CHECK(hidden_bytes({}) == 8 * 100 * 4);
    CHECK(hidden_bytes({.pack_channels = false}) == 6 * 100 * 4);
}

TEST_CASE("each optimisation can be turned off") {
    const Shape shape{1, 3, 32, 32};
    const Model model = image_network(shape);
    const std::string all = outline(model);
    CAPTURE(all);
    CHECK_FALSE(mentions(all, "Exp"));
    CHECK(mentions(outline(model, {.fold = false}), "Exp"));
    CHECK(mentions(all, "conv(Conv Relu)"));
    CHECK(mentions(outline(model, {.fuse = false}), "map(Relu)"));
    const std::string untiled = outline(model, {.tiled_kernels = false});
    for (const char* kernel : {"conv(", "depthwise(", "pointwise("}) {
        CHECK(mentions(all, kernel));
        CHECK_FALSE(mentions(untiled, kernel));
    }
    CHECK(plan_for(model, shape, {.alias = false}).graph.arena_bytes() > plan_for(model, shape).graph.arena_bytes());
}

TEST_CASE("a pinned intermediate is an output, though it would be fused away") {
    const Model model = image_network({1, 3, 8, 8});
    const Plan plan = plan_for(model, {1, 3, 8, 8}, {.pinned = {model.main().operators[0].outputs[0]}});
    REQUIRE(plan.outputs.size() == 2);
    CHECK(plan.outputs[1].shape == Shape{1, 8, 8, 8});
    CHECK(plan.graph.resources[plan.outputs[1].resource.value()].imported);
}

TEST_CASE("windows keep within the block size, and their bands leave no gap") {
    const Model model = image_network({-1, 3, -1, -1});
    for (const Device& device : {kMinimalSoftware, kMinimalHardware}) {
        CHECK(check_windows(plan_for(model, {1, 3, 64, 64}, {}, device), device.limits) == 1);
        CHECK(check_windows(plan_for(model, {1, 3, 1080, 1920}, {}, device), device.limits) >= 4);
        CHECK(check_windows(plan_for(model, {5, 3, 400, 401}, {}, device), device.limits) >= 2);
    }
    CHECK(check_windows(plan_for(model, {1, 3, 1080, 1920}), kSoftware.limits) == 1);
}

TEST_CASE("free extents stay out of the programs of convolutions and matrix products") {
    const auto distinct_programs = [](const std::function<Model(const Shape&)>& model, auto shape_at, int64_t sizes) {
        std::set<std::string> sources;
        for (int64_t step = 1; step <= sizes; ++step) {
            const Shape shape = shape_at(step);
            for (const std::string& source : plan_for(model(shape), shape).graph.programs) sources.insert(source);
        }
        return sources.size();
    };
    const auto layers = [](const Shape&) {
        return x_to_y({1, 3, -1, -1}, [](ModelBuilder& m, TensorIndex x) {
            return same_conv(m, same_conv(m, same_conv(m, x, 3, 8), 8, 8, 3, 8), 8, 3);
        });
    };
    const auto picture = [](int64_t step) { return Shape{1, 3, 8 + 7 * step, 8 + 12 * step}; };
    const auto batch = [](int64_t step) { return Shape{25 * step, 16}; };
    CHECK(distinct_programs(layers, picture, 20) == distinct_programs(layers, picture, 1));
    // Each of the two layers has a kernel for a few rows, and one for many.
    CHECK(distinct_programs([](const Shape&) { return perceptron(-1); }, batch, 20) == 4);
    CHECK(distinct_programs([](const Shape& fixed) { return perceptron(fixed[0]); }, batch, 20) >= 20);
}

TEST_CASE("layers of one shape share a program, and planning is repeatable") {
    const Model model = x_to_y({1, 8, 16, 16}, [](ModelBuilder& m, TensorIndex x) {
        for (int layer = 0; layer < 10; ++layer) x = m.op("Relu", {same_conv(m, x, 8, 8)});
        return x;
    });
    const Plan plan = plan_for(model, {1, 8, 16, 16});
    CHECK(plan.graph.programs.size() <= 3);
    CHECK(report(model, plan, {.glsl = true}) == report(model, plan_for(model, {1, 8, 16, 16}), {.glsl = true}));
}

}  // namespace tp::test
