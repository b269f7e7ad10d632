#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "editor/importer/importer.hpp"
#include "editor/toolkit/running/plan_options.hpp"

// The commands, one file each; docs/reference/command-line.md describes them. Each prints its result, or throws its
// refusal.
namespace tp::cli {

/// What the command line said. Each command reads the fields for its own flags.
struct Arguments {
    std::filesystem::path model;
    /// The asset for `import`, the folder for `run`, the tuning file for `tune`.
    std::filesystem::path output;
    /// Only `import` sets more than the shapes.
    importer::ImportOptions options;
    /// For `import`: the folder of samples, and an asset whose settings the flags add to.
    std::filesystem::path samples;
    std::filesystem::path settings;
    /// Each is "FILE" or "NAME=FILE".
    std::vector<std::string> inputs;
    std::vector<std::string> cases;
    int runs = 20;
    bool json = false;
    bool glsl = false;
    bool primitives = false;
    bool passes = false;
    toolkit::DeviceOptions device;
    toolkit::PlanOptions plan;
};

void import_command(const Arguments& arguments);
void info_command(const Arguments& arguments);
void plan_command(const Arguments& arguments);
void run_command(const Arguments& arguments);
void verify_command(const Arguments& arguments);
void bench_command(const Arguments& arguments);
void tune_command(const Arguments& arguments);

}  // namespace tp::cli
