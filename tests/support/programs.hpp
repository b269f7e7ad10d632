#pragma once

#include <cstdlib>
#include <string>

namespace tp::test {

/// Returns the program that an environment variable names, or else the one that was built with the tests. That lets
/// tests/windows/check.sh run the same tests on the programs for Windows.
inline std::string program_under_test(const char* variable, const char* built) {
    const char* given = std::getenv(variable);
    return given != nullptr ? given : built;
}

}  // namespace tp::test
