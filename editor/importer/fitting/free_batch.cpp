// The head that gives a free batch to a model that was exported for a batch of one. Such a model spells the 1 out in
// the targets of its Reshapes and Resizes, and in the constants that it concatenates.
#include <algorithm>
#include <utility>

#include "editor/importer/edits/graph_editing.hpp"
#include "editor/importer/edits/pinned_shapes.hpp"
#include "editor/importer/edits/trial.hpp"
#include "editor/importer/fitting/tail.hpp"
#include "runtime/ir/analysis/batch.hpp"
#include "runtime/model/error.hpp"

namespace tp::importer {
namespace {

/// What a tensor follows from: constants alone, the shape of the batch, or its elements.
enum class Origin : uint8_t { Constants, Sizes, Rows };

Tensors inputs_to_free(const Tail& head) {
    const Model& model = head.w.model;
    Tensors inputs = head.has("of") ? Tensors{find_input(model, head.text("of"))} : model.main().inputs;
    std::erase_if(inputs, [&](TensorIndex input) {
        const std::optional<std::vector<Dimension>>& shape = model.tensors[input].shape;
        return !shape || shape->size() < 2 || shape->front().size != 1;
    });
    if (inputs.empty()) fail(Fault::Shape, "it needs an input whose first axis is a fixed batch of 1");
    return inputs;
}

/// Multiplies the first extent of a shape by the rows, unless it is one of Reshape's 0 and -1.
TensorIndex for_all_rows(GraphWriter& w, TensorIndex shape, TensorIndex rows) {
    const TensorIndex first = w.slice(shape, 0, 0, 1);
    const TensorIndex scaled =
        w.op("Where", {w.op("Greater", {first, w.integer(0)}), w.op("Mul", {first, rows}), first});
    return w.concat({scaled, w.slice(shape, 0, 1)}, 0);
}

/// Makes the constant inputs of an operator on the batch follow the number of its rows.
void follow_rows(GraphWriter& w, Operator& op, const std::vector<Origin>& origins, TensorIndex rows) {
    for (size_t i = 0; i < op.inputs.size(); ++i) {
        TensorIndex& input = op.inputs[i];
        if (origins[input] != Origin::Constants || w.model.tensors[input].kind == TensorKind::Empty) continue;
        const bool names_axes = std::ranges::count(op.attributes, "axes", &Attribute::name) > 0;
        if ((op.type == "Reshape" && i == 1) || (op.type == "Resize" && i == 3 && !names_axes)) {
            input = for_all_rows(w, input, rows);
        } else if (op.type == "Concat") {
            input = w.op("Expand", {input, for_all_rows(w, w.op("Shape", {input}), rows)});
        }
    }
}

/// Lowers the model for a few rows, and refuses it unless each row of each result follows from that row alone.
void require_independent_rows(Model model, const std::string& symbol) {
    constexpr int64_t kRows = 3;
    constexpr int64_t kOtherExtents = 64;
    drop_unneeded(model);
    const auto is_batch = [&](TensorIndex input, size_t axis) {
        const std::optional<std::vector<Dimension>>& shape = model.tensors[input].shape;
        return axis < shape.value().size() && shape.value()[axis].symbol == symbol;
    };
    const std::optional<ir::Program> program = trial_program(
        model, [&](TensorIndex input, size_t axis) { return is_batch(input, axis) ? kRows : kOtherExtents; });
    if (!program)
        fail(Fault::Shape,
             "the model's shapes cannot be worked out for more than one row; export it with a free batch");

    std::vector<std::optional<ir::BatchAxis>> found(program->definitions.size());
    for (size_t i = 0; i < model.main().inputs.size(); ++i) {
        if (is_batch(model.main().inputs[i], 0)) found[program->inputs[i]].emplace();
    }
    ir::follow_batch(*program, kRows, found);
    const std::vector<bool> needed = needed_by(*program, program->roots());
    for (const ir::Definition& definition : program->definitions) {
        const ir::Value& value = definition.value;
        const std::optional<ir::BatchAxis>& batch = found[value.id];
        const bool is_output = std::ranges::count(program->outputs, value.id) > 0;
        const bool apart =
            batch ? !is_output || (batch->axis == 0 && value.shape[0].is(kRows * batch->stride))
                  : std::ranges::none_of(operands(definition), [&](ir::ValueId id) { return found[id].has_value(); });
        if (apart || !needed[value.id] || definition.source == ir::kNoOperator) continue;
        fail(Fault::Unsupported, "{} may not keep the rows apart; export the model with a free batch",
             describe(model, model.main().operators[definition.source]));
    }
}

}  // namespace

void write_batch_head(Tail& head) {
    GraphWriter& w = head.w;
    Model& model = w.model;
    const Dimension batch{Dimension::kFree, head.text("name", "batch")};
    if (!names_one_extent(batch)) fail(Fault::InvalidArgument, "'name' must be a name for the batch, such as 'faces'");
    const Tensors inputs = inputs_to_free(head);
    std::vector<Origin> origins(model.tensors.size());
    for (const TensorIndex input : inputs) origins[input] = Origin::Rows;

    std::vector<Operator> operators = std::exchange(model.graphs[0].operators, {});
    const TensorIndex rows = w.slice(w.op("Shape", {inputs[0]}), 0, 0, 1);
    for (Operator& op : operators) {
        Origin origin = Origin::Constants;
        for (const TensorIndex input : op.inputs) origin = std::max(origin, origins[input]);
        if (op.type == "Shape" || op.type == "Size") origin = std::min(origin, Origin::Sizes);
        if (origin == Origin::Rows && !is_kept(model, op)) follow_rows(w, op, origins, rows);
        for (const TensorIndex output : op.outputs) {
            if (model.tensors[output].kind != TensorKind::Empty) origins[output] = origin;
        }
        w.append(std::move(op));
    }
    for (size_t i = 0; i < origins.size(); ++i) {
        std::optional<std::vector<Dimension>>& shape = model.tensors[i].shape;
        if (origins[i] != Origin::Rows || !shape) continue;
        if (!shape->empty() && shape->front().size == 1) {
            shape->front() = batch;
        } else {
            shape.reset();
        }
    }
    w.finish();
    require_independent_rows(model, batch.symbol);
}

}  // namespace tp::importer
