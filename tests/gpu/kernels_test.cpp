#include <fmt/format.h>

#include <cstdlib>
#include <nlohmann/json.hpp>
#include <set>

#include "editor/toolkit/selftest/kernel_cases.hpp"
#include "tests/gpu/against_cpu.hpp"
#include "tests/gpu/glslang.hpp"

namespace tp::test {
namespace {

void check_cases(const std::vector<toolkit::KernelCase>& cases, const Variants& variants, uint32_t flags = 0) {
    Rig rig(flags);
    for (const toolkit::KernelCase& each : cases) {
        if (const char* only = std::getenv("TENSORPASS_KERNEL_CASE"); only != nullptr && !contains(each.name, only))
            continue;
        INFO(each.name);
        check_against_cpu(rig, each.model, variants, each.kernel.empty() ? "" : " " + each.kernel + " ",
                          each.tolerance);
    }
}

}  // namespace

TEST_CASE("kernels agree with the CPU") {
    check_cases(toolkit::kernel_cases(), {kTwoVariants[0]});
}

TEST_CASE("on a hardware GPU, each case gets the kernel that it is meant to check") {
    const Rig rig;
    for (const toolkit::KernelCase& each : toolkit::cooperative_cases()) {
        tensorpass::Instance instance = instantiate(rig, each.model, {TP_KERNELS_UNKNOWN});
        write_inputs(instance, each.model, random_inputs(each.model));
        const std::string report = plan_report(instance);
        CHECK_MESSAGE(contains(report, each.planned), each.name, " lacks ", each.planned, ":\n", report);
    }
}

TEST_CASE("a float16 tensor may be a product's operand and a residual at once") {
    Rig rig;
    const auto block = [](ModelBuilder& m, TensorIndex x) {
        const TensorIndex weights = m.random({8, 8}, ElementType::Float16);
        return m.op("Add", {m.op("MatMul", {x, weights}), x});
    };
    check_against_cpu(rig, x_to_y({5, 8}, block, ElementType::Float16), kTwoVariants, " matmul ", 2e-3);
}

TEST_CASE("each optimisation can be turned off without changing the result") {
    Rig rig;
    Variants variants = kTwoVariants;
    for (uint32_t bit = 1; bit <= TP_OPTIMISE_ALIASING; bit *= 2) variants.push_back({.disabled = bit});
    variants.push_back({.disabled = 2 * TP_OPTIMISE_ALIASING - 1});
    check_against_cpu(rig, image_network({1, 3, 8, 8}), variants);
}

TEST_CASE("pinned intermediates have their values, and leave the output as it was") {
    const Model model = image_network({1, 3, 8, 8});
    const std::vector<Array> inputs = random_inputs(model);
    Model exposed = model;
    std::vector<const char*> pinned;
    for (const Tensor& tensor : model.tensors) {
        if (tensor.kind != TensorKind::Intermediate) continue;
        pinned.push_back(tensor.name.c_str());
        exposed.graphs[0].outputs.push_back(&tensor - model.tensors.data());
    }
    const Rig rig;
    tensorpass::Instance instance = rig.instantiate(model);
    configure(instance, 0, TP_KERNELS_DEFAULT, pinned);
    check_close(run(instance, exposed, inputs), evaluate(exposed, inputs));
    check_fails(TP_ERROR_UNKNOWN_NAME, "'nothing'", [&] { configure(instance, 0, TP_KERNELS_DEFAULT, {"nothing"}); });
}

TEST_CASE("one instance is right at one size after another") {
    const Rig rig;
    const Model model = image_network({-1, 3, -1, -1});
    tensorpass::Instance instance = rig.instantiate(model);
    for (const Shape& shape : std::vector<Shape>{{1, 3, 24, 40}, {1, 3, 40, 24}, {1, 3, 33, 47}, {1, 3, 24, 40}}) {
        const std::vector<Array> inputs{random_array(shape)};
        check_close(run(instance, model, inputs), evaluate(model, inputs));
    }
}

TEST_CASE("an input whose values decide a shape gets a plan for each value") {
    ModelBuilder m;
    const Model model = m.finish({m.op("Tile", {m.input("x", {2}), m.input("repeats", {1}, ElementType::Int64)})});
    const Rig rig;
    tensorpass::Instance instance = rig.instantiate(model);
    for (const int64_t repeats : {2, 3, 2}) {
        const std::vector<Array> inputs{floats({2}, {1, 2}), int64s({repeats})};
        check_close(run(instance, model, inputs), evaluate(model, inputs));
    }
}

TEST_CASE("the reference compiler accepts every kernel's GLSL") {
    const Rig rig;
    std::set<std::string> sources;
    const auto gather = [&](const Model& model, const Variant& variant) {
        tensorpass::Instance instance = instantiate(rig, model, variant);
        write_inputs(instance, model, random_inputs(model));
        const auto plan = nlohmann::json::parse(plan_report(instance, TP_REPORT_JSON | TP_REPORT_GLSL));
        for (const std::string source : plan["glsl"]) sources.insert(source);
    };
    for (const toolkit::KernelCase& each : toolkit::kernel_cases()) {
        for (const Variant& variant : kTwoVariants) gather(each.model, variant);
    }
    // These models make the shaders include each element type's library file.
    for (int type = 1; type <= static_cast<int>(ElementType::Uint64); ++type) {
        if (!is_supported(static_cast<ElementType>(type))) continue;
        const auto build = [&](ModelBuilder& m, TensorIndex x) {
            const TensorIndex wide = m.op("Cast", {x}, {{"to", int64_t{TP_FLOAT64}}});
            return m.op("CastLike", {m.op("Erf", {wide}), x});
        };
        gather(x_to_y({5}, build, static_cast<ElementType>(type)), {});
    }
    CHECK(sources.size() > 100);
    check_with_glslang(sources);
}

TEST_SUITE("slow") {
    TEST_CASE("kernels agree with the CPU in the other variants, within the minimum limits") {
        check_cases(toolkit::kernel_cases(), {kTwoVariants[1], kOtherTwoVariants[0], kOtherTwoVariants[1]},
                    TP_CONTEXT_MINIMAL_DEVICE);
    }

    TEST_CASE("the cooperative kernels agree with the CPU under each vendor's profile") {
        check_cases(toolkit::cooperative_cases(),
                    {{TP_KERNELS_AMD}, {TP_KERNELS_INTEL}, {TP_KERNELS_NVIDIA}, {TP_KERNELS_MOBILE}});
    }

    TEST_CASE("kernels agree with the CPU at realistic sizes") {
        check_cases(toolkit::realistic_cases(), kAllVariants);
    }
}

}  // namespace tp::test
