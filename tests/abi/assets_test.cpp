// Assets that a release wrote must open for ever. Never change or remove a file in assets/.
#include <doctest/doctest.h>

#include "runtime/asset/asset.hpp"
#include "tests/abi/format_1.hpp"
#include "tests/support/networks.hpp"

namespace tp::test {
namespace {

Model released(const std::string& name) {
    return asset::load(TENSORPASS_SOURCE_DIR "/tests/abi/assets/" + name + ".tpass");
}

}  // namespace

TEST_CASE("every property of format version 1 is read") {
    const Model read = released("every_property");
    const Model expected = format_1_model();
    CHECK(read.tensors == expected.tensors);
    CHECK(read.graphs == expected.graphs);
    CHECK(read.settings == expected.settings);
    CHECK(as_text(read.blob.whole().span()) == as_text(expected.blob.whole().span()));
}

// The sample policy gives 0.99918 and -0.98117 in float32, by ONNX Runtime. Each precision moves that a little.
TEST_CASE("shrunk assets of format version 1 give the results that they gave") {
    struct Case {
        const char* name;
        double x, y;
    };
    for (const Case& each :
         {Case{"policy_float16", 0.9991766, -0.9812175}, Case{"policy_int8-weights", 0.9991816, -0.9809747},
          Case{"policy_int4-weights", 0.9995528, -0.9639976}, Case{"policy_int8", 0.9991599, -0.9805693}}) {
        INFO(std::string(each.name));
        const Array action =
            evaluate(released(each.name), {floats({1, 10}, {1, -0.5, 0.5, 0, -3, 2, 1, -3, -2, 1})})[0];
        CHECK(std::abs(action.real(0) - each.x) < 1e-5);
        CHECK(std::abs(action.real(1) - each.y) < 1e-5);
    }
}

}  // namespace tp::test
