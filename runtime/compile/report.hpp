#pragma once

#include <span>

#include "runtime/compile/plan.hpp"

namespace tp::compile {

struct ReportOptions {
    bool json = false;
    bool glsl = false;
    bool primitives = false;
    /// The measured time of each pass of the first segment in milliseconds. It may be empty.
    std::span<const double> times;
};

/// The kinds of access that wait at a barrier of these bits.
std::vector<std::string> barrier_names(uint32_t bits);

/// A plan, and the sizes of a run of it.
struct Segment {
    const Plan* plan = nullptr;
    RunSizes sizes;
};

/// Describes the passes, barriers, memory and costs of each segment, as text or JSON. There must be at least one.
std::string report(const Model& model, std::span<const Segment> segments, const ReportOptions& options);

}  // namespace tp::compile
