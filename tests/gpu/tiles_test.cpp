// Tests runs within a limit on transient memory.
#include <nlohmann/json.hpp>

#include "tests/gpu/against_cpu.hpp"
#include "tests/support/networks.hpp"

namespace tp::test {
namespace {

int64_t arena_of(tensorpass::Instance& instance) {
    return nlohmann::json::parse(plan_report(instance, TP_REPORT_JSON))["arena_bytes"];
}

/// Returns a network with a residual block, downsampling and upsampling, and a pixel shuffle into three planes.
Model upscaler(const Shape& shape) {
    return x_to_y(shape, [](ModelBuilder& m, TensorIndex x) {
        const TensorIndex stem = m.op("Relu", {same_conv(m, x, 3, 8)});
        const TensorIndex sum = m.op("Add", {same_conv(m, m.op("Tanh", {same_conv(m, stem, 8, 8)}), 8, 8), stem});
        const TensorIndex low = m.op("MaxPool", {sum}, {{"kernel_shape", Shape{3, 3}}, {"strides", Shape{2, 1}}});
        const TensorIndex up =
            m.op("ConvTranspose", {same_conv(m, low, 8, 8, 5, 8), m.random({8, 12, 2, 1})}, {{"strides", Shape{2, 1}}});
        return m.op("DepthToSpace", {up}, {{"blocksize", int64_t{2}}});
    });
}

/// Checks that the model gives identical results in a quarter of the memory, both whole and in slices.
void check_tiled(const Model& model, const Variant& variant, uint32_t flags = 0) {
    const Rig rig(flags);
    const std::vector<Array> inputs = random_inputs(model);
    tensorpass::Instance instance = instantiate(rig, model, variant);
    const Array whole = run(instance, model, inputs)[0];
    check_close(whole, evaluate(model, inputs)[0], 1e-4);
    const int64_t limit = arena_of(instance) / 4;

    instance = instantiate(rig, model, variant);
    instance.set_memory_limit(limit);
    CHECK(identical(run(instance, model, inputs)[0], whole));
    CHECK(arena_of(instance) <= limit);
    CHECK(rig.context.info().transient_bytes <= static_cast<uint64_t>(limit));
    float progress = 0;
    for (instance.advance(0.2F); instance.status().running; instance.advance(0.2F))
        progress = instance.status().progress;
    CHECK(progress > 0.5F);
    CHECK(progress <= 1);
    CHECK(identical(read(instance, "y"), whole));
}

TEST_CASE("a chain of convolutions runs in tiles, with no seam") {
    check_tiled(upscaler({1, 3, 301, 37}), {});
}

TEST_CASE("a model that cannot be tiled to fit is refused, with a limit that would do") {
    const Rig rig;
    const Model normalised = x_to_y({1, 3, 64, 64}, [](ModelBuilder& m, TensorIndex x) {
        return m.op("InstanceNormalization", {same_conv(m, x, 3, 8), m.random({8}), m.random({8})});
    });
    for (const Model& model : {normalised, upscaler({1, 3, 64, 64})}) {
        tensorpass::Instance instance = rig.instantiate(model);
        instance.set_memory_limit(1000);
        int64_t needed = 0;
        try {
            arena_of(instance);
        } catch (const tensorpass::Error& error) {
            const std::string message = error.what();
            CHECK(error.status() == TP_ERROR_UNSUPPORTED);
            needed = std::stoll(message.substr(message.find("needs ") + 6));
        }
        REQUIRE(needed > 1000);
        instance.set_memory_limit(needed - 1);
        check_fails(TP_ERROR_UNSUPPORTED, std::to_string(needed), [&] { instance.prepare(); });
        instance.set_memory_limit(needed);
        CHECK(arena_of(instance) == needed);
        check_close(run(instance, model, random_inputs(model)), evaluate(model, random_inputs(model)), 1e-4);
    }
}

TEST_SUITE("slow") {
    TEST_CASE("tiles suit batches, free extents, Winograd's method and shared weights") {
        check_tiled(upscaler({3, 3, 150, 42}), {TP_KERNELS_HARDWARE, true}, TP_CONTEXT_MINIMAL_DEVICE);
        check_tiled(upscaler({1, 3, 403, 50}), {.name = "winograd"});
        check_tiled(upscaler({1, 3, 403, 50}), {.kernels = TP_KERNELS_HARDWARE, .name = "register-tiles"});
        check_tiled(perceptron(5000), {});
    }

    TEST_CASE("tensors in the Winograd domain are made a part at a time") {
        Rig rig(TP_CONTEXT_MINIMAL_DEVICE);
        const Model model =
            x_to_y({2, 16, 131, 101}, [](ModelBuilder& m, TensorIndex x) { return same_conv(m, x, 16, 20); });
        check_against_cpu(rig, model, {{.name = "winograd"}, {TP_KERNELS_HARDWARE, true, 0, "winograd"}}, ", part 4");
    }
}

}  // namespace
}  // namespace tp::test
