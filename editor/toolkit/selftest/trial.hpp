#pragma once

#include <functional>
#include <map>

#include "editor/toolkit/running/session.hpp"
#include "editor/toolkit/selftest/selftest.hpp"

namespace tp::toolkit {

/// One model that the self-test plans and runs in one way. Nothing here throws for a failure of the model or the
/// driver.
class Trial {
public:
    /// Says how an output is wrong, if it is.
    using Judge = std::function<std::optional<std::string>(const Array& actual, size_t output)>;

    /// Writes the inputs and makes the plan, but compiles nothing.
    Trial(const tensorpass::Context& context, std::string name, const Model& model, const std::vector<Array>& inputs,
          const PlanOptions& options);

    /// Runs the model, and counts it in the report's group of that name. Returns false if it adds a failure.
    bool check(SelfTestReport& report, const std::string& group, const Judge& judge);

    /// Returns the seconds that `measure` gives. If it throws, this adds a failure and returns nothing.
    std::optional<double> time(SelfTestReport& report, const std::string& group,
                               const std::function<double(Session& session)>& measure);

    /// The name of the kernel that each of the plan's shaders comes from, by its source.
    std::map<std::string, std::string> shaders;
    size_t passes = 0;

    bool planned() const { return session_.has_value(); }

private:
    /// Counts a check in the group. Returns false if it has failed.
    bool record(SelfTestReport& report, const std::string& group);

    std::optional<Session> session_;
    SelfTestReport::Failure failure_;
};

/// Finds the report's group of this name, or adds it.
SelfTestReport::Group& group_named(SelfTestReport& report, const std::string& name);

/// Returns a judge that lets floats differ from `expected` by this share of its largest magnitude.
Trial::Judge close_to(std::vector<Array> expected, double share);

}  // namespace tp::toolkit
