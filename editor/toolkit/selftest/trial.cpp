#include "editor/toolkit/selftest/trial.hpp"

#include <algorithm>

#include "editor/importer/arrays/test_case.hpp"
#include "editor/toolkit/program/exit_status.hpp"
#include "editor/toolkit/program/json.hpp"
#include "runtime/asset/asset.hpp"

namespace tp::toolkit {

Trial::Trial(const tensorpass::Context& context, std::string name, const Model& model, const std::vector<Array>& inputs,
             const PlanOptions& options)
    : failure_{.name = std::move(name), .variant = options.variant} {
    try {
        session_.emplace(context, ModelFile{model, asset::encode(model)}, options);
        session_->write(inputs);
        const Json plan = Json::parse(session_->report(TP_REPORT_JSON | TP_REPORT_GLSL));
        passes = plan["passes"].size();
        for (const Json& pass : plan["passes"]) {
            const std::string kernel = pass["kernel"];
            const std::string detail = pass["variant"];
            shaders[plan["glsl"][pass["program"].get<size_t>()]] = kernel;
            failure_.kernels.insert(detail.empty() ? kernel : fmt::format("{} ({})", kernel, detail));
        }
    } catch (const std::exception& error) {
        failure_.message = message_of(error);
        session_.reset();
    }
}

bool Trial::check(SelfTestReport& report, const std::string& group, const Judge& judge) {
    try {
        const std::vector<Array> outputs = session_ ? session_->run() : std::vector<Array>{};
        for (size_t i = 0; i < outputs.size() && failure_.message.empty(); ++i) {
            if (const std::optional<std::string> wrong = judge(outputs[i], i))
                failure_.message = outputs.size() > 1 ? fmt::format("output {}: {}", i, *wrong) : *wrong;
        }
    } catch (const std::exception& error) {
        failure_.message = message_of(error);
    }
    return record(report, group);
}

std::optional<double> Trial::time(SelfTestReport& report, const std::string& group,
                                  const std::function<double(Session& session)>& measure) {
    try {
        if (session_) return measure(*session_);
    } catch (const std::exception& error) {
        failure_.message = message_of(error);
    }
    record(report, group);
    return std::nullopt;
}

bool Trial::record(SelfTestReport& report, const std::string& group) {
    SelfTestReport::Group& counts = group_named(report, group);
    ++counts.cases;
    for (const auto& shader : shaders) counts.kernels.insert(shader.second);
    if (failure_.message.empty()) return true;
    ++counts.failed;
    failure_.group = group;
    report.failures.push_back(failure_);
    return false;
}

SelfTestReport::Group& group_named(SelfTestReport& report, const std::string& name) {
    const auto found = std::ranges::find(report.groups, name, &SelfTestReport::Group::name);
    return found != report.groups.end() ? *found : report.groups.emplace_back(SelfTestReport::Group{name});
}

Trial::Judge close_to(std::vector<Array> expected, double share) {
    return [expected = std::move(expected), share](const Array& actual, size_t output) {
        return importer::compare(actual, expected.at(output), {share});
    };
}

}  // namespace tp::toolkit
