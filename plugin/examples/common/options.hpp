#pragma once

#include <functional>
#include <optional>
#include <string>

#include "plugin/demo/graphics.hpp"

namespace tp::example {

/// The command line that every example takes.
struct Options {
    std::string name;
    std::string summary;
    std::string model;
    demo::Size size{960, 540};
    /// 0 runs until the window closes.
    int frames = 0;
    std::string screenshot;
    bool headless = false;
    /// The frame that is saved if `frames` is 0. Ten are enough for the timers to have results.
    int screenshot_frames = 10;
    /// An example that sets a default takes --budget.
    std::optional<float> budget_ms;
};

/// The body of main(): parses the command line over `options` and calls `example`. Returns the exit status: 0; 1 after
/// printing an exception's message; 2 for wrong usage.
int run_example(int argc, char** argv, Options options, const std::function<void(const Options&)>& example);

}  // namespace tp::example
