#include "editor/importer/tflite/read_tflite.hpp"

#include <utility>

#include "editor/importer/tflite/metadata.hpp"
#include "editor/importer/tflite/subgraph.hpp"
#include "runtime/model/validate.hpp"

namespace tp::importer {
namespace {

using namespace tflite;

/// Makes an operand an output that is named, typed and shaped as the file declares.
TensorIndex add_output(Conversion& conversion, Operand& operand, Tensor declared) {
    GraphWriter& w = conversion.w;
    w.stem = "output";
    if (operand.imaginary)
        fail(Fault::Unsupported,
             "output {} is complex; end the model with its magnitude, or its real and imaginary parts",
             quote(declared.name));
    TensorIndex tensor = conversion.plain(operand);
    if (w.model.tensors[tensor].kind != TensorKind::Intermediate ||
        w.model.tensors[tensor].quantisation != declared.quantisation)
        tensor = w.op("Identity", {tensor});
    if (w.model.tensors[tensor].name != declared.name) {
        // The planar form gives up the name.
        std::string name = w.unused_name(declared.name);
        if (operand.planar && w.model.tensors[*operand.planar].name == declared.name &&
            w.model.tensors[*operand.planar].kind == TensorKind::Intermediate)
            std::swap(name, w.model.tensors[*operand.planar].name);
        declared.name = name;
    }
    declared.kind = TensorKind::Output;
    if (declared.shape->empty()) declared.shape.reset();
    if (operand.is_planar) declared.layout = TensorLayout::Nhwc;
    w.model.tensors[tensor] = std::move(declared);
    return tensor;
}

void add_state(Conversion& conversion) {
    GraphWriter& w = conversion.w;
    w.stem = "state";
    for (const auto& [name, variable] : conversion.variables) {
        if (!variable.input) continue;
        const TensorIndex value = name == kHasRun ? w.reals({1}, {1}) : variable.current.value();
        Tensor row = w.model.tensors[*variable.input];
        const std::string input = std::exchange(row.name, row.name + "_out");
        row.kind = TensorKind::Output;
        const TensorIndex output = w.add(std::move(row));
        w.append({"", "Identity", "", GraphWriter::kOpset, {value}, {output}});
        w.model.graphs[0].inputs.push_back(*variable.input);
        w.model.graphs[0].outputs.push_back(output);
        w.model.settings.state_pairs.push_back({w.model.tensors[output].name, input});
    }
}

}  // namespace

bool is_tflite(const Bytes& file) {
    return file.size() >= 8 && fb::ModelBufferHasIdentifier(file.data());
}

Model read_tflite(const Bytes& file, Expansion& expansion) {
    const File source(file, expansion);
    const fb::SubGraph& main = entry(source.model.subgraphs(), 0, "subgraph");
    if (length(main.outputs()) == 0) reject("it has no outputs");
    Model model;
    model.graphs.push_back({std::string(text(main.name()))});
    Conversion conversion{source, GraphWriter(model)};
    std::vector<Operand> inputs;
    for (const int64_t index : numbers(main.inputs())) {
        Tensor row = source.describe(entry(main.tensors(), index, "tensor"));
        if (row.type == ElementType::Undefined)
            fail(Fault::Unsupported, "input {} is of a type that is not supported", quote(row.name));
        row.kind = TensorKind::Input;
        if (row.shape->size() == 4 && row.shape->back().size >= 1 && row.shape->back().size <= 4)
            row.layout = TensorLayout::Nhwc;
        inputs.push_back({.plain = conversion.w.add(row), .name = row.name});
        model.graphs[0].inputs.push_back(*inputs.back().plain);
    }
    for (size_t i = 0; Operand & output : conversion.convert(0, std::move(inputs))) {
        const TensorIndex tensor =
            add_output(conversion, output, source.describe(*main.tensors()->Get(main.outputs()->Get(i++))));
        model.graphs[0].outputs.push_back(tensor);
    }
    read_metadata(source, model);
    add_state(conversion);
    conversion.w.finish();
    validate(model);
    return model;
}

}  // namespace tp::importer
