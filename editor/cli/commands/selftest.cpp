#include "editor/toolkit/selftest/selftest.hpp"

#include "editor/cli/commands.hpp"
#include "editor/toolkit/program/json.hpp"
#include "editor/toolkit/running/session.hpp"

namespace tp::cli {

void selftest_command(const Arguments& arguments) {
    toolkit::Device device(arguments.device);
    const toolkit::SelfTestOptions options{arguments.plan, arguments.only, arguments.flags};
    const toolkit::SelfTestReport report =
        toolkit::self_test(device.context, options, toolkit::progress_bar("testing"));
    arguments.json ? toolkit::print_json(report.json()) : fmt::print("{}", report.text());
    if (!report.failures.empty()) throw std::runtime_error(report.verdict() + "; please attach the report to a bug");
}

}  // namespace tp::cli
