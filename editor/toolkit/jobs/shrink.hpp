// Lowers the precision of a float32 model, and measures the accuracy that this costs. Both run the model on the GPU.
#pragma once

#include <filesystem>
#include <functional>

#include "editor/toolkit/jobs/progress.hpp"
#include "runtime/model/model.hpp"

namespace tp::toolkit {

struct ShrinkReport {
    struct Output {
        std::string name;
        /// The largest difference from the original model's output, over all samples. It is infinite if their sizes
        /// differ.
        double largest_error = 0;
        /// The root mean square of the error, divided by that of the original output.
        double relative_error = 0;
    };
    struct Loss {
        /// The operator's name, in the form that Shrinking::keep_float takes.
        std::string name;
        std::string type;
        /// How much larger the relative error of its result is than that of its inputs, on the first sample.
        double added_error = 0;
    };

    int64_t bytes_before = 0;
    int64_t bytes_after = 0;
    /// The number of samples, or 0 if random inputs were used.
    size_t samples = 0;
    std::vector<Output> outputs;
    /// The operators that add the most error, with the worst first.
    std::vector<Loss> losses;
    std::vector<std::string> notes;
    /// What was skipped or assumed in reading the samples.
    std::vector<std::string> warnings;

    std::string size_text() const;
    /// Says what the errors were measured on, such as "on 3 samples" or "on noise".
    std::string basis_text() const;
    static std::string error_text(const Output& output);
};

struct Shrunk {
    Model model;
    ShrinkReport report;
};

/// Returns the model at the chosen precision, with a report. `folder` holds the source file, and a relative path to the
/// samples starts there. The result records only the name of the samples' folder. This function makes a GL context of
/// its own current, so call it on a thread that has none.
Shrunk shrink(const Model& model, const Shrinking& shrinking, const std::filesystem::path& folder,
              const Watcher& watcher);

}  // namespace tp::toolkit
