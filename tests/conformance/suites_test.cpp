// Runs `tensorpass verify` on the public suites, and compares the failures with known_failures.txt.
#include <cstdlib>
#include <fstream>
#include <map>

#include "editor/importer/arrays/test_case.hpp"
#include "tests/support/rig.hpp"
#include "tests/support/scratch.hpp"
#include "tests/support/shared.hpp"

namespace tp::test {
namespace {

/// Splits "case: text".
std::pair<std::string, std::string> split(const std::string& line) {
    const size_t colon = line.find(": ");
    return {line.substr(0, colon), colon == std::string::npos ? "" : line.substr(colon + 2)};
}

void check_suite(const std::string& suite, const std::string& options = "") {
    std::map<std::string, std::string> known;
    std::ifstream list(TENSORPASS_SOURCE_DIR "/tests/conformance/known_failures.txt");
    REQUIRE(list.is_open());
    for (std::string line; std::getline(list, line);) {
        if (line.starts_with(suite)) known.insert(split(line));
    }

    const Scratch scratch;
    const int status = std::system(fmt::format("cd '{}' && '{}' verify {} {} >'{}' 2>&1", TENSORPASS_SHARED_DIR,
                                               TENSORPASS_PROGRAM, options, suite, to_utf8(scratch / "log"))
                                       .c_str());
    CHECK((status == 0) == known.empty());

    size_t passed = 0;
    size_t refused = 0;
    std::ifstream log(scratch / "log");
    for (std::string line; std::getline(log, line);) {
        INFO(line);
        CHECK_FALSE(line.starts_with("FAIL"));
        if (line.starts_with("pass ")) {
            ++passed;
            CHECK_MESSAGE(known.erase(line.substr(8)) == 0, "it passes now; take it out of known_failures.txt");
        } else if (line.starts_with("refused ")) {
            ++refused;
            const auto [name, message] = split(line.substr(8));
            const auto entry = known.extract(name);
            const std::string reason = entry ? entry.mapped() : "";
            CHECK_MESSAGE((!reason.empty() && contains(message, reason)), "known_failures.txt says: ", reason);
        }
    }
    for (const auto& entry : known) FAIL_CHECK("known_failures.txt lists a case that was not refused: ", entry.first);
    CHECK(passed + refused == importer::find_cases(shared_path(suite)).size());
    fmt::print("{}: {} passed, {} refused\n", suite, passed, refused);
}

}  // namespace

TEST_SUITE("slow") {
    TEST_CASE("ONNX's suite passes, but for the known refusals" * doctest::skip(lacks_shared())) {
        check_suite("onnx-suite");
    }

    TEST_CASE("the edge cases pass, but for the known refusals" * doctest::skip(lacks_shared())) {
        check_suite("edge-cases");
    }

    TEST_CASE("the reported cases pass with either set of kernels, but for the known refusals" *
              doctest::skip(lacks_shared())) {
        check_suite("reported-cases", "--kernels software");
        check_suite("reported-cases", "--kernels hardware");
    }

    TEST_CASE("the TFLite models pass" * doctest::skip(lacks_shared())) {
        check_suite("tflite-models");
    }
}

// `./run test profiles` runs this.
TEST_CASE("the suites pass under every hardware profile" * doctest::test_suite("profiles") * doctest::skip()) {
    for (const std::string profile : {"unknown", "amd", "intel", "nvidia", "mobile"}) {
        CAPTURE(profile);
        for (const char* suite : {"onnx-suite", "edge-cases", "reported-cases", "tflite-models"})
            check_suite(suite, "--kernels " + profile);
    }
}

}  // namespace tp::test
