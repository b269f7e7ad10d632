// Runs parts of the self-test on a sound driver, and on drivers that alter its shaders.
#include "editor/toolkit/selftest/selftest.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "runtime/model/error.hpp"
#include "tests/support/gl_hooks.hpp"
#include "tests/support/inexact_rig.hpp"

namespace tp::test {
namespace {

using namespace hooks;
using Report = toolkit::SelfTestReport;

Report run_only(Rig& rig, const std::string& only, const toolkit::PlanOptions& plan) {
    return toolkit::self_test(rig.context, {.plan = plan, .only = only}, [](float) { return true; });
}

/// The software profile has the same variants on every driver. Naming one of them saves trying the others.
toolkit::PlanOptions software(const char* variant = "") {
    return {.kernel_set = TP_KERNELS_SOFTWARE, .variant = variant};
}

/// A rig whose driver compiles `to` in place of the first `from` in each shader.
struct AlteringRig : Rig {
    AlteringRig(const std::string& from, const std::string& to) {
        TP_INSTEAD_ANY(ShaderSource) = [=](GLuint shader, GLsizei count, auto* texts, const GLint* sizes) {
            std::string glsl = joined_source(count, texts, sizes);
            if (const size_t at = glsl.find(from); at != std::string::npos) glsl.replace(at, from.size(), to);
            const char* text = glsl.c_str();
            driver.ShaderSource(shader, 1, &text, nullptr);
        };
    }
    ~AlteringRig() {
        TP_INSTEAD_ANY(ShaderSource) = nullptr;
        monitor.take_problems();  // The driver reports a rejected shader as a GL error.
    }
};

TEST_CASE("self-test: a sound driver passes, and only the variants that change a shader are run") {
    Rig rig;
    const Report report = run_only(rig, "pointwise", software());
    INFO(report.text());
    CHECK(report.failures.empty());
    CHECK(report.groups.at(0).kernels.contains("pointwise"));
    const auto cases_of = [&](const char* name) {
        const auto group = std::ranges::find(report.groups, name, &Report::Group::name);
        return group == report.groups.end() ? -1 : group->cases;
    };
    CHECK(cases_of("free extents") == 1);
    CHECK(cases_of("variant storage-reads") == 1);
    CHECK(cases_of("variant direct") == 0);
    CHECK(contains(report.text(), "a software driver") == (rig.context.info().software != 0));
    CHECK_FALSE(report.peaks.has_value());
}

TEST_CASE("self-test: a shader that is rejected in one variant is named, and the rest still run") {
    // Only the variant that reads through storage blocks declares any as read-only.
    AlteringRig rig("readonly restrict buffer", "not GLSL");
    const Report report = run_only(rig, "pointwise", software());
    INFO(report.text());
    REQUIRE(report.failures.size() == 1);
    const nlohmann::ordered_json failure = report.json()["failures"][0];
    CHECK(failure["case"] == "pointwise");
    CHECK(failure["variant"] == "storage-reads");
    CHECK(contains(failure["kernels"].dump(), "pointwise"));
    CHECK(contains(report.failures[0].message, "could not compile"));
    CHECK(report.checks() > 3);
}

TEST_CASE("self-test: wrong sums and wrong rounding are found, with the first wrong value") {
    {
        AlteringRig rig("\nvoid main()", "\n#define fma(a, b, c) ((a) * (b) * 1.001 + (c))\nvoid main()");
        const Report report = run_only(rig, "one channel", software("direct"));
        CHECK(report.failures.size() == report.checks());
        CHECK(contains(report.text(), "FAIL 'one channel'"));
        CHECK(contains(report.text(), "elements differ; element "));
    }
    AlteringRig rig("\nvoid main()", "\n#define roundEven(x) floor((x) + 0.5)\nvoid main()");
    const Report report = run_only(rig, "rounding", {});
    REQUIRE(report.failures.size() == 1);
    CHECK(report.failures[0].message == "for the input -7.5, element 2 is -7, expected -8");
}

TEST_CASE("self-test: a driver that is only as inexact as GLSL allows passes the arithmetic") {
    InexactRig rig;
    for (const int direction : {1, -1}) {
        rig.direction = direction;
        // These are the cases whose names start with a topic.
        const Report report = run_only(rig, ": ", {.kernel_set = TP_KERNELS_HARDWARE});
        CHECK(report.checks() > 30);
        CHECK_MESSAGE(report.failures.empty(), report.text());
    }
}

TEST_CASE("self-test: a layer's rate follows from its time, and a device that executes nothing is not timed") {
    Rig rig;
    const Report report = run_only(rig, "small matrix product", software("direct"));
    REQUIRE_MESSAGE(report.timings.size() == 1, report.text());
    const Report::Timing& timing = report.timings[0];
    CHECK(timing.rate * timing.seconds == doctest::Approx(2.0 * 64 * 256 * 256));
    CHECK(timing.share == doctest::Approx(timing.rate / report.peaks.value().flops));

    TP_INSTEAD(DispatchCompute) = [](GLuint, GLuint, GLuint) {};
    const Report idle = run_only(rig, "small matrix product", software("direct"));
    CHECK(idle.failures.size() == idle.checks());
    CHECK(contains(idle.text(), "Nothing was timed"));
}

TEST_CASE("self-test: a count that no shader wrote is a failure, and not a size to allocate") {
    Rig rig;
    TP_INSTEAD(DispatchCompute) = [](GLuint, GLuint, GLuint) {};
    const Report report = run_only(rig, "suppression", software("direct"));
    CHECK(report.failures.size() == report.checks());
    CHECK(report.checks() > 0);
}

TEST_CASE("self-test: the watcher can cancel it") {
    Rig rig;
    CHECK_THROWS_WITH_AS(toolkit::self_test(rig.context, {}, [](float) { return false; }),
                         "the self-test was cancelled", Error);
    CHECK(rig.monitor.counts.dispatches == 0);
}

}  // namespace
}  // namespace tp::test
