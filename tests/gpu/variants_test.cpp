// Tests the kernels that are chosen only by the tuner, or only at certain sizes.
#include <nlohmann/json.hpp>
#include <set>

#include "runtime/compile/compile.hpp"
#include "runtime/kernels/devices/variants.hpp"
#include "tests/gpu/against_cpu.hpp"
#include "tests/gpu/glslang.hpp"
#include "tests/support/networks.hpp"

namespace tp::test {
namespace {

using enum ElementType;

const Variants kWinograd{{TP_KERNELS_SOFTWARE, false, 0, "winograd"}, {TP_KERNELS_HARDWARE, true, 0, "winograd"}};

/// Returns a model with a layer for every tiled kernel. Its sizes leave tiles partly filled, and its sums are long
/// enough to be split.
Model every_family(ElementType type = Float32) {
    return x_to_y(
        {1, 32, 9, 7},
        [&](ModelBuilder& m, TensorIndex x) {
            const auto conv = [&](TensorIndex from, const Shape& weights, int64_t groups = 1) {
                return m.op("Conv", {from, m.random(weights, type)},
                            {{"pads", Shape(4, weights[2] / 2)}, {"group", groups}});
            };
            const TensorIndex mixed = conv(conv(conv(x, {20, 32, 3, 3}), {20, 1, 3, 3}, 20), {16, 20, 1, 1});
            const TensorIndex up =
                m.op("ConvTranspose", {mixed, m.random({16, 4, 2, 2}, type)}, {{"strides", Shape{2, 2}}});
            const TensorIndex flat = m.op("LpNormalization", {m.op("Flatten", {up})});
            return m.op("MatMul", {flat, m.random({1008, 21}, type)});
        },
        type);
}

std::vector<const char*> variants_of(const Rig& rig, tp_kernel_set kernels) {
    std::vector<const char*> names;
    for (const char* name = nullptr;; names.push_back(name)) {
        tensorpass::call(tp_inspect_variant, rig.context.handle(), kernels, static_cast<uint32_t>(names.size()), &name);
        if (name == nullptr) return names;
    }
}

Model conv_of(const Shape& input, int64_t outputs, const Shape& pads, ElementType type = Float32) {
    return x_to_y(
        input,
        [&](ModelBuilder& m, TensorIndex x) {
            return m.op("Relu", {m.op("Conv", {x, m.random({outputs, input[1], 3, 3}, type), m.random({outputs}, type)},
                                      {{"pads", pads}})});
        },
        type);
}

TEST_CASE("Winograd's method agrees with the CPU, whatever the padding and the edges") {
    Rig rig(TP_CONTEXT_MINIMAL_DEVICE);
    check_against_cpu(rig, conv_of({2, 8, 9, 14}, 12, {1, 1, 1, 1}), kWinograd, "output transform");
    check_against_cpu(rig, conv_of({1, 4, 3, 5}, 4, {0, 3, 2, 0}), {kWinograd[0]}, "output transform");
    check_against_cpu(rig, conv_of({1, 32, 6, 6}, 16, {1, 1, 1, 1}, Float16), {kWinograd[0]}, "output transform", 1e-3);
    ModelBuilder m;
    check_against_cpu(rig, m.finish({m.op("Conv", {m.input("x", {1, 4, 7, 7}), m.input("w", {8, 4, 3, 3})})}),
                      {kWinograd[0]}, "output transform");
}

TEST_CASE("Winograd's method sums quantised values exactly, and keeps the weights quantised") {
    const Rig rig;
    for (const int64_t fill : {0, 255}) {
        ModelBuilder m;
        // One case has the largest sums that Winograd convolution accepts, and the other has mixed signs.
        const Array weights = fill == 0 ? random_array({16, 56, 3, 3}, 2, Int8)
                                        : Array::from_integers(Uint8, {16, 56, 3, 3}, std::vector<int64_t>(8064, fill));
        const Model model = m.finish({m.op("ConvInteger", {m.input("x", {1, 56, 7, 9}, Uint8), m.constant(weights)})});
        const Array x = fill == 0 ? random_inputs(model)[0]
                                  : Array::from_integers(Uint8, {1, 56, 7, 9}, std::vector<int64_t>(3528, fill));
        tensorpass::Instance instance = instantiate(rig, model, kWinograd[0]);
        CHECK(identical(run(instance, model, {x})[0], evaluate(model, {x})[0]));
        CHECK(contains(plan_report(instance), "output transform"));
        CHECK(rig.context.info().weight_bytes < 2 * weights.bytes.size());
    }
}

TEST_CASE("a tuning file chooses variants by layer, for its own device") {
    const Model model = conv_of({1, 8, 8, 8}, 8, {1, 1, 1, 1});
    const auto plan_with = [&](const std::string& tuning) {
        const Rig rig({.size = sizeof(tp_context_desc), .tuning = tuning.c_str()});
        tensorpass::Instance instance = rig.instantiate(model);
        nlohmann::json plan = nlohmann::json::parse(plan_report(instance, TP_REPORT_JSON));
        plan["renderer"] = rig.context.info().renderer;
        return plan;
    };
    const auto file = [](const std::string& renderer, const std::string& layer, const char* variant) {
        nlohmann::json json;
        json["tensorpass_tuning"][renderer][layer] = variant;
        return json.dump();
    };
    const nlohmann::json plain = plan_with("");
    const std::string layer = plain["passes"].back()["layer"];
    CHECK(layer == "conv float32 1x8x8x8 float32 8x8x3x3 to 1x8x8x8");
    CHECK(plan_with(file(plain["renderer"], layer, "winograd"))["passes"].back()["kernel"] == "winograd");
    CHECK(plan_with(file("another", layer, "winograd")) == plain);
    CHECK(plan_with(file(plain["renderer"], layer, "of a later release")) == plain);

    const Rig rig;
    for (const char* text : {"{", "[]", R"({"tensorpass_tuning": 3})"}) {
        check_fails(TP_ERROR_INVALID_ARGUMENT, "tensorpass tune", [&] {
            tensorpass::Context(
                {.size = sizeof(tp_context_desc), .gl_loader = HeadlessContext::loader, .tuning = text});
        });
    }
    tensorpass::Instance instance = rig.instantiate(model);
    check_fails(TP_ERROR_UNKNOWN_NAME, "no variant 'best'",
                [&] { configure(instance, 0, TP_KERNELS_DEFAULT, {}, "best"); });
}

TEST_CASE("every variant of release 1.0 is still accepted by name") {
    const Rig rig;
    for (const tp_kernel_set kernels : {TP_KERNELS_SOFTWARE, TP_KERNELS_HARDWARE}) {
        tensorpass::Instance instance = rig.instantiate(every_family());
        for (const char* name :
             {"direct", "winograd", "tile-2x16", "tile-4x16", "tile-8x8", "tile-16x16", "workgroup-32", "workgroup-128",
              "lanes-by-channel", "lanes-by-pixel", "storage-reads", "texture-reads", "whole-sums", "split-sums",
              "shared-weights", "subgroup-weights", "float16-products"})
            CHECK_NOTHROW(configure(instance, 0, kernels, {}, name));
    }
}

TEST_CASE("the reference compiler accepts every variant, with every extension") {
    std::set<std::string> sources;
    for (const ElementType type : {Float32, Float16}) {
        const Model model = every_family(type);
        for (const kernels::Tuning& tuning :
             {tuning_of(kernels::Profile::Software), tuning_of(kernels::Profile::Unknown)}) {
            compile::Request request{.inputs = {{{{1, 32, 9, 7}}}},
                                     .device = {{.subgroups = true, .broadcast_lanes = 8}, tuning}};
            for (const char* name : variant_names(request.device)) {
                request.options.variant = name;
                for (const std::string& source : compile::compile(model, request).graph.programs)
                    sources.insert(source);
            }
        }
    }
    for (const char* mark : {"subgroupShuffleXor", "readInvocationARB", "define SLICES", "define INTEGERS"})
        CHECK(std::ranges::any_of(sources, [&](const std::string& source) { return contains(source, mark); }));
    check_with_glslang(sources);
}

TEST_SUITE("slow") {
    TEST_CASE("every variant that the driver can run agrees with the CPU") {
        Rig rig;
        for (const tp_kernel_set kernels : {TP_KERNELS_SOFTWARE, TP_KERNELS_HARDWARE}) {
            const std::vector<const char*> names = variants_of(rig, kernels);
            CHECK(names.size() >= 9);
            for (const char* name : names) check_against_cpu(rig, every_family(), {{kernels, false, 0, name}});
        }
    }

    TEST_CASE("sums are split where the variant says so") {
        Rig rig;
        check_against_cpu(rig, every_family(), {{TP_KERNELS_SOFTWARE, false, 0, "split-sums"}}, ", team");
    }
}

// llvmpipe has no KHR_shader_subgroup, so `./run test current` runs this case on Zink.
TEST_CASE("teams of every size agree with the CPU when they exchange totals in subgroups" * doctest::skip()) {
    Rig rig;
    REQUIRE(std::ranges::count(variants_of(rig, TP_KERNELS_HARDWARE), std::string("subgroup-totals")) == 1);
    for (const toolkit::KernelCase& each : toolkit::cooperative_cases()) {
        INFO(each.name);
        if (each.kernel == "normalise" && each.planned == "team")
            check_against_cpu(rig, each.model, {{TP_KERNELS_HARDWARE, false, 0, "subgroup-totals"}}, "subgroups",
                              each.tolerance);
    }
}

}  // namespace
}  // namespace tp::test
