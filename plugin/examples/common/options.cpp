#include "plugin/examples/common/options.hpp"

#include <CLI/CLI.hpp>
#include <charconv>
#include <cstdio>
#include <limits>
#include <stdexcept>

namespace tp::example {
namespace {

demo::Size parse_size(const std::string& text) {
    constexpr int kLeast = 16;
    constexpr int kMost = 8192;
    demo::Size size;
    const char* end = text.data() + text.size();
    const char* cursor = std::from_chars(text.data(), end, size.width).ptr;
    if (*cursor == 'x') cursor = std::from_chars(cursor + 1, end, size.height).ptr;
    if (cursor == end && std::min(size.width, size.height) >= kLeast && std::max(size.width, size.height) <= kMost) {
        return size;
    }
    throw std::runtime_error("--size must be WIDTHxHEIGHT, each from " + std::to_string(kLeast) + " to " +
                             std::to_string(kMost) + ", such as 1280x720.");
}

}  // namespace

int run_example(int argc, char** argv, Options options, const std::function<void(const Options&)>& example) {
    try {
        CLI::App app(options.summary, options.name);
        app.allow_windows_style_options(false);  // A path may start with a slash there too.
        std::string size = std::to_string(options.size.width) + "x" + std::to_string(options.size.height);
        app.add_option("model", options.model, options.model_help);
        for (const Options::Flag& flag : options.flags)
            app.add_option(flag.name, *flag.value, flag.help)->type_name(flag.syntax);
        app.add_option("--size", size, "The size of the window")->type_name("WIDTHxHEIGHT")->capture_default_str();
        app.add_option("--frames", options.frames, "Stop after this many frames, each 1/60 s of animation")
            ->check(CLI::Range(1, std::numeric_limits<int>::max()).description(""));
        app.add_option("--screenshot", options.screenshot, "Save the last frame")->type_name("OUT.png");
        app.add_flag("--headless", options.headless, "Open no window, even if there is a display");
        if (options.budget_ms) {
            app.add_option("--budget", *options.budget_ms, "Milliseconds that the model may take in a frame")
                ->check(CLI::Range(0.001, 1000.0).description(""));
        }
        try {
            app.parse(argc, argv);
        } catch (const CLI::ParseError& error) {
            return app.exit(error) == 0 ? 0 : 2;
        }
        options.size = parse_size(size);
        example(options);
        return 0;
    } catch (const std::exception& error) {
        std::fprintf(stderr, "%s: %s\n", options.name.c_str(), error.what());
        return 1;
    }
}

}  // namespace tp::example
