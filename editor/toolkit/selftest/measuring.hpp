#pragma once

#include <glad/gl.h>

#include <functional>

#include "editor/toolkit/selftest/selftest.hpp"

namespace tp::toolkit {

/// Returns the seconds that the GPU work issued by `issue` takes when it runs back to back. It repeats the work until
/// the time is long enough to trust, and takes the best of a few such batches.
double seconds_for(const GladGLContext& gl, const std::function<void()>& issue);

/// Measures the device's peak rates of arithmetic and of copying. Both are checked like any case. If either is wrong,
/// the device's times mean nothing, and so this returns nothing.
std::optional<SelfTestReport::Peaks> measure_peaks(tensorpass::Context& context, const GladGLContext& gl,
                                                   SelfTestReport& report);

}  // namespace tp::toolkit
