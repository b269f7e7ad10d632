// The autotuner times every variant of the kernels on this device, and keeps the fastest for each layer.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "editor/toolkit/files/model_file.hpp"
#include "editor/toolkit/jobs/progress.hpp"
#include "editor/toolkit/running/plan_options.hpp"

namespace tp::toolkit {

struct Tuned {
    struct Layer {
        std::string key;
        /// The fastest variant's name, or empty if that is the default.
        std::string variant;
        double default_ms = 0;
        double best_ms = 0;
    };

    std::string renderer;
    bool software = false;
    std::vector<Layer> layers;
    /// The total time of all passes, without tuning and with it.
    double before_ms = 0;
    double after_ms = 0;
    /// A sentence for each variant that was not used because it failed or gave other results.
    std::vector<std::string> rejections;

    /// Returns a line such as "41.2 ms before, 37.9 ms after; 5 of 20 layers changed".
    std::string summary() const;
};

/// Tunes the model for these input shapes. It makes a GL context of its own current, so call it on a thread that has
/// none.
Tuned tune(const ModelFile& file, const std::vector<Shape>& shapes, const Watcher& watcher,
           const DeviceOptions& device = {});

/// Throws if the file exists and is not a tuning file.
void require_tuning_file(const std::filesystem::path& path);
/// Adds the results to a tuning file. The file's entries for other layers and devices are kept.
void save_tuning(const Tuned& tuned, const std::filesystem::path& path);

}  // namespace tp::toolkit
