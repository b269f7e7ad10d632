#pragma once

#include <tensorpass.h>

#include <string>
#include <vector>

namespace tp::test {

struct Outcome {
    std::vector<float> y;
    tp_status status = TP_OK;
    std::string message;
};

/// Runs an asset through the wrapper in a file that is compiled with -fno-exceptions, and reads its output.
Outcome run_without_exceptions(tp_gl_function (*gl_loader)(const char*), const std::string& path,
                               const std::string& input, const std::vector<float>& values, const std::string& output);

}  // namespace tp::test
