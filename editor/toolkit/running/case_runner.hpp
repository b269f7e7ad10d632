#pragma once

#include <filesystem>
#include <string>

#include "editor/toolkit/running/plan_options.hpp"
#include "tensorpass.hpp"

namespace tp::toolkit {

enum class Verdict {
    Passed,
    Refused,  ///< Tensorpass reported that it does not support the model.
    Wrong,    ///< It ran, and an output differs from the expected one.
    Error,    ///< Anything else, such as a damaged case or a fault in the driver or in Tensorpass.
};

struct CaseResult {
    Verdict verdict = Verdict::Passed;
    /// The reason in one line, or empty if the case passed.
    std::string message;
};

/// Imports the case in `folder` (see editor/importer/arrays/test_case.hpp), and runs all its data sets on one instance
/// of the asset. The context's GL context must be current. Failures are returned, never thrown.
CaseResult run_case(const tensorpass::Context& context, const std::filesystem::path& folder,
                    const PlanOptions& options = {});

}  // namespace tp::toolkit
