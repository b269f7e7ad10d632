#include <algorithm>

#include "editor/cli/commands.hpp"
#include "editor/importer/edits/state_pairs.hpp"
#include "editor/importer/importer.hpp"
#include "editor/importer/option_text.hpp"
#include "editor/toolkit/files/model_file.hpp"
#include "editor/toolkit/jobs/shrink.hpp"
#include "editor/toolkit/results/choices.hpp"
#include "editor/toolkit/running/generation.hpp"
#include "runtime/asset/asset.hpp"

namespace tp::cli {

namespace {

namespace fs = std::filesystem;

/// Windows' command prompt would pass single quotes on to the program.
constexpr char kShellQuote = fs::path::preferred_separator == '/' ? '\'' : '"';

importer::ImportOptions options_of(const Arguments& arguments, const std::optional<Model>& earlier) {
    importer::ImportOptions options;
    if (earlier) options = importer::stored_options(*earlier);
    importer::ImportOptions given = arguments.options;
    importer::rebase_paths(given.fitting, absolute_path(arguments.model).parent_path());
    importer::merge_options(options, given);
    Shrinking& shrinking = options.shrinking;
    for (const std::string& name : given.shrinking.keep_float) {
        if (std::ranges::count(shrinking.keep_float, name) == 0) shrinking.keep_float.push_back(name);
    }
    std::ranges::sort(shrinking.keep_float);
    if (given.shrinking.precision != Shrinking::Precision::Unchanged) shrinking.precision = given.shrinking.precision;
    if (!arguments.samples.empty()) shrinking.samples = to_utf8(absolute_path(arguments.samples));
    if (shrinking.precision == Shrinking::Precision::Unchanged && shrinking != Shrinking())
        fail(Fault::InvalidArgument, "--samples and --full-precision are for shrinking; add --precision");
    return options;
}

void print_report(const toolkit::ShrinkReport& report) {
    fmt::print("size: {}\nagainst float32, {}:\n", report.size_text(), report.basis_text());
    for (const toolkit::ShrinkReport::Output& output : report.outputs)
        fmt::print("  output {}: {}\n", quote(output.name), toolkit::ShrinkReport::error_text(output));
    if (!report.losses.empty()) fmt::print("the operators that add most error, for --full-precision:\n");
    for (const toolkit::ShrinkReport::Loss& loss : report.losses)
        fmt::print("  {:7.3f}%  {} {}\n", 100 * loss.added_error, printable(loss.type), quote(loss.name));
    for (const std::string& note : report.notes) fmt::print("note: {}\n", note);
    for (const std::string& warning : report.warnings) warn(warning);
}

}  // namespace

void import_command(const Arguments& arguments) {
    fs::path output = arguments.output;
    if (output.empty()) (output = arguments.model).replace_extension(".tpass");
    std::error_code ignored;
    if (fs::equivalent(arguments.model, output, ignored)) {
        fail(Fault::File, "the output {} is the model itself; name another file, ending in .tpass", quote_path(output));
    }
    const fs::path folder = absolute_path(arguments.model).parent_path();
    std::optional<Model> earlier;
    if (!arguments.settings.empty()) earlier = asset::load(arguments.settings);
    const importer::ImportOptions options = options_of(arguments, earlier);
    toolkit::Shrunk result{importer::import_source(arguments.model, options)};
    toolkit::stored_tokenizer(result.model);  // This refuses one that cannot be used.
    if (earlier) toolkit::copy_choices(*earlier, result.model);
    apply_meanings(arguments, result.model);
    const bool shrinks = options.shrinking.precision != Shrinking::Precision::Unchanged;
    if (shrinks) result = toolkit::shrink(result.model, options.shrinking, folder, toolkit::progress_bar("shrinking"));
    const Model& model = result.model;
    asset::save(model, output);
    fmt::print("wrote {}: {} operators, {} bytes of weights\n", quote_path(output), model.main().operators.size(),
               model.blob.size());
    const auto list = [&](const char* role, const std::vector<TensorIndex>& tensors) {
        for (const TensorIndex index : tensors) {
            fmt::print("  {} {}: {}\n", role, quote(model.tensors[index].name),
                       toolkit::declared_type(model.tensors[index]));
        }
    };
    list("input", model.main().inputs);
    list("output", model.main().outputs);
    for (const toolkit::SettingLine& line : toolkit::describe_settings(model.settings))
        fmt::print("  {} {}\n", line.label, line.text);
    for (const Labels& labels : model.metadata.labels)
        fmt::print("  labels {} has {}\n", quote(labels.output), to_string(labels));
    for (const std::string& note : model.metadata.notes) fmt::print("note: {}\n", printable(note));
    for (const auto& [pattern, pairs] : importer::suggest_state_pairs(model)) {
        fmt::print(
            "note: the output {} looks like the next {}{}; to keep that state on the GPU, add --state {}{}={}{}\n",
            quote(pairs[0].output), quote(pairs[0].input),
            pairs.size() > 1 ? fmt::format(", and there are {} such pairs", pairs.size()) : "", kShellQuote,
            pattern.output, pattern.input, kShellQuote);
    }
    if (shrinks) print_report(result.report);
}

}  // namespace tp::cli
