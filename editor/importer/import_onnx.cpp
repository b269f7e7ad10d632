#include "editor/importer/importer.hpp"
#include "editor/importer/pinned_shapes.hpp"
#include "runtime/model/file.hpp"
#include "runtime/ops/lower.hpp"
#include "runtime/ops/support.hpp"

namespace tp::importer {
namespace {

/// Nothing if the program depends on what is known only when the model runs: an input's shape or values.
std::optional<ir::Program> try_lowering(const Model& model) {
    std::vector<ops::InputSpec> inputs;
    for (const TensorIndex input : model.main().inputs) {
        const std::optional<Shape> shape = fixed_shape(model.tensors[input]);
        if (!shape) return std::nullopt;
        inputs.push_back({*shape, std::nullopt});
    }
    try {
        return ops::lower(model, inputs);
    } catch (const Error& error) {
        if (error.fault() != Fault::MissingInput) throw;
        return std::nullopt;
    }
}

void correct_outputs(Model& model, const ir::Program& program) {
    for (size_t i = 0; i < program.outputs.size(); ++i) {
        Tensor& tensor = model.tensors[model.main().outputs[i]];
        const ir::Value& value = program.value(program.outputs[i]);
        tensor.type = value.type;
        tensor.shape = fixed_dimensions(value.shape);
    }
}

}  // namespace

Model import_onnx(const std::filesystem::path& path, const std::vector<PinnedShape>& pins) {
    Model model = read_onnx(path, pins);
    naming_file(path, [&] {
        ops::require_supported(model);
        if (const std::optional<ir::Program> program = try_lowering(model)) correct_outputs(model, *program);
    });
    return model;
}

}  // namespace tp::importer
