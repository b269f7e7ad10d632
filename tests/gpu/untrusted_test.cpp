// Extreme numbers in a model must still give shaders that compile.
#include <cmath>
#include <limits>
#include <nlohmann/json.hpp>

#include "tests/gpu/against_cpu.hpp"
#include "tests/gpu/glslang.hpp"

namespace tp::test {

TEST_CASE("attributes that are not finite give valid GLSL, and the CPU's results") {
    using Limits = std::numeric_limits<float>;
    const Rig rig;
    std::set<std::string> sources;
    for (const ElementType type : {ElementType::Float16, ElementType::Float32, ElementType::Float64}) {
        ModelBuilder m;
        const TensorIndex x = m.input("x", {4}, type);
        ModelBuilder::Tensors outputs;
        for (const float alpha : {Limits::quiet_NaN(), Limits::infinity(), -Limits::infinity()})
            outputs.push_back(m.op("LeakyRelu", {x}, {{"alpha", alpha}}));
        const Model model = m.finish(outputs);
        const std::vector<Array> inputs{Array::from_doubles(type, {4}, std::vector<double>{-2, -1, 1, 2})};
        const std::vector<Array> expected = evaluate(model, inputs);
        tensorpass::Instance instance = rig.instantiate(model);
        const std::vector<Array> results = run(instance, model, inputs);
        for (size_t output = 0; output < outputs.size(); ++output) {
            for (int64_t i = 0; i < 4; ++i) {
                const double want = expected[output].real(i);
                const double got = results[output].real(i);
                INFO(to_string(type), " output ", output, ": ", got, " for ", want);
                CHECK((std::isnan(want) ? std::isnan(got) : got == want));
            }
        }
        const auto plan = nlohmann::json::parse(plan_report(instance, TP_REPORT_JSON | TP_REPORT_GLSL));
        for (const std::string source : plan["glsl"]) sources.insert(source);
    }
    CHECK(sources.size() == 7);  // Except in float64, two of the three outputs share a pass.
    check_with_glslang(sources);
}

TEST_CASE("a transposed convolution whose stride is wider than its result agrees with the CPU") {
    Rig rig;
    const Model model = x_to_y({1, 4, 1, 1}, [](ModelBuilder& m, TensorIndex x) {
        return m.op("ConvTranspose", {x, m.random({4, 8, 2, 2})}, {{"strides", Shape(2, 500'000'000)}});
    });
    check_against_cpu(rig, model, kTwoVariants);
}

}  // namespace tp::test
