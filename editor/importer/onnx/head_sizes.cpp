#include "editor/importer/onnx/head_sizes.hpp"

#include <map>

#include "editor/importer/edits/trial.hpp"

namespace tp::importer {

void settle_head_sizes(Model& model) {
    std::map<TensorIndex, TensorIndex> presents;
    for (const Operator& op : model.main().operators) {
        if (op.type != "GroupQueryAttention" || op.inputs.size() < 5 || op.outputs.size() < 3) continue;
        for (const size_t i : {1, 2}) {
            const Tensor& past = model.tensors[op.inputs[i + 2]];
            if (past.kind == TensorKind::Input && past.shape && past.shape->size() == 4 &&
                past.shape->back().is_free() && model.tensors[op.outputs[i]].kind != TensorKind::Empty)
                presents[op.inputs[i + 2]] = op.outputs[i];
        }
    }
    if (presents.empty()) return;
    Model trial = model;
    trial.graphs[0].outputs.clear();
    for (const auto& [past, present] : presents) trial.graphs[0].outputs.push_back(present);
    const std::optional<ir::Program> program = trial_program(std::move(trial), [&](TensorIndex input, size_t axis) {
        return presents.contains(input) && axis >= 2 ? 0 : 1;
    });
    if (!program) return;
    for (size_t i = 0; const auto& [past, present] : presents) {
        const Dimension size{program->value(program->outputs[i++]).shape.back().length(), ""};
        model.tensors[past].shape->back() = size;
        if (auto& shape = model.tensors[present].shape; shape && shape->size() == 4) shape->back() = size;
    }
}

}  // namespace tp::importer
