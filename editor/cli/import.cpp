#include "editor/cli/commands.hpp"
#include "editor/cli/model_file.hpp"
#include "editor/importer/importer.hpp"
#include "runtime/asset/asset.hpp"

namespace tp::cli {

void import_command(const Arguments& arguments) {
    std::error_code ignored;
    if (std::filesystem::equivalent(arguments.model, arguments.output, ignored)) {
        fail(Fault::File, "the output {} is the model itself; name another file, ending in .tpass",
             quote_path(arguments.output));
    }
    const Model model = importer::import_onnx(arguments.model, arguments.options);
    asset::save(model, arguments.output);
    fmt::print("wrote {}: {} operators, {} bytes of weights\n", quote_path(arguments.output),
               model.main().operators.size(), model.blob.size());
    const auto list = [&](const char* role, const std::vector<TensorIndex>& tensors) {
        for (const TensorIndex index : tensors) {
            fmt::print("  {} {}: {}\n", role, quote(model.tensors[index].name), declared_type(model.tensors[index]));
        }
    };
    list("input", model.main().inputs);
    list("output", model.main().outputs);
    for (const SettingLine& line : describe_settings(model.settings)) fmt::print("  {} {}\n", line.label, line.text);
}

}  // namespace tp::cli
