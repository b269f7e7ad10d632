#include <CLI/CLI.hpp>
#include <cstdio>
#include <map>

#include "editor/cli/commands.hpp"
#include "editor/importer/option_text.hpp"
#include "editor/importer/pinned_shapes.hpp"
#include "runtime/model/file.hpp"

namespace tp::cli {
namespace {

constexpr int kRefused = 1;
constexpr int kUsage = 2;
constexpr int kMaxRuns = 1000000;

using Texts = std::vector<std::string>;

CLI::Option* add_optional_path(CLI::App& command, const char* name, std::filesystem::path& path, const char* help) {
    return command
        .add_option_function<std::string>(
            name, [&path](const auto& text) { path = path_from_utf8(text); }, help)
        ->type_name("PATH");
}

void add_path(CLI::App& command, const char* name, std::filesystem::path& path, const char* help) {
    add_optional_path(command, name, path, help)->required();
}

void add_model(CLI::App& command, Arguments& arguments) {
    add_path(command, "MODEL", arguments.model, "A .tpass or .onnx file");
}

/// A flag that may be repeated, each time with one item for `parse`.
template <typename Item>
void add_list(CLI::App& command, const char* flag, const char* syntax, const char* help, std::vector<Item>& items,
              Item (*parse)(std::string_view)) {
    const auto parse_all = [flag, parse, &items](const Texts& texts) {
        try {
            for (const std::string& text : texts) items.push_back(parse(text));
        } catch (const Error& error) {
            throw CLI::ValidationError(flag, error.what());
        }
    };
    command.add_option_function<Texts>(flag, parse_all, help)->allow_extra_args(false)->type_name(syntax);
}

void add_shapes(CLI::App& command, Arguments& arguments) {
    add_list(command, "--shape", "NAME=1x3x224x224", "An input's shape; repeat the flag for each input",
             arguments.options.shapes, importer::parse_pinned_shape);
}

void add_settings(CLI::App& command, importer::ImportOptions& options) {
    std::string help =
        "How an input or output relates to a picture: a preset, then any of bgr, luma, flip, hdr,\n"
        "layout=nchw|nhwc, colour=srgb|linear, fit=stretch|crop|letterbox|pad, multiple=N,\n"
        "scale=X, mean=X[:Y:Z], deviation=X[:Y:Z]. The presets:";
    for (const importer::ConventionPreset& preset : importer::convention_presets()) {
        help += fmt::format("\n  {:<10} {}", preset.name, preset.description);
    }
    add_list(command, "--image", "NAME=PRESET,...", help.c_str(), options.images, importer::parse_image_setting);
    add_list(command, "--state", "OUTPUT=INPUT[,axis=N]",
             "Feed an output back to an input between runs; the batch axis is by default the free one",
             options.state_pairs, importer::parse_state_pair);
    add_list(command, "--keep", "DOMAIN:TYPE", "Keep an operator that the host will register", options.kept_operators,
             importer::parse_kept_operator);
}

void add_shrinking(CLI::App& command, Arguments& arguments) {
    static const Texts kNames(importer::kPrecisionNames.begin() + 1, importer::kPrecisionNames.end());
    Shrinking& shrinking = arguments.options.shrinking;
    const auto choose = [&shrinking](const std::string& name) {
        shrinking.precision = static_cast<Shrinking::Precision>(std::ranges::find(kNames, name) - kNames.begin() + 1);
    };
    command
        .add_option_function<std::string>("--precision", choose, "Shrink a float32 model, and report what that costs")
        ->check(CLI::IsMember(kNames));
    add_optional_path(command, "--samples", arguments.samples, "A folder of inputs to calibrate and measure on");
    command.add_option("--keep-float", shrinking.keep_float, "An operator that is not shrunk; may be repeated")
        ->allow_extra_args(false)
        ->type_name("NAME");
}

void add_json(CLI::App& command, Arguments& arguments) {
    command.add_flag("--json", arguments.json, "Print JSON instead of text");
}

void add_planning(CLI::App& command, Arguments& arguments) {
    static const std::map<std::string, tp_kernel_set> kKernelSets{{"software", TP_KERNELS_SOFTWARE},
                                                                  {"hardware", TP_KERNELS_HARDWARE}};
    static const std::map<std::string, uint32_t> kOptimisations{
        {"folding", TP_OPTIMISE_FOLDING}, {"fusion", TP_OPTIMISE_FUSION},     {"layout", TP_OPTIMISE_LAYOUT},
        {"kernels", TP_OPTIMISE_KERNELS}, {"aliasing", TP_OPTIMISE_ALIASING}, {"winograd", TP_OPTIMISE_WINOGRAD}};
    PlanOptions& plan = arguments.plan;
    const auto choose = [&plan](const std::string& name) { plan.kernel_set = kKernelSets.at(name); };
    const auto disable = [&plan](const Texts& names) {
        for (const std::string& name : names) plan.disabled |= kOptimisations.at(name);
    };
    command.add_flag("--minimal-device", arguments.device.minimal, "Stay within the limits that OpenGL 4.3 guarantees");
    command.add_option_function<std::string>("--kernels", choose, "Use the kernels tuned for this kind of driver")
        ->check(CLI::IsMember(kKernelSets));
    command.add_option_function<Texts>("--disable", disable, "Turn an optimisation off; may be repeated")
        ->allow_extra_args(false)
        ->check(CLI::IsMember(kOptimisations));
    command.add_option("--variant", plan.variant, "Use this variant of the kernels for every layer")->type_name("NAME");
    add_optional_path(command, "--tuning", arguments.device.tuning, "A file that `tune` wrote");
    add_optional_path(command, "--cache", arguments.device.cache, "A folder that keeps compiled programs");
    command
        .add_option("--memory-limit", plan.memory_limit,
                    "Run in tiles to keep intermediates within this, such as 64MiB")
        ->transform(CLI::AsSizeValue(true));
}

void add_commands(CLI::App& app, Arguments& arguments) {
    const auto add = [&](const char* name, void (*action)(const Arguments&), const char* help) -> CLI::App& {
        return *app.add_subcommand(name, help)->callback([action, &arguments] { action(arguments); });
    };

    CLI::App& importing = add("import", import_command, "Convert an ONNX model to a .tpass asset");
    add_path(importing, "MODEL", arguments.model, "An .onnx file");
    add_path(importing, "-o,--output", arguments.output, "The asset to write");
    add_shapes(importing, arguments);
    add_settings(importing, arguments.options);
    add_shrinking(importing, arguments);
    add_optional_path(importing, "--settings", arguments.settings, "Start from the import settings of this asset");

    CLI::App& info = add("info", info_command, "List a model's tensors, operators, attributes and cost");
    add_model(info, arguments);
    add_shapes(info, arguments);
    add_json(info, arguments);

    CLI::App& plan = add("plan", plan_command, "Show the passes, barriers and arenas that would run a model");
    add_model(plan, arguments);
    add_shapes(plan, arguments);
    add_json(plan, arguments);
    plan.add_flag("--glsl", arguments.glsl, "Add each program's source");
    plan.add_flag("--primitives", arguments.primitives, "Add the primitives that the passes came from");
    add_planning(plan, arguments);

    CLI::App& run = add("run", run_command, "Run a model once on files, and write its outputs");
    add_model(run, arguments);
    run.add_option("--input", arguments.inputs, ".npy, .pb, PNG or JPEG files, by name or in the graph's order")
        ->type_name("[NAME=]FILE");
    add_path(run, "--output-dir", arguments.output, "The folder for output_K.npy; it is made if need be");
    add_planning(run, arguments);

    CLI::App& verify =
        add("verify", verify_command, "Check cases in ONNX's test layout against their expected outputs");
    verify.add_option("CASE_OR_FOLDER", arguments.cases, "A case's folder, or a folder of cases")->required();
    add_planning(verify, arguments);

    CLI::App& bench = add("bench", bench_command, "Time complete runs, from host input to host output");
    add_model(bench, arguments);
    add_shapes(bench, arguments);
    bench.add_option("--runs", arguments.runs, "How many runs to time")
        ->capture_default_str()
        ->check(CLI::Range(1, kMaxRuns));
    add_json(bench, arguments);
    bench.add_flag("--passes", arguments.passes, "Add the time of each pass");
    add_planning(bench, arguments);

    CLI::App& tune = add("tune", tune_command, "Find the fastest kernels for a model on this device");
    add_model(tune, arguments);
    add_shapes(tune, arguments);
    add_optional_path(tune, "-o,--output", arguments.output, "The file to add to; by default MODEL.tuning.json");
}

int report(int status, const char* message) {
    std::fflush(stdout);
    std::fprintf(stderr, "tensorpass: %s\n", message);
    return status;
}

int dispatch(int argc, char** argv) {
    Arguments arguments;
    CLI::App app("Imports, inspects and runs neural networks on OpenGL 4.3 compute shaders.", "tensorpass");
    app.set_version_flag("--version", "tensorpass " TENSORPASS_VERSION);
    app.require_subcommand(0, 1);
    add_commands(app, arguments);
    try {
        app.parse(argc, argv);
    } catch (const CLI::Success& request) {
        return app.exit(request);
    } catch (const CLI::ParseError& error) {
        return report(kUsage, (printable(error.what()) + "; see --help").c_str());
    }
    if (app.get_subcommands().empty()) {
        return report(kUsage, "name a command: import, info, plan, run, verify, bench or tune; see --help");
    }
    if (std::fflush(stdout) != 0) return report(kRefused, "cannot write to standard output; check where it leads");
    return 0;
}

}  // namespace
}  // namespace tp::cli

int main(int argc, char** argv) {
    using namespace tp::cli;
    try {
        return dispatch(argc, argv);
    } catch (const std::bad_alloc&) {
        return report(kRefused, "out of memory; use a smaller model or input");
    } catch (const std::exception& error) {
        return report(kRefused, error.what());
    }
}
