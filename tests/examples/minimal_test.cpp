#include <cstdio>

#include "runtime/asset/asset.hpp"
#include "tests/examples/host.hpp"
#include "tests/support/networks.hpp"

using namespace tp;
using namespace tp::test;

constexpr const char* kPolicy = "'" TENSORPASS_SAMPLE_DIR "/crowd_policy.tpass'";

TEST_CASE_FIXTURE(Host, "the C example prints the action that the CPU computes") {
    REQUIRE_MESSAGE(run("", "tensorpass-minimal", kPolicy) == 0, read("err"));
    double x = 0;
    double y = 0;
    REQUIRE(std::sscanf(read("out").c_str(), "action: %lf %lf", &x, &y) == 2);
    const Model policy = asset::load(TENSORPASS_SAMPLE_DIR "/crowd_policy.tpass");
    const std::vector<double> expected =
        evaluate(policy, {floats({1, 10}, {3, 0, 0, 0, -3, 2, 1, -3, -2, 1})})[0].reals();
    CHECK(std::abs(x - expected[0]) < 2e-4);
    CHECK(std::abs(y - expected[1]) < 2e-4);
    CHECK(x > 0.5);
}

TEST_CASE_FIXTURE(Host, "the C and crowd examples refuse what they cannot run") {
    for (const char* example : {"tensorpass-minimal", "tensorpass-crowd"}) {
        CHECK(run("", example, "absent.tpass") == 1);
        CHECK(has(read("err"), "absent.tpass"));
        CHECK(run("", example, "'" TENSORPASS_SAMPLE_DIR "/upscaler_x2.tpass'") == 1);
        CHECK(has(read("err"), "observation"));
        CHECK(run("__EGL_VENDOR_LIBRARY_FILENAMES=absent.json", example, kPolicy) == 1);
        CHECK(has(read("err"), "OpenGL 4.3"));
    }
}
