// Tests the kernels within what OpenGL ES 3.1 guarantees. Drivers allow more, so the limits are checked in the shaders.
#include <nlohmann/json.hpp>
#include <regex>
#include <sstream>

#include "editor/toolkit/selftest/arithmetic_cases.hpp"
#include "editor/toolkit/selftest/kernel_cases.hpp"
#include "tests/gles/es_host.hpp"
#include "tests/gpu/glslang.hpp"

namespace tp::test {
namespace {

using Tensors = ModelBuilder::Tensors;

/// Appends declarations that compile only if the shader keeps to 128 invocations and 16 KiB of shared memory.
std::string with_limits(const std::string& source) {
    static const std::regex kShared(R"(SHARED\((\w+), (\w+), .*)");
    std::string bytes = "0";
    int blocks = 0;
    std::istringstream lines(source);
    for (std::string line; std::getline(lines, line);) {
        blocks += line.starts_with("layout") && (contains(line, "std430") || contains(line, "image2D"));
        if (std::smatch found; line.starts_with("SHARED(") && std::regex_match(line, found, kShared)) {
            const int size = found[1] == "float" || found[1] == "int" ? 4 : found[1].str().ends_with('4') ? 16 : 8;
            bytes += fmt::format(" + {} * {}.length()", size, found[2].str());
        }
    }
    CHECK(blocks <= 4);
    CHECK_FALSE(contains(source, "#extension"));
    return source + fmt::format("int few[WORKGROUP <= 128 ? 1 : -1];\nint small[{} <= 16384 ? 1 : -1];\n", bytes);
}

void collect_shaders(tensorpass::Instance& instance, std::set<std::string>& sources) {
    const nlohmann::json report = nlohmann::json::parse(plan_report(instance, TP_REPORT_JSON | TP_REPORT_GLSL));
    for (const auto& source : report["glsl"]) sources.insert(with_limits(source));
}

/// Runs a model on the minimal device, and compares it with the CPU evaluator.
void check_on_es(const Model& model, const std::vector<Array>& inputs, tp_kernel_set kernels = TP_KERNELS_MOBILE,
                 double share = 2e-5) {
    const EsHost host(true);
    tensorpass::Instance instance = host.instantiate(model);
    configure(instance, 0, kernels);
    check_close(run(instance, model, inputs), evaluate(model, inputs), share);
    std::set<std::string> sources;
    collect_shaders(instance, sources);
}

void check_on_es(const Model& model) {
    check_on_es(model, random_inputs(model));
}

Tensors inputs_of(ModelBuilder& m, int count, const Shape& shape, ElementType type = ElementType::Float32) {
    Tensors inputs;
    for (int i = 0; i < count; ++i) inputs.push_back(m.input(fmt::format("{} {}", to_string(shape), i), shape, type));
    return inputs;
}

TEST_CASE("ES: every kernel is valid GLSL ES 3.10, within the guaranteed limits") {
    const EsHost host(true);
    std::set<std::string> sources;
    for (const toolkit::KernelCase& each : toolkit::kernel_cases()) {
        for (const tp_kernel_set kernels : {TP_KERNELS_SOFTWARE, TP_KERNELS_MOBILE, TP_KERNELS_AMD}) {
            INFO(each.name, ", kernel set ", kernels);
            tensorpass::Instance instance = host.instantiate(each.model);
            configure(instance, 0, kernels);
            collect_shaders(instance, sources);
        }
    }
    CHECK(sources.size() > 100);
    check_with_glslang(sources);
}

TEST_CASE("ES: arithmetic is as exact with no `precise` as with it") {
    const EsHost host(true);
    for (const toolkit::ArithmeticCase& each : toolkit::arithmetic_cases()) {
        INFO(each.name);
        tensorpass::Instance instance = host.instantiate(each.model);
        const Array actual = run(instance, each.model, {each.input})[0];
        CHECK(each.compare(actual, evaluate(each.model, {each.input})[0]).value_or("") == "");
    }
}

TEST_CASE("ES: a network runs under each kind of profile") {
    const Model model = image_network({1, 3, 9, 11});
    for (const tp_kernel_set kernels : {TP_KERNELS_SOFTWARE, TP_KERNELS_MOBILE})
        check_on_es(model, random_inputs(model), kernels);
}

TEST_CASE("ES: operators with more inputs than a shader has storage blocks are split") {
    ModelBuilder m;
    SUBCASE("a sum and a concatenation") {
        const Tensors inputs = inputs_of(m, 9, {3, 5});
        check_on_es(m.finish({m.op("Sum", inputs), m.op("Concat", inputs, {{"axis", int64_t{1}}})}));
    }
    SUBCASE("a normalisation whose parameters are inputs") {
        const Tensors p = inputs_of(m, 4, {3});
        const TensorIndex x = m.input("x", {2, 3, 4});
        check_on_es(m.finish({m.op("BatchNormalization", {x, p[0], p[1], p[2], m.op("Abs", {p[3]})})}));
    }
    SUBCASE("a product of two quantised tensors, each with a table of scales and zero points") {
        const auto real = [&](const std::string& name, const Shape& shape, int64_t axis) {
            return m.op("DequantizeLinear",
                        {m.input(name, shape, ElementType::Int8), m.input(name + " scale", {shape[axis]}),
                         m.input(name + " zero", {shape[axis]}, ElementType::Int8)},
                        {{"axis", axis}});
        };
        check_on_es(m.finish({m.op("MatMul", {real("a", {5, 8}, 1), real("b", {8, 6}, 1)})}));
    }
    SUBCASE("a recurrent cell with its states and peepholes") {
        const Tensors state = inputs_of(m, 2, {1, 2, 4});
        const Tensors inputs{m.input("x", {3, 2, 5}),
                             m.random({1, 16, 5}),
                             m.random({1, 16, 4}),
                             m.random({1, 32}),
                             m.omitted(),
                             state[0],
                             state[1],
                             m.random({1, 12})};
        check_on_es(m.finish(m.op("LSTM", inputs, {{"hidden_size", int64_t{4}}}, 3)));
    }
}

TEST_CASE("ES: an integer's power needs no float64") {
    ModelBuilder m;
    const Model model = m.finish({m.op("Pow", {m.input("x", {4}, ElementType::Int64), m.input("p", {4})})});
    check_on_es(model, {int64s({3, 49, 1000, -7}), floats({4}, {30, 0.5, 1.25, 3})});
}

TEST_CASE("ES: float64 is refused by name") {
    const EsHost host(false);
    const Model model = x_to_y(
        {4}, [](ModelBuilder& m, TensorIndex x) { return m.op("Sqrt", {x}); }, ElementType::Float64);
    tensorpass::Instance instance = host.instantiate(model);
    for (const char* text : {"Sqrt_0", "needs float64, which OpenGL ES does not have"})
        check_fails(TP_ERROR_UNSUPPORTED, text, [&] { run(instance, model, random_inputs(model)); });
}

}  // namespace
}  // namespace tp::test
