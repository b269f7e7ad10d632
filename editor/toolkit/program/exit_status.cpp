#include "editor/toolkit/program/exit_status.hpp"

#include <fmt/format.h>

#include <csignal>
#include <cstdio>
#include <new>

namespace tp::toolkit {
namespace {

constexpr int kRefused = 1;
constexpr int kUsage = 2;
constexpr const char* kOutputLost = "cannot write to standard output; check that where it leads has free space";

bool flush_output() {
    return std::fflush(stdout) == 0 && std::ferror(stdout) == 0;
}

}  // namespace

const char* message_of(const std::exception& failure) {
    return dynamic_cast<const std::bad_alloc*>(&failure) != nullptr
               ? "memory ran out; free some, or use a smaller model or input"
               : failure.what();
}

int run_program(const char* name, void (*body)(int, char**), int count, char** words) {
#ifdef SIGXFSZ
    // With this signal ignored, a write past the file size limit fails as it would on a full disk, instead of killing
    // the process. The temporary file is then removed.
    std::signal(SIGXFSZ, SIG_IGN);
#endif
    const auto report = [name](int status, const char* message, const char* advice = "") {
        try {
            fmt::print(stderr, "{}: {}{}\n", name, message,
                       advice);            // Unlike fprintf, it gives Windows' console UTF-16.
        } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): only the status can still tell.
        }
        return status;
    };
    try {
        body(count, words);
        return flush_output() ? 0 : report(kRefused, kOutputLost);
    } catch (const UsageError& error) {
        return report(kUsage, error.what(), "; see --help");
    } catch (const std::exception& failure) {
        return report(kRefused, flush_output() ? message_of(failure) : kOutputLost);
    }
}

}  // namespace tp::toolkit
