// Runs the public suites again, on a driver that is as inexact as GLSL allows.
#include <fmt/format.h>

#include "editor/importer/arrays/test_case.hpp"
#include "editor/toolkit/running/case_runner.hpp"
#include "tests/support/inexact_rig.hpp"
#include "tests/support/shared.hpp"

namespace tp::test {
namespace {

/// Refusals are ignored here. They do not depend on the driver's arithmetic, and suites_test.cpp checks them.
void check_suite(const std::string& suite) {
    InexactRig rig;
    size_t passed = 0;
    size_t inexact = 0;
    for (const std::filesystem::path& folder : importer::find_cases(shared_path(suite))) {
        const auto passes = [&](int direction) {
            rig.direction = direction;
            const toolkit::CaseResult result =
                toolkit::run_case(rig.context, folder, {.kernel_set = TP_KERNELS_HARDWARE});
            if (result.verdict != toolkit::Verdict::Refused) {
                CHECK_MESSAGE(result.verdict == toolkit::Verdict::Passed, folder.string(), ", direction ", direction,
                              ": ", result.message);
            }
            return result.verdict == toolkit::Verdict::Passed;
        };
        const int64_t before = rig.inexact_dispatches;
        if (!passes(1)) continue;
        const bool is_inexact = rig.inexact_dispatches > before;
        inexact += is_inexact ? 1 : 0;
        passed += !is_inexact || passes(-1) ? 1 : 0;
    }
    CHECK(inexact > 0);
    fmt::print("{}, inexact: {} passed, of which {} use something inexact\n", suite, passed, inexact);
}

}  // namespace

TEST_SUITE("slow") {
    TEST_CASE("ONNX's suite passes with inexact built-ins" * doctest::skip(lacks_shared())) {
        check_suite("onnx-suite");
    }

    TEST_CASE("the edge cases and the reported cases pass with inexact built-ins" * doctest::skip(lacks_shared())) {
        check_suite("edge-cases");
        check_suite("reported-cases");
    }
}

}  // namespace tp::test
