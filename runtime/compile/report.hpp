#pragma once

#include <span>

#include "runtime/compile/plan.hpp"

namespace tp::compile {

struct ReportOptions {
    bool json = false;
    bool glsl = false;
    bool primitives = false;
    /// The measured time of each pass in milliseconds. It may be empty.
    std::span<const double> times;
};

/// The kinds of access that wait at a barrier of these bits.
std::vector<std::string> barrier_names(uint32_t bits);

/// Describes the plan's passes, barriers, memory and costs, as text or JSON.
std::string report(const Model& model, const Plan& plan, const ReportOptions& options);

}  // namespace tp::compile
