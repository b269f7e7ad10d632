#pragma once

#include <functional>

#include "editor/toolkit/selftest/model_builder.hpp"

namespace tp::toolkit {

/// A layer at a realistic size, and the least work that any kernel must do for it.
struct Workload {
    std::string size;
    Model model;
    /// Two for each multiply-add. It is 0 for a layer whose speed is bound by memory.
    double flops = 0;
    /// The bytes that such a layer must read and write.
    double bytes = 0;
};

struct TimedCase {
    std::string name;
    /// The small size suits the CPU evaluator and slow devices. The large one can fill a graphics card.
    std::function<Workload(bool large)> make;
};

std::vector<TimedCase> timed_cases();

}  // namespace tp::toolkit
