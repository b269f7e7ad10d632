#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "editor/importer/importer.hpp"
#include "editor/toolkit/running/plan_options.hpp"

// The commands, each of which has a file in commands/; docs/reference/command-line.md describes them. A command prints
// its result, and throws if it fails.
namespace tp::cli {

/// The parsed command line. Each command reads only the fields that its own flags set.
struct Arguments {
    std::filesystem::path model;
    /// Where to write: the asset for `import`, a folder for `run`, or the tuning file for `tune`.
    std::filesystem::path output;
    /// Every command may set the shapes here. Only `import` sets the other options.
    importer::ImportOptions options;
    /// These two are for `import`: a folder of sample inputs, and an asset whose settings the flags add to.
    std::filesystem::path samples;
    std::filesystem::path settings;
    /// The input files, each given as "FILE" or "NAME=FILE".
    std::vector<std::string> inputs;
    std::vector<std::string> cases;
    /// These two are for `selftest`: the text that picks cases, and the flags as typed.
    std::string only;
    std::string flags;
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
void selftest_command(const Arguments& arguments);

}  // namespace tp::cli
