#include <algorithm>
#include <chrono>

#include "editor/cli/commands.hpp"
#include "editor/toolkit/files/input_files.hpp"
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

/// With no --input, state is random too, as it is in a game that has been running.
std::vector<Array> choose_inputs(const Model& model, const toolkit::GivenInputs& given, const toolkit::Device& device,
                                 const Arguments& arguments, std::vector<std::string>& notes) {
    if (arguments.inputs.empty()) {
        const toolkit::InputShapes settled = toolkit::settle_shapes(model);
        notes = settled.notes;
        return toolkit::seeded_inputs(model, settled.shapes);
    }
    toolkit::Pictures pictures(device, model);
    return toolkit::read_inputs(model, given, pictures, {arguments.sample_rate, false, warn}, &notes);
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
    const toolkit::ModelFile file =
        toolkit::load_model(arguments.model, arguments.options.shapes, arguments.options.images);
    const toolkit::GivenInputs given = toolkit::assign_inputs(file.model, arguments.inputs, warn);
    const toolkit::Device device(arguments.device);
    std::vector<std::string> notes;
    const std::vector<Array> inputs = choose_inputs(file.model, given, device, arguments, notes);
    toolkit::Json shapes = toolkit::Json::array();
    for (size_t i = 0; i < inputs.size(); ++i) {
        const Tensor& input = file.model.tensors[file.model.main().inputs[i]];
        shapes.push_back({{"name", input.name}, {"shape", inputs[i].shape}});
    }

    const Clock::time_point start = Clock::now();
    toolkit::Session session(device.context, file, arguments.plan);
    session.run(inputs);
    Times times{milliseconds_since(start)};
    times.runs = time_runs(session, inputs, arguments.runs);

    const tp_context_info driver = device.context.info();
    if (driver.software) notes.emplace_back("this driver runs shaders on the CPU, so these are not a GPU's times");
    const std::string passes =
        arguments.passes ? session.report(TP_REPORT_TIMES | (arguments.json ? TP_REPORT_JSON : 0)) : "";
    toolkit::Json summary = to_json(times, driver);
    if (arguments.json) {
        summary["inputs"] = shapes;
        summary["notes"] = notes;
        if (arguments.passes) summary["plan"] = toolkit::Json::parse(passes);
        toolkit::print_json(summary);
        return;
    }
    fmt::print("{}", passes);
    print_text(summary);
    for (const std::string& note : notes) fmt::print("note: {}\n", note);
}

}  // namespace tp::cli
