#pragma once

#include <fmt/format.h>

#include <cstdio>
#include <functional>

#ifdef _WIN32
#include <io.h>
#else
#include <unistd.h>
#endif

namespace tp::toolkit {

/// A progress callback. It receives the fraction of the work that is done, and returns false to cancel.
using Watcher = std::function<bool(float share)>;

/// Returns a watcher that draws a progress bar on standard error, if that is a terminal.
inline Watcher progress_bar(const char* label) {
    return [label](float share) {
        constexpr int kWidth = 40;
        const auto done = static_cast<int>(share * kWidth);
        if (isatty(fileno(stderr)) != 0)
            fmt::print(stderr, "\r{} [{:#<{}}{:<{}}]{}", label, "", done, "", kWidth - done, share < 1 ? "" : "\n");
        return true;
    };
}

}  // namespace tp::toolkit
