// Prints the self-test's report, as text and as JSON.
#include <fmt/ranges.h>

#include "editor/toolkit/program/json.hpp"
#include "editor/toolkit/selftest/selftest.hpp"

namespace tp::toolkit {
namespace {

constexpr double kGiga = 1e9;

std::string device_text(const SelfTestReport& report) {
    std::string text = fmt::format("Tensorpass {} self-test\n\n", report.version);
    const auto line = [&](std::string_view name, const auto& value) { text += fmt::format("{:<24}{}\n", name, value); };
    line("renderer", report.renderer + (report.software ? ", a software driver" : ""));
    line("OpenGL", report.gl_version);
    line("profile", report.profile);
    if (!report.flags.empty()) line("flags", report.flags);
    for (const auto& [name, value] : report.limits) line(name, value);
    return text;
}

std::string checks_text(const SelfTestReport& report) {
    std::string text = fmt::format("\n{:<28}{:>6}{:>8}  {}\n", "Checked", "cases", "failed", "kernels");
    for (const SelfTestReport::Group& group : report.groups) {
        const std::string kernels = fmt::format("{}", fmt::join(group.kernels, " "));
        text += fmt::format("{:<28}{:>6}{:>8}  {}\n", group.name, group.cases, group.failed,
                            group.cases == 0 ? "it changes no case's shaders" : kernels);
    }
    if (!report.failures.empty()) text += "\nFailures\n";
    for (const SelfTestReport::Failure& failure : report.failures) {
        const std::string message = failure.message.substr(0, failure.message.find_last_not_of('\n') + 1);
        text += fmt::format("FAIL '{}', in {}\n     kernels: {}\n     {}\n", failure.name, failure.group,
                            fmt::join(failure.kernels, ", "), message);
    }
    return text;
}

std::string timings_text(const SelfTestReport& report) {
    if (!report.peaks) return "\nNothing was timed.\n";
    std::string text = fmt::format("\nMeasured peaks: {:.1f} GFLOP/s and {:.1f} GB/s\n", report.peaks->flops / kGiga,
                                   report.peaks->bytes / kGiga);
    if (report.software) text += "This driver runs shaders on the CPU, so these are not a GPU's figures.\n";
    text += fmt::format("\n{:<30}{:<24}{:>6}{:>10}{:>18}{:>9}\n", "Timed", "size", "passes", "ms", "rate", "of peak");
    for (const SelfTestReport::Timing& timing : report.timings) {
        text += fmt::format("{:<30}{:<24}{:>6}{:>10.3f}{:>10.1f} {:<7}{:>8.1f}%\n", timing.name, timing.size,
                            timing.passes, timing.seconds * 1e3, timing.rate / kGiga,
                            timing.by_bytes ? "GB/s" : "GFLOP/s", timing.share * 100);
    }
    return text;
}

}  // namespace

int SelfTestReport::checks() const {
    int count = 0;
    for (const Group& group : groups) count += group.cases;
    return count;
}

std::string SelfTestReport::verdict() const {
    return fmt::format("{} of {} checks {}", failures.empty() ? checks() : std::ssize(failures), checks(),
                       failures.empty() ? "passed" : "failed");
}

std::string SelfTestReport::text() const {
    return fmt::format("{}{}{}\n{}, in {:.0f} s.\n", device_text(*this), checks_text(*this), timings_text(*this),
                       verdict(), seconds);
}

Json SelfTestReport::json() const {
    Json json{{"version", version},       {"renderer", renderer},     {"gl_version", gl_version},
              {"software", software},     {"profile", profile},       {"flags", flags},
              {"limits", Json::object()}, {"checked", Json::array()}, {"failures", Json::array()},
              {"peaks", nullptr},         {"timings", Json::array()}, {"seconds", seconds}};
    for (const auto& [name, value] : limits) json["limits"][name] = value;
    for (const Group& group : groups) {
        json["checked"].push_back(
            {{"group", group.name}, {"cases", group.cases}, {"failed", group.failed}, {"kernels", group.kernels}});
    }
    for (const Failure& failure : failures) {
        json["failures"].push_back({{"case", failure.name},
                                    {"group", failure.group},
                                    {"variant", failure.variant},
                                    {"kernels", failure.kernels},
                                    {"message", failure.message}});
    }
    if (peaks) json["peaks"] = {{"gflop_per_s", peaks->flops / kGiga}, {"gb_per_s", peaks->bytes / kGiga}};
    for (const Timing& timing : timings) {
        json["timings"].push_back({{"case", timing.name},
                                   {"size", timing.size},
                                   {"passes", timing.passes},
                                   {"ms", timing.seconds * 1e3},
                                   {timing.by_bytes ? "gb_per_s" : "gflop_per_s", timing.rate / kGiga},
                                   {"share_of_peak", timing.share}});
    }
    return json;
}

}  // namespace tp::toolkit
