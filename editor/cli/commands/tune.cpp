#include "editor/cli/commands.hpp"
#include "editor/toolkit/jobs/autotuner.hpp"
#include "runtime/model/file.hpp"

namespace tp::cli {

void tune_command(const Arguments& arguments) {
    const toolkit::ModelFile file = toolkit::load_model(arguments.model, arguments.options.shapes);
    const toolkit::InputShapes inputs = toolkit::settle_shapes(file.model);
    std::filesystem::path output = arguments.output;
    if (output.empty()) (output = arguments.model).replace_extension(".tuning.json");
    toolkit::require_tuning_file(output);

    const toolkit::Tuned tuned = toolkit::tune(file, inputs.shapes, toolkit::progress_bar("tuning"), arguments.device);
    toolkit::save_tuning(tuned, output);
    for (const toolkit::Tuned::Layer& layer : tuned.layers) {
        if (!layer.variant.empty())
            fmt::print("{:9.3f} to {:9.3f} ms  {:<17} {}\n", layer.default_ms, layer.best_ms, layer.variant, layer.key);
    }
    fmt::print("wrote {} for {}: {}\n", quote_path(output), printable(tuned.renderer), tuned.summary());
    for (const std::string& note : inputs.notes) fmt::print("note: {}\n", note);
    for (const std::string& note : tuned.rejections) fmt::print("note: {}\n", note);
    if (!arguments.options.shapes.empty() && !toolkit::is_asset(arguments.model)) {
        fmt::print(
            "note: --shape fixed this model's sizes, so the results apply only to an asset imported with the same "
            "--shape; for an asset with free dimensions, tune that asset\n");
    }
    if (tuned.software) fmt::print("note: this driver runs shaders on the CPU, so these are not a GPU's times\n");
}

}  // namespace tp::cli
