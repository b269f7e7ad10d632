#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "plugin/demo/graphics.hpp"

namespace tp::example {

/// The command-line options that every example takes.
struct Options {
    std::string name;
    std::string summary;
    std::string model;
    demo::Size size{960, 540};
    /// The number of frames to draw, or 0 to run until the window closes.
    int frames = 0;
    std::string screenshot;
    bool headless = false;
    /// The number of frames to draw for a screenshot if `frames` is 0. Ten are enough for the timers to have results.
    int screenshot_frames = 10;
    /// If an example gives this a default, it accepts --budget.
    std::optional<float> budget_ms;
    std::string model_help = "A .tpass asset, from `tensorpass import`; by default, the sample";

    /// A flag of the example's own, and where its value goes.
    struct Flag {
        const char* name;
        const char* syntax;
        const char* help;
        std::string* value;
    };
    std::vector<Flag> flags;
};

/// The body of main(). It parses the command line, with `options` as the defaults, and calls `example`. It returns the
/// exit status: 0 for success, 1 after printing an exception's message, and 2 for wrong usage.
int run_example(int argc, char** argv, Options options, const std::function<void(const Options&)>& example);

}  // namespace tp::example
