#include <algorithm>
#include <chrono>

#include "editor/cli/commands.hpp"
#include "editor/toolkit/program/json.hpp"
#include "editor/toolkit/running/session.hpp"

namespace tp::cli {
namespace {

using Clock = std::chrono::steady_clock;

/// This many runs after the first are not timed, so that the driver can finish the work that it put off.
constexpr int kWarmUpRuns = 2;

double milliseconds_since(Clock::time_point start) {
    return std::chrono::duration<double, std::milli>(Clock::now() - start).count();
}

struct Times {
    double first_result = 0;
    /// The time of each run, in ascending order.
    std::vector<double> runs;

    double median() const { return (runs[(runs.size() - 1) / 2] + runs[runs.size() / 2]) / 2; }
    double p90() const { return runs[ceil_div(std::ssize(runs) * 9, 10) - 1]; }
};

std::vector<double> time_runs(toolkit::Session& session, const std::vector<Array>& inputs, int count) {
    for (int run = 0; run < kWarmUpRuns; ++run) session.run(inputs);
    std::vector<double> times(count);
    for (double& time : times) {
        const Clock::time_point start = Clock::now();
        session.run(inputs);
        time = milliseconds_since(start);
    }
    std::ranges::sort(times);
    return times;
}

toolkit::Json to_json(const Times& times, const tp_context_info& driver) {
    return {{"median_ms", times.median()},           {"min_ms", times.runs.front()},    {"p90_ms", times.p90()},
            {"first_result_ms", times.first_result}, {"runs", times.runs.size()},       {"warm_up_runs", kWarmUpRuns},
            {"renderer", driver.renderer},           {"software", driver.software != 0}};
}

void print_text(const toolkit::Json& summary) {
    for (const auto& item : summary.items()) {
        const toolkit::Json& value = item.value();
        const std::string text = value.is_number_float() ? fmt::format("{:.3f}", value.get<double>())
                                 : value.is_string()     ? value.get<std::string>()
                                                         : value.dump();
        fmt::print("{:<16} {}\n", item.key(), text);
    }
}

}  // namespace

void bench_command(const Arguments& arguments) {
    const toolkit::ModelFile file = toolkit::load_model(arguments.model, arguments.options.shapes);
    toolkit::InputShapes settled = toolkit::settle_shapes(file.model);
    const std::vector<Array> inputs = toolkit::seeded_inputs(file.model, settled.shapes);
    toolkit::Json shapes = toolkit::Json::array();
    for (size_t i = 0; i < settled.shapes.size(); ++i) {
        const Tensor& input = file.model.tensors[file.model.main().inputs[i]];
        shapes.push_back({{"name", input.name}, {"shape", settled.shapes[i]}});
    }

    const toolkit::Device device(arguments.device);
    const Clock::time_point start = Clock::now();
    toolkit::Session session(device.context, file, arguments.plan);
    session.run(inputs);
    Times times{milliseconds_since(start)};
    times.runs = time_runs(session, inputs, arguments.runs);

    const tp_context_info driver = device.context.info();
    if (driver.software)
        settled.notes.emplace_back("this driver runs shaders on the CPU, so these are not a GPU's times");
    const std::string passes =
        arguments.passes ? session.report(TP_REPORT_TIMES | (arguments.json ? TP_REPORT_JSON : 0)) : "";
    toolkit::Json summary = to_json(times, driver);
    if (arguments.json) {
        summary["inputs"] = shapes;
        summary["notes"] = settled.notes;
        if (arguments.passes) summary["plan"] = toolkit::Json::parse(passes);
        toolkit::print_json(summary);
        return;
    }
    fmt::print("{}", passes);
    print_text(summary);
    for (const std::string& note : settled.notes) fmt::print("note: {}\n", note);
}

}  // namespace tp::cli
