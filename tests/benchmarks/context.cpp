// Lends the headless context to the Python benchmark.

#include <cstdio>
#include <exception>

#include "plugin/headless/headless_context.hpp"

/// Makes a context current for the rest of the process and returns its GL loader, or prints why not and returns null.
extern "C" [[gnu::visibility("default")]] decltype(&tp::HeadlessContext::loader) open_headless() {
    try {
        // The context is never destroyed, since the driver may already be unloaded when the process exits.
        new tp::HeadlessContext;
        return tp::HeadlessContext::loader;
    } catch (const std::exception& error) {
        std::fprintf(stderr, "%s\n", error.what());
        return nullptr;
    }
}
