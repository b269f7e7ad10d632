// Checks what is planned for hardware GPUs: how many passes an operator takes, and how well each fills the device.
#include <doctest/doctest.h>

#include <algorithm>
#include <regex>

#include "editor/toolkit/selftest/kernel_cases.hpp"
#include "tests/compile/planning.hpp"

namespace tp::test {
namespace {

using kernels::Profile;

const kernels::Device kRadeon{{.block_bytes = 1 << 30, .buffer_texels = 1 << 27}, tuning_of(Profile::Amd)};

compile::Plan on_radeon(const Model& model, const compile::Options& options = {}) {
    compile::Request request{.options = options, .device = kRadeon};
    for (const TensorIndex input : model.main().inputs)
        request.inputs.push_back({{fixed_shape(model.tensors[input]).value()}});
    return compile::compile(model, request);
}

size_t passes(const Model& model) {
    return on_radeon(model).graph.passes.size();
}

size_t passes_of_case(const std::string& name) {
    const auto found = std::ranges::find(toolkit::kernel_cases(), name, &toolkit::KernelCase::name);
    REQUIRE(found != toolkit::kernel_cases().end());
    return passes(found->model);
}

Model one(const char* type, const std::vector<Shape>& inputs, const std::vector<Shape>& constants = {},
          const std::vector<Attribute>& attributes = {}) {
    ModelBuilder m(23);
    ModelBuilder::Tensors operands;
    for (const Shape& shape : inputs) operands.push_back(m.input("x" + std::to_string(operands.size()), shape));
    for (const Shape& shape : constants) operands.push_back(m.random(shape));
    return m.finish({m.op(type, operands, attributes)});
}

bool uses_kernel(const compile::Plan& plan, const char* kernel) {
    return std::ranges::any_of(plan.graph.passes,
                               [&](const graph::Pass& pass) { return plan.notes[pass.tag].kernel == kernel; });
}

}  // namespace

TEST_CASE("a wide filter is not given so long a row of pixels that their masks would spill") {
    const auto source = [](int64_t size) {
        const Model model = one("Conv", {{1, 1, 512, 512}}, {{8, 1, size, size}},
                                {{"strides", Shape{2, 2}}, {"pads", Shape(4, size / 2)}});
        return on_radeon(model).graph.programs.back();
    };
    CHECK(source(3).find("#define ROW_LENGTH 9\n") != std::string::npos);
    CHECK(source(7).find("#define TAPS 1\n") != std::string::npos);
}

TEST_CASE("a driver's names pick its profile") {
    using kernels::hardware_profile;
    CHECK(hardware_profile("AMD", "AMD Radeon RX 6800 (radeonsi, navi21, LLVM 15.0.6)") == Profile::Amd);
    CHECK(hardware_profile("ATI Technologies Inc.", "FirePro W5100") == Profile::Amd);
    CHECK(hardware_profile("Intel", "Mesa Intel(R) Xe Graphics (TGL GT2)") == Profile::Intel);
    CHECK(hardware_profile("NVIDIA Corporation", "Quadro P400/PCIe/SSE2") == Profile::Nvidia);
    CHECK(hardware_profile("Mesa", "NV164") == Profile::Nvidia);
    CHECK(hardware_profile("Microsoft Corporation", "D3D12 (NVIDIA GeForce RTX 3060)") == Profile::Nvidia);
    CHECK(hardware_profile("Qualcomm", "Adreno (TM) 740") == Profile::Mobile);
    CHECK(hardware_profile("NVIDIA Corporation", "NVIDIA Tegra X1 (nvgpu)/integrated") == Profile::Mobile);
    CHECK(hardware_profile("Mesa", "Apple M1 (G13G B1)") == Profile::Unknown);
}

TEST_CASE("a softmax or a norm is one pass, or three if its rows are few and long") {
    for (const char* type : {"Softmax", "LogSoftmax"}) {
        CHECK(passes(one(type, {{1, 1000}})) == 1);
        CHECK(passes(one(type, {{12, 197, 197}})) == 1);
        CHECK(passes(one(type, {{1, 21, 128, 128}}, {}, {{"axis", int64_t{1}}})) == 1);
        CHECK(passes(one(type, {{512, 50000}})) == 1);
        CHECK(passes(one(type, {{1, 50000}})) == 3);
    }
    CHECK(passes(one("LayerNormalization", {{1, 128, 768}}, {{768}, {768}})) == 1);
    CHECK(passes(one("LayerNormalization", {{1, 50000}}, {{50000}, {50000}})) == 3);
    CHECK(passes(one("RMSNormalization", {{1, 1, 4096}}, {{4096}})) == 1);
    CHECK(passes(one("InstanceNormalization", {{1, 128, 56, 56}}, {{128}, {128}})) == 1);
    CHECK(passes(one("InstanceNormalization", {{1, 32, 224, 224}}, {{32}, {32}})) == 3);
    CHECK(passes(one("GroupNormalization", {{2, 320, 16, 16}}, {{320}, {320}}, {{"num_groups", int64_t{32}}})) == 1);
    CHECK(passes(one("ArgMax", {{8, 1000}}, {}, {{"axis", int64_t{1}}})) <= 2);
    CHECK(passes_of_case("softmax, spelled out") == 1);
    CHECK(passes_of_case("layer norm, spelled out") == 1);
}

TEST_CASE("a vector times a matrix is one pass that fills the device") {
    const compile::Plan plan = on_radeon(one("MatMul", {{1, 2048}}, {{2048, 3072}}));
    REQUIRE(plan.graph.passes.size() == 1);
    const graph::Pass& pass = plan.graph.passes[0];
    CHECK(pass.launch.workgroups(0, pass.items()) >= 128);
}

TEST_CASE("a workgroup of a large product does at least 16 FLOP for each byte that it fetches") {
    const compile::Plan plan = on_radeon(one("MatMul", {{1024, 1024}, {1024, 1024}}));
    REQUIRE(plan.graph.passes.size() == 1);
    std::smatch block;
    REQUIRE(std::regex_search(plan.notes[0].variant, block, std::regex("block ([0-9]+)x([0-9]+)")));
    const double rows = std::stod(block[1]);
    const double columns = std::stod(block[2]);
    CHECK(static_cast<double>(plan.graph.passes[0].items()) == 1024 / rows * 1024 / columns);
    CHECK(2 * rows * columns / (4 * (rows + columns)) >= 16);
}

TEST_CASE("attention stores no scores") {
    const Shape heads{1, 12, 1024, 64};
    const compile::Plan plan = on_radeon(one("Attention", {heads, heads, heads}, {}, {{"is_causal", int64_t{1}}}));
    CHECK(plan.graph.passes.size() == 1);
    CHECK(plan.graph.arena_bytes() == 0);
    CHECK(passes(one("Attention", {{1, 9, 1, 64}, {1, 3, 4096, 64}, {1, 3, 4096, 64}})) == 2);
    CHECK(passes_of_case("attention, spelled out") <= 2);
    CHECK(passes_of_case("attention with masked rows") <= 2);
}

TEST_CASE("what only looks like attention is left as it is") {
    const auto build = [](int64_t axis, bool weights_wanted) {
        ModelBuilder m;
        const TensorIndex scores = m.op("MatMul", {m.input("q", {2, 8, 4}), m.input("k", {2, 4, 8})});
        const TensorIndex weights = m.op("Softmax", {scores}, {{"axis", axis}});
        const TensorIndex y = m.op("MatMul", {weights, m.input("v", {2, 8, 4})});
        return weights_wanted ? m.finish({y, weights}) : m.finish({y});
    };
    CHECK(uses_kernel(on_radeon(build(2, false)), "attention"));
    CHECK_FALSE(uses_kernel(on_radeon(build(1, false)), "attention"));
    CHECK_FALSE(uses_kernel(on_radeon(build(2, true)), "attention"));
    CHECK_FALSE(uses_kernel(on_radeon(build(2, false), {.fuse = false}), "attention"));
}

TEST_CASE("sequences, small MLPs and short scans take few passes") {
    CHECK(passes_of_case("LSTM") <= 4);
    CHECK(passes_of_case("an MLP for one agent") == 1);
    CHECK(passes_of_case("a deep MLP for a crowd") == 1);
    CHECK(passes_of_case("running totals") <= 2);
    CHECK(passes_of_case("the best of a long row, with ties") <= 5);
}

}  // namespace tp::test
