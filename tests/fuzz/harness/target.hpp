#pragma once

#include <functional>
#include <string>
#include <vector>

#include "tests/fuzz/harness/random.hpp"

// The fuzz targets. They are independent of the engine that drives them, which is libFuzzer or the test suite.
namespace tp::fuzz {

/// A file's bytes.
using File = std::string;

/// Changes bytes with no regard to their meaning.
using Scramble = std::function<void(File&)>;

struct Target {
    /// Returns true if the file passed every stage, and false if it was refused. A failed check throws something other
    /// than Error.
    bool (*run)(const File&);
    std::vector<File> (*seeds)();
    /// Mutates a file, which may hold any bytes at all.
    void (*mutate)(File&, Random&, const Scramble&);
};

// Each target is defined in the file of its name.
Target asset_target();
Target npy_target();
Target onnx_target();
Target plan_target();
Target tflite_target();
Target tokenizer_target();

}  // namespace tp::fuzz
