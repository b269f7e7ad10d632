// Making a float32 model smaller, and measuring what that costs. The model runs on the GPU for both.
#pragma once

#include <filesystem>
#include <functional>

#include "editor/toolkit/jobs/progress.hpp"
#include "runtime/model/model.hpp"

namespace tp::toolkit {

struct ShrinkReport {
    struct Output {
        std::string name;
        /// Against the unchanged model, over all samples. Infinite if sizes differ.
        double largest_error = 0;
        /// The root of the mean squared error, over that of the mean square.
        double relative_error = 0;
    };
    struct Loss {
        /// As Shrinking::keep_float takes it.
        std::string name;
        std::string type;
        /// The relative error that its result has beyond what its inputs had, on the first sample.
        double added_error = 0;
    };

    int64_t bytes_before = 0;
    int64_t bytes_after = 0;
    /// None means noise.
    size_t samples = 0;
    std::vector<Output> outputs;
    /// The worst first.
    std::vector<Loss> losses;
    std::vector<std::string> notes;

    std::string size_text() const;
    /// "on 3 samples", or "on noise".
    std::string basis_text() const;
    static std::string error_text(const Output& output);
};

struct Shrunk {
    Model model;
    ShrinkReport report;
};

/// `folder` is the source's, and relative samples lie there. The result records their folder's name, not its path.
/// This makes a GL context of its own current, so call it on a thread that has none.
Shrunk shrink(const Model& model, const Shrinking& shrinking, const std::filesystem::path& folder,
              const Watcher& watcher);

}  // namespace tp::toolkit
