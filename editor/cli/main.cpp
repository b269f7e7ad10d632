#include <fmt/ranges.h>

#include <cstring>
#include <map>

#include "editor/cli/commands.hpp"
#include "editor/importer/edits/pinned_shapes.hpp"
#include "editor/importer/fitting/tails.hpp"
#include "editor/importer/option_text.hpp"
#include "editor/toolkit/program/flags.hpp"
#include "editor/toolkit/results/choices.hpp"

namespace tp::cli {
namespace {

constexpr int kMaxRuns = 1000000;

using Texts = std::vector<std::string>;

/// Adds a flag that may be repeated. Each of its values is read by `parse` and appended to `items`.
template <typename Item>
void add_list(CLI::App& command, const char* flag, const char* syntax, const char* help, std::vector<Item>& items,
              Item (*parse)(std::string_view)) {
    const auto parse_all = [flag, parse, &items](const Texts& texts) {
        try {
            for (const std::string& text : texts) items.push_back(parse(text));
        } catch (const Error& error) {
            throw CLI::ValidationError(std::string(flag, std::strcspn(flag, ",")), error.what());
        }
    };
    command.add_option_function<Texts>(flag, parse_all, help)->allow_extra_args(false)->option_text(syntax);
}

void add_device(CLI::App& command, Arguments& arguments) {
    command.add_option("--device", arguments.device.name, "Use the device that has this in its name, or this number")
        ->option_text("NAME");
    command.add_flag("--gles", arguments.device.es, "Use OpenGL ES 3.1, as phones and small boards do");
}

void add_model(CLI::App& command, Arguments& arguments, const char* help = "A .tpass, .onnx or .tflite file") {
    toolkit::add_path(command, "MODEL", "", arguments.model, help)->required();
    add_list(command, "--shape", "NAME=1x3x224x224", "An input's shape, also as [1,3,-1,-1]; may be repeated",
             arguments.options.shapes, importer::parse_pinned_shape);
}

void add_images(CLI::App& command, importer::ImportOptions& options) {
    std::string help =
        "How an input or output relates to a picture: a preset, then any of bgr, luma, flip, hdr,\n"
        "layout=nchw|nhwc, colour=srgb|linear, fit=stretch|crop|letterbox|pad, multiple=N,\n"
        "scale=X, mean=X[:Y:Z], deviation=X[:Y:Z]. The presets:";
    for (const importer::ConventionPreset& preset : importer::convention_presets()) {
        help += fmt::format("\n  {:<10} {}", preset.name, preset.description);
    }
    help += "\nMay be repeated";
    add_list(command, "--image", "NAME=PRESET,...", help.c_str(), options.images, importer::parse_image_setting);
}

void add_settings(CLI::App& command, importer::ImportOptions& options) {
    add_images(command, options);
    add_list(command, "--state", "OUTPUT=INPUT[,axis=N]",
             "Feed an output back to an input between runs, with N as its batch axis. A * in both names\n"
             "stands for any text, as in 'present*=past_key_values*'. May be repeated",
             options.state_pairs, importer::parse_state_pair);
    add_list(command, "--reserve", "SYMBOL=N", "Plan for a named dimension to be as long as N; may be repeated",
             options.reservations, importer::parse_reservation);
    add_list(command, "--custom-op,--keep", "DOMAIN:TYPE",
             "Accept an operator that your game will register; may be repeated", options.kept_operators,
             importer::parse_kept_operator);
}

void add_fitting(CLI::App& command, Fitting& fitting) {
    const auto add = [&](const char* flag, std::vector<std::string>& texts, const char* syntax,
                         const std::string& help) {
        return command.add_option(flag, texts, help)->allow_extra_args(false)->option_text(syntax);
    };
    add("--constant", fitting.constants, "NAME=VALUE",
        "Fix an input to numbers, as in sr=16000, or to an array file; may be repeated");
    add("--outputs", fitting.outputs, "NAME,...",
        "Keep only these outputs, which may be intermediates; may be repeated")
        ->delimiter(',');
    add("--append", fitting.appended, "FILE[,OUT=IN...]",
        "Feed outputs to another model's inputs, by default those of the same names;\nmay be repeated");
    const auto with_kinds = [](std::string help, std::span<const importer::TailKind> kinds) {
        help += "; of=NAME says which. The kinds, and their options:";
        for (const importer::TailKind& kind : kinds) {
            help += fmt::format("\n  {:<8} {}", kind.name, kind.description);
            if (*kind.options != '\0') help += fmt::format("\n  {:<8} {}", "", kind.options);
        }
        return help + "\nMay be repeated";
    };
    add("--head", fitting.heads, "KIND[,OPTION=X...]",
        with_kinds("Make an input from what a game has", importer::head_kinds()));
    add("--tail", fitting.tails, "KIND[,OPTION=X...]",
        with_kinds("Turn an output into what a game uses", importer::tail_kinds()));
    command.add_option("--tokenizer", fitting.tokenizer, "Store this tokenizer.json in the asset")->option_text("FILE");
}

CLI::Option* add_text(CLI::App& command, const char* flag, std::optional<std::string>& text, const char* help) {
    return command
        .add_option_function<std::string>(
            flag, [&text](const std::string& given) { text = given; }, help)
        ->option_text("TEXT");
}

void add_plain(CLI::App& command, TextArguments& text) {
    command.add_flag("--plain", text.is_plain, "Treat the names of special tokens as text");
}

void add_generation(CLI::App& command, TextArguments& text) {
    constexpr int kMostTokens = 1 << 20;
    const auto number = [&](const char* flag, auto& value, double least, double most, const char* help) {
        command.add_option(flag, value, help)->check(CLI::Range(least, most))->option_text("N");
    };
    const auto list = [&](const char* flag, auto& values, const char* syntax, const char* help) {
        return command.add_option(flag, values, help)->allow_extra_args(false)->option_text(syntax);
    };
    CLI::Option* prompt = add_text(command, "--prompt", text.prompt, "The text to continue");
    list("--ids", text.ids, "1,2,3", "The tokens to continue")->delimiter(',')->excludes(prompt);
    add_plain(command, text);
    command.add_flag("--chat", text.chat, "Give the prompt as a user's turn, in the model's chat format");
    add_text(command, "--system", text.system, "The instructions that start a chat; it implies --chat");
    toolkit::add_path(command, "--tokenizer", "FILE", text.tokenizer,
                      "By default the asset's, or tokenizer.json beside it");
    toolkit::add_path(command, "--encoder", "FILE", text.encoder, "The encoder that MODEL attends to");
    CLI::Option* sound =
        toolkit::add_path(command, "--sound", "FILE", text.sound, "A sound for the encoder, to transcribe");
    add_text(command, "--source", text.source, "A text for the encoder")->excludes(sound);
    number("--tokens", text.reply.max_tokens, 1, kMostTokens, "The most new tokens; 256 by default");
    number("--temperature", text.reply.temperature, 0, 1e6, "0, the default, always takes the likeliest token");
    number("--top-k", text.reply.top_k, 0, 1e9, "Draw only from this many of the likeliest tokens");
    number("--top-p", text.reply.top_p, 1e-9, 1, "Draw only from the likeliest tokens that make up this probability");
    number("--repetition-penalty", text.reply.repetition_penalty, 1e-6, 1e6, "Above 1, it makes repeats less likely");
    number("--seed", text.reply.seed, 0, 0x1p64, "The seed of the draws; 0 by default");
    list("--stop", text.stops, "TEXT", "End before this text; may be repeated");
    list("--stop-ids", text.stop_ids, "1,2,3", "End before any of these tokens")->delimiter(',');
    command.add_flag_callback(
        "--ignore-end", [&text] { text.reply.flags |= TP_REPLY_IGNORE_END; }, "Go on past the model's own end tokens");
    list("--choice", text.choices, "TEXT", "Reply with exactly one of these texts; may be repeated");
    number("--context", text.capacity, 1, kMostTokens, "The most tokens in all; by default, as many as are needed");
    number("--chunk", text.chunk, 1, kMostTokens, "The tokens of the prompt that one run takes; 64 by default");
}

void add_shrinking(CLI::App& command, Arguments& arguments) {
    static const Texts kNames(importer::kPrecisionNames.begin() + 1, importer::kPrecisionNames.end());
    Shrinking& shrinking = arguments.options.shrinking;
    const auto choose = [&shrinking](const std::string& name) {
        shrinking.precision = static_cast<Shrinking::Precision>(std::ranges::find(kNames, name) - kNames.begin() + 1);
    };
    command
        .add_option_function<std::string>(
            "--precision", choose,
            fmt::format("Shrink a float32 model, and report what that costs:\n{}", fmt::join(kNames, ", ")))
        ->check(CLI::IsMember(kNames))
        ->option_text("NAME");
    toolkit::add_path(command, "--samples", "DIR", arguments.samples, "Inputs to calibrate and measure --precision on");
    command
        .add_option("--full-precision,--keep-float", shrinking.keep_float,
                    "An operator that --precision spares; may be repeated")
        ->allow_extra_args(false)
        ->option_text("NAME");
}

void add_inputs(CLI::App& command, Arguments& arguments) {
    command
        .add_option("--input", arguments.inputs,
                    "Files, by name or in the graph's order; or numbers, as in sr=16000. Arrays: .npy, .npz, .pb,\n"
                    "CSV. Pictures: PNG, JPEG, WebP, TGA, BMP, HDR, EXR. Sounds: WAV, FLAC, Ogg")
        ->option_text("[NAME=]FILE...");
    add_images(command, arguments.options);
    command
        .add_option("--sample-rate", arguments.sample_rate,
                    "Resample sounds to this; `run` then writes rows of floats as WAV files too")
        ->check(CLI::Range(1000, 384000))
        ->option_text("HZ");
}

void add_meanings(CLI::App& command, Arguments& arguments) {
    command
        .add_option("--view", arguments.views,
                    "What an output means, such as classes or boxes, where the guess is wrong; may be repeated")
        ->allow_extra_args(false)
        ->option_text("[NAME=]VIEW");
    command
        .add_option("--labels", arguments.labels,
                    "An output's class names, one on each line or as JSON; may be repeated")
        ->allow_extra_args(false)
        ->option_text("[NAME=]FILE");
}

void add_json(CLI::App& command, Arguments& arguments) {
    command.add_flag("--json", arguments.json, "Print JSON instead of text");
}

void add_diagnosis(CLI::App& command, Arguments& arguments) {
    constexpr const char* kGroup = "For finding faults and comparing kernels";
    static const std::map<std::string, tp_kernel_set> kKernelSets{
        {"software", TP_KERNELS_SOFTWARE}, {"hardware", TP_KERNELS_HARDWARE}, {"amd", TP_KERNELS_AMD},
        {"intel", TP_KERNELS_INTEL},       {"nvidia", TP_KERNELS_NVIDIA},     {"mobile", TP_KERNELS_MOBILE},
        {"unknown", TP_KERNELS_UNKNOWN}};
    static const std::map<std::string, uint32_t> kOptimisations{
        {"folding", TP_OPTIMISE_FOLDING}, {"fusion", TP_OPTIMISE_FUSION},     {"layout", TP_OPTIMISE_LAYOUT},
        {"kernels", TP_OPTIMISE_KERNELS}, {"aliasing", TP_OPTIMISE_ALIASING}, {"winograd", TP_OPTIMISE_WINOGRAD}};
    toolkit::PlanOptions& plan = arguments.plan;
    const auto choose = [&plan](const std::string& name) { plan.kernel_set = kKernelSets.at(name); };
    const auto disable = [&plan](const Texts& names) {
        for (const std::string& name : names) plan.disabled |= kOptimisations.at(name);
    };
    add_device(command, arguments);
    command
        .add_flag("--minimal-device", arguments.device.minimal, "Stay within what OpenGL 4.3, or ES 3.1, guarantees")
        ->group(kGroup);
    command
        .add_option_function<std::string>(
            "--kernels", choose, "Use this device profile: software, hardware, amd, intel, nvidia, mobile or unknown")
        ->check(CLI::IsMember(kKernelSets))
        ->option_text("PROFILE")
        ->group(kGroup);
    command.add_option("--variant", plan.variant, "Use one of the variants that `tune` tries, for every layer")
        ->option_text("NAME")
        ->group(kGroup);
    std::string help = "Turn an optimisation off; may be repeated:";
    for (const auto& entry : kOptimisations) help += (help.ends_with(':') ? "\n" : ", ") + entry.first;
    command.add_option_function<Texts>("--disable", disable, help)
        ->allow_extra_args(false)
        ->check(CLI::IsMember(kOptimisations))
        ->option_text("NAME")
        ->group(kGroup);
}

void add_planning(CLI::App& command, Arguments& arguments) {
    // CLI11 would wrap a negative size round to a huge one, so this check must run first. CLI11 applies transforms in
    // reverse order.
    const auto refuse_negative = [](const std::string& text) {
        if (text.starts_with('-')) throw CLI::ValidationError("the size is negative");
        return text;
    };
    toolkit::add_path(command, "--tuning", "FILE", arguments.device.tuning, "Use the kernels that `tune` chose");
    toolkit::add_path(command, "--cache", "DIR", arguments.device.cache, "Keep compiled programs in this folder");
    command
        .add_option("--memory-limit", arguments.plan.memory_limit,
                    "Run in tiles to keep intermediates within this, such as 64MiB")
        ->transform(CLI::AsSizeValue(true))
        ->transform(refuse_negative)
        ->option_text("SIZE");
    add_diagnosis(command, arguments);
}

void add_commands(CLI::App& app, Arguments& arguments) {
    const auto add = [&](const char* name, void (*action)(const Arguments&), const char* help) -> CLI::App& {
        return *app.add_subcommand(name, help)->callback([action, &arguments] { action(arguments); });
    };

    CLI::App& importing = add("import", import_command, "Convert an ONNX or TFLite model to a .tpass asset");
    toolkit::add_path(importing, "-o,--output", "FILE", arguments.output,
                      "The asset to write; by default MODEL with the extension .tpass");
    add_model(importing, arguments, "An .onnx or .tflite file");
    add_settings(importing, arguments.options);
    add_fitting(importing, arguments.options.fitting);
    add_shrinking(importing, arguments);
    add_meanings(importing, arguments);
    toolkit::add_path(importing, "--settings", "ASSET", arguments.settings,
                      "Start from the import settings of this asset");

    CLI::App& info = add("info", info_command, "Summarise a model, and list its tensors and operators");
    add_model(info, arguments);
    add_json(info, arguments);

    CLI::App& plan = add("plan", plan_command, "Show the passes, barriers and arenas that would run a model");
    add_model(plan, arguments);
    add_inputs(plan, arguments);
    add_json(plan, arguments);
    plan.add_flag("--glsl", arguments.glsl, "Add each program's source");
    plan.add_flag("--primitives", arguments.primitives, "Add the primitives that the passes came from");
    add_planning(plan, arguments);

    CLI::App& run = add("run", run_command, "Run a model once, and summarise or write its outputs");
    add_inputs(run, arguments);
    toolkit::add_path(run, "-o,--output-dir", "DIR", arguments.output,
                      "The folder for output_K.npy; it is made if need be");
    toolkit::add_path(run, "--overlay", "FILE", arguments.overlay,
                      "Write a PNG file of the first result that can be drawn on the input's picture");
    add_model(run, arguments);
    add_meanings(run, arguments);
    add_planning(run, arguments);

    CLI::App& generate =
        add("generate", generate_command, "Continue a text with a language model, or transcribe a sound");
    add_model(generate, arguments);
    add_generation(generate, arguments.text);
    add_json(generate, arguments);
    add_planning(generate, arguments);

    CLI::App& tokenize = add("tokenize", tokenize_command, "Turn a text into tokens");
    toolkit::add_path(tokenize, "TOKENIZER", "", arguments.model, "A tokenizer.json, or an asset that has one")
        ->required();
    add_text(tokenize, "--text", arguments.text.prompt, "The text")->required();
    add_plain(tokenize, arguments.text);
    add_json(tokenize, arguments);

    CLI::App& verify =
        add("verify", verify_command, "Check cases in ONNX's test layout against their expected outputs");
    verify.add_option("CASE_OR_FOLDER", arguments.cases, "A case's folder, or a folder of cases")->required();
    add_planning(verify, arguments);

    CLI::App& bench = add("bench", bench_command, "Time complete runs, from host input to host output");
    add_model(bench, arguments);
    add_inputs(bench, arguments);
    bench.add_option("--runs", arguments.runs, fmt::format("How many runs to time; {} by default", arguments.runs))
        ->check(CLI::Range(1, kMaxRuns))
        ->option_text("N");
    add_json(bench, arguments);
    bench.add_flag("--passes", arguments.passes, "Add the time of each pass");
    add_planning(bench, arguments);

    CLI::App& tune = add("tune", tune_command, "Find the fastest kernels for a model on this device");
    toolkit::add_path(tune, "-o,--output", "FILE", arguments.output,
                      "The file to add to; by default MODEL.tuning.json");
    add_model(tune, arguments);
    add_device(tune, arguments);

    CLI::App& selftest =
        add("selftest", selftest_command, "Check and time the kernels on this device, for a bug report");
    add_json(selftest, arguments);
    selftest.add_option("--only", arguments.only, "Run only the cases whose names contain this")->option_text("TEXT");
    add_diagnosis(selftest, arguments);
}

void dispatch(int count, char** words) {
    Arguments arguments;
    if (count > 2) arguments.flags = fmt::format("{}", fmt::join(words + 2, words + count, " "));
    CLI::App app("Imports, inspects and runs neural networks on OpenGL 4.3 compute shaders.", "tensorpass");
    toolkit::set_style(app);
    app.set_version_flag("--version", "tensorpass " TENSORPASS_VERSION, "Print the version and exit");
    app.require_subcommand(0, 1);
    add_commands(app, arguments);
    app.footer("`tensorpass COMMAND --help` lists a command's flags.");
    if (toolkit::parse_arguments(app, count, words) && app.get_subcommands().empty())
        throw toolkit::UsageError(
            "name a command: import, info, plan, run, generate, tokenize, verify, bench, tune or selftest");
}

}  // namespace

void apply_meanings(const Arguments& arguments, Model& model) {
    for (const std::string& view : arguments.views) toolkit::apply_view_argument(model, view);
    for (const std::string& labels : arguments.labels) toolkit::apply_labels_argument(model, labels);
}

void warn(const std::string& text) {
    fmt::print(stderr, "tensorpass: warning: {}\n", text);
}

}  // namespace tp::cli

int main(int count, char** words) {
    return tp::toolkit::run_program("tensorpass", tp::cli::dispatch, count, words);
}
