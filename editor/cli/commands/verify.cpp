#include <algorithm>
#include <cstdio>
#include <map>

#include "editor/cli/commands.hpp"
#include "editor/importer/arrays/test_case.hpp"
#include "editor/toolkit/running/case_runner.hpp"
#include "editor/toolkit/running/session.hpp"
#include "runtime/model/file.hpp"

namespace tp::cli {
namespace {

namespace fs = std::filesystem;

std::vector<fs::path> gather_cases(const std::vector<std::string>& folders) {
    std::vector<fs::path> cases;
    for (const std::string& folder : folders) {
        const std::vector<fs::path> found = importer::find_cases(path_from_utf8(folder));
        if (found.empty()) {
            fail(Fault::File,
                 "{} holds no case; a case is a folder with model.onnx or model.tflite, and test_data_set_0",
                 quote(folder));
        }
        cases.insert(cases.end(), found.begin(), found.end());
    }
    return cases;
}

void print_result(const fs::path& folder, const toolkit::CaseResult& result) {
    const std::string name = printable(to_utf8(folder));
    switch (result.verdict) {
        case toolkit::Verdict::Passed: fmt::print("pass    {}\n", name); break;
        case toolkit::Verdict::Refused: fmt::print("refused {}: {}\n", name, result.message); break;
        case toolkit::Verdict::Wrong: fmt::print("FAIL    {}: wrong answer: {}\n", name, result.message); break;
        case toolkit::Verdict::Error: fmt::print("FAIL    {}: error: {}\n", name, result.message); break;
    }
    std::fflush(stdout);
}

}  // namespace

void verify_command(const Arguments& arguments) {
    const std::vector<fs::path> cases = gather_cases(arguments.cases);
    const toolkit::Device device(arguments.device);
    std::map<toolkit::Verdict, size_t> counts;
    std::string first_failure;
    for (const fs::path& folder : cases) {
        const toolkit::CaseResult result = toolkit::run_case(device.context, folder, arguments.plan);
        print_result(folder, result);
        ++counts[result.verdict];
        if (first_failure.empty() && result.verdict != toolkit::Verdict::Passed) {
            first_failure = quote_path(folder) + ": " + result.message;
        }
    }
    const size_t failed = cases.size() - counts[toolkit::Verdict::Passed];
    fmt::print("{} passed, {} failed\n", counts[toolkit::Verdict::Passed], failed);
    if (failed > 0) {
        throw std::runtime_error(
            fmt::format("{} of {} cases did not pass ({} refused, {} wrong, {} in error); first {}", failed,
                        cases.size(), counts[toolkit::Verdict::Refused], counts[toolkit::Verdict::Wrong],
                        counts[toolkit::Verdict::Error], first_failure));
    }
}

}  // namespace tp::cli
