#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "editor/importer/importer.hpp"
#include "editor/toolkit/running/plan_options.hpp"
#include "tensorpass_text.h"

// The commands, each of which has a file in commands/; docs/reference/command-line.md describes them. A command prints
// its result, and throws if it fails.
namespace tp::cli {

/// The flags of `generate` and `tokenize`.
struct TextArguments {
    /// For `tokenize`, this is the text.
    std::optional<std::string> prompt;
    std::vector<int32_t> ids;
    bool is_plain = false;
    bool chat = false;
    std::optional<std::string> system;
    std::filesystem::path tokenizer;
    std::filesystem::path encoder;
    std::filesystem::path sound;
    std::optional<std::string> source;
    uint32_t capacity = 0;
    uint32_t chunk = 0;
    /// Its lists come from the three below.
    tp_reply_desc reply{.size = sizeof(tp_reply_desc), .max_tokens = 256};
    std::vector<int32_t> stop_ids;
    std::vector<std::string> stops;
    std::vector<std::string> choices;
};

/// The parsed command line. Each command reads only the fields that its own flags set.
struct Arguments {
    std::filesystem::path model;
    /// Where to write: the asset for `import`, a folder for `run`, or the tuning file for `tune`.
    std::filesystem::path output;
    /// Every command may set the shapes here, and one that reads inputs the images. Only `import` sets the rest.
    importer::ImportOptions options;
    /// For `import` and `run`: what the outputs mean, each as "[NAME=]VIEW" or "[OUTPUT=]FILE".
    std::vector<std::string> views;
    std::vector<std::string> labels;
    /// For `run`: where to write the picture of the results.
    std::filesystem::path overlay;
    /// These two are for `import`: a folder of sample inputs, and an asset whose settings the flags add to.
    std::filesystem::path samples;
    std::filesystem::path settings;
    /// The inputs, each given as "FILE", "NAME=FILE" or "NAME=NUMBERS".
    std::vector<std::string> inputs;
    std::vector<std::string> cases;
    /// These two are for `selftest`: the text that picks cases, and the flags as typed.
    std::string only;
    std::string flags;
    TextArguments text;
    /// The samples a second of sound files, or 0 for the model's own.
    int sample_rate = 0;
    int runs = 20;
    bool json = false;
    bool glsl = false;
    bool primitives = false;
    bool passes = false;
    toolkit::DeviceOptions device;
    toolkit::PlanOptions plan;
};

/// Prints a warning on standard error.
void warn(const std::string& text);

/// Stores --view and --labels in a model's metadata.
void apply_meanings(const Arguments& arguments, Model& model);

void import_command(const Arguments& arguments);
void info_command(const Arguments& arguments);
void plan_command(const Arguments& arguments);
void run_command(const Arguments& arguments);
void generate_command(const Arguments& arguments);
void tokenize_command(const Arguments& arguments);
void verify_command(const Arguments& arguments);
void bench_command(const Arguments& arguments);
void tune_command(const Arguments& arguments);
void selftest_command(const Arguments& arguments);

}  // namespace tp::cli
