#pragma once

#include <fmt/format.h>
#include <unistd.h>

#include <functional>

namespace tp::toolkit {

/// Takes the share of some long work that is done, and says whether to go on.
using Watcher = std::function<bool(float share)>;

/// Draws a bar on standard error, if that is a terminal.
inline Watcher progress_bar(const char* label) {
    return [label](float share) {
        constexpr int kWidth = 40;
        const auto done = static_cast<int>(share * kWidth);
        if (isatty(STDERR_FILENO) != 0)
            fmt::print(stderr, "\r{} [{:#<{}}{:<{}}]{}", label, "", done, "", kWidth - done, share < 1 ? "" : "\n");
        return true;
    };
}

}  // namespace tp::toolkit
