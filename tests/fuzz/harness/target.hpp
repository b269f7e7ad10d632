#pragma once

#include <functional>
#include <string>
#include <vector>

#include "tests/fuzz/harness/random.hpp"

// What is fuzzed, apart from the engine that drives it: libFuzzer, or the test suite.
namespace tp::fuzz {

/// A file's bytes.
using File = std::string;

/// Changes bytes with no regard to their meaning.
using Scramble = std::function<void(File&)>;

struct Target {
    /// True if the file passed every stage, and false if it was refused. A broken promise throws something other than
    /// Error.
    bool (*run)(const File&);
    std::vector<File> (*seeds)();
    /// Takes any bytes.
    void (*mutate)(File&, Random&, const Scramble&);
};

// Each in the file of its name.
Target asset_target();
Target npy_target();
Target onnx_target();
Target plan_target();

}  // namespace tp::fuzz
