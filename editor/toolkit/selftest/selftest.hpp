#pragma once

#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "editor/toolkit/jobs/progress.hpp"
#include "editor/toolkit/running/plan_options.hpp"
#include "tensorpass.hpp"

// Checks the kernels on the present device against the CPU evaluator, and times the main ones. It needs no files.
namespace tp::toolkit {

struct SelfTestOptions {
    /// If this names a variant, every case uses it and no other is tried.
    PlanOptions plan;
    /// Only the cases whose names contain this text are run.
    std::string only;
    /// The command line's flags, which the report repeats.
    std::string flags;
};

struct SelfTestReport {
    /// The cases that were checked in one way, such as with one variant.
    struct Group {
        std::string name;
        int cases = 0;
        int failed = 0;
        std::set<std::string> kernels;
    };

    struct Failure {
        std::string name;
        std::string group;
        std::string variant;
        /// The kernels of the plan, each with its tile if it has one.
        std::set<std::string> kernels;
        /// The first wrong value, or the error.
        std::string message;
    };

    /// In operations and bytes for each second. A multiply-add is two operations, and a copied byte counts twice.
    struct Peaks {
        double flops = 0;
        double bytes = 0;
    };

    struct Timing {
        std::string name;
        std::string size;
        size_t passes = 0;
        double seconds = 0;
        /// Whether `rate` counts bytes and not operations, and so which peak `share` is of.
        bool by_bytes = false;
        double rate = 0;
        double share = 0;
    };

    std::string version;
    std::string renderer;
    std::string gl_version;
    bool software = false;
    std::string profile;
    std::string flags;
    std::vector<std::pair<std::string, int64_t>> limits;

    std::vector<Group> groups;
    std::vector<Failure> failures;
    /// This is empty if nothing was timed.
    std::optional<Peaks> peaks;
    std::vector<Timing> timings;
    double seconds = 0;

    int checks() const;
    /// Returns a summary, such as "2 of 120 checks failed".
    std::string verdict() const;
    std::string text() const;
    nlohmann::ordered_json json() const;
};

/// Runs the self-test in a context whose GL context is a current HeadlessContext. A case that fails goes into the
/// report, and the rest still run. Throws only if the watcher cancels, or the options are wrong.
SelfTestReport self_test(tensorpass::Context& context, const SelfTestOptions& options, const Watcher& watcher);

}  // namespace tp::toolkit
