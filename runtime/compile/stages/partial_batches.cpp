#include "runtime/compile/stages/partial_batches.hpp"

#include <algorithm>

#include "runtime/ir/analysis/batch.hpp"
#include "runtime/ir/building/rewriter.hpp"

namespace tp::compile {
namespace {

using ir::Value;
using BatchAxes = std::vector<std::optional<ir::BatchAxis>>;

/// The number of rows in a full batch, which is the first extent of the first input.
int64_t capacity_of(const Signature& signature) {
    return signature.inputs.empty() || signature.inputs[0].shape.empty() ? 1 : signature.inputs[0].shape[0];
}

/// The axis of an input that the model declares to be the batch, or -1. That is the first axis of the first input,
/// and in other inputs the axis that has the same symbol.
int declared_batch_axis(const Model& model, size_t input) {
    if (input == 0) return 0;
    const auto& first = model.tensors[model.main().inputs[0]].shape;
    const auto& own = model.tensors[model.main().inputs[input]].shape;
    if (!first || first->empty() || !names_one_extent(first->front()) || !own) return -1;
    const auto found = std::ranges::find(*own, first->front());
    return found == own->end() ? -1 : static_cast<int>(found - own->begin());
}

/// The axis that a state pair names, or -1 if it cannot be the batch because it has another extent, or because it is
/// fixed while the batch is free.
int named_batch_axis(const Model& model, const Signature& signature, const StatePair& pair, size_t input) {
    const auto is_free = [&](size_t port, size_t axis) {
        const auto& shape = model.tensors[model.main().inputs[port]].shape;
        return !shape || (axis < shape->size() && (*shape)[axis].is_free());
    };
    const Shape& shape = signature.inputs[input].shape;
    const bool fits = pair.batch_axis < std::ssize(shape) && shape[pair.batch_axis] == capacity_of(signature);
    return fits && (is_free(input, pair.batch_axis) || !is_free(0, 0)) ? pair.batch_axis : -1;
}

/// Follows the batch from the inputs through the program, and records where it ends up in each output.
BatchAxes find_output_axes(const Model& model, const ir::Program& program, Signature& signature) {
    const int64_t capacity = capacity_of(signature);
    BatchAxes found(program.definitions.size());
    for (size_t i = 0; i < program.inputs.size(); ++i) {
        const Terminal& terminal = signature.terminals[i];
        if (terminal.port == Terminal::kRandomKey || terminal.of_output || terminal.is_count) continue;
        const int axis = declared_batch_axis(model, terminal.port);
        const bool is_batch_of_pictures = axis == 0 && program.value(program.inputs[i]).rank() == 4;
        if (terminal.texture ? is_batch_of_pictures : axis >= 0) found[terminal_value(program, i)] = {axis};
    }
    ir::follow_batch(program, capacity, found);
    for (size_t i = program.inputs.size(); i < signature.terminals.size(); ++i) {
        const Terminal& terminal = signature.terminals[i];
        const std::optional<ir::BatchAxis>& batch = found[terminal_value(program, i)];
        if (!batch || terminal.texture || terminal.is_count) continue;
        Port& port = signature.outputs[terminal.port];
        if (port.shape[batch->axis] == capacity) port.batch_axis = batch->axis;
    }
    return found;
}

void find_state_axes(const Model& model, Signature& signature) {
    const auto position = [&](const std::vector<TensorIndex>& ports, const std::string& name) -> size_t {
        return std::ranges::find(ports, name, [&](TensorIndex i) { return model.tensors[i].name; }) - ports.begin();
    };
    for (const StatePair& pair : model.settings.state_pairs) {
        const size_t input = position(model.main().inputs, pair.input);
        Port& state = signature.inputs[input];
        state.batch_axis = named_batch_axis(model, signature, pair, input);
        if (signature.stop) continue;
        Port& next = signature.outputs[position(model.main().outputs, pair.output)];
        if (next.shape == state.shape && next.batch_axis >= 0) state.batch_axis = next.batch_axis;
        // The rows that are copied back into the state must be computed, so the two have to agree on the axis.
        next.batch_axis = next.shape == state.shape ? state.batch_axis : -1;
    }
}

/// Forgets the batch axis of each value of which all rows are needed, because something later mixes them.
void forget_mixed(const ir::Program& program, const Signature& signature, BatchAxes& found) {
    for (size_t i = program.inputs.size(); i < signature.terminals.size(); ++i) {
        if (signature.outputs[signature.terminals[i].port].batch_axis < 0) found[terminal_value(program, i)].reset();
    }
    const std::vector<bool> needed = needed_by(program, program.roots());
    for (size_t id = found.size(); id-- > 0;) {
        if (!needed[id] || found[id]) continue;
        for (const ir::ValueId operand : operands(program.definitions[id])) found[operand].reset();
    }
}

/// Gives each value whose rows are independent only the first of them. Those lie where they did, so no coordinate
/// changes, and what reads a row past them gets an unspecified element.
class Cropper : public ir::Rewriter {
public:
    Cropper(const ir::Program& program, BatchAxes found, int64_t capacity, const ir::Size& rows)
        : Rewriter(program), found_(std::move(found)), capacity_(capacity), rows_(rows) {}

private:
    /// Whether the rows of a value follow one another along its batch axis.
    bool can_crop(ir::ValueId id) const {
        return found_[id] && old_.value(id).shape[found_[id]->axis].is(capacity_ * found_[id]->stride);
    }

    ir::Sizes shape_of(ir::ValueId id, bool cropped) const {
        ir::Sizes shape = old_.value(id).shape;
        if (cropped && can_crop(id)) shape[found_[id]->axis] = rows_ * found_[id]->stride;
        return shape;
    }

    /// The new value for `id`, with all its rows or only the first.
    Value operand(ir::ValueId id, bool cropped) {
        const ir::Sizes shape = shape_of(id, cropped);
        if (shape.is(values_[id].shape)) return values_[id];
        if (const ir::Dequantisation* dequantisation = dequantisation_of(old_.definitions[id]))
            return dequantised(id, *dequantisation, cropped);
        return builder_.map(shape, [&](const ir::Coords& at) { return load(values_[id], at); });
    }

    Value dequantised(ir::ValueId id, const ir::Dequantisation& old, bool cropped) {
        const Value quantised = values_[old.quantised];
        const ir::Sizes shape = shape_of(id, cropped);
        ir::Dequantisation result = renumbered(old);
        for (ir::Expr* expr : {&result.zero, &result.scale}) *expr = substitute(*expr, ir::coordinates(shape));
        if (!shape.is(quantised.shape))
            result.quantised = builder_.map(shape, [&](const ir::Coords& at) { return load(quantised, at); }).id;
        return builder_.dequantise(old_.value(id).type, result);
    }

    /// Whether a kernel's operands would still fit its result, if all that hold the batch were cropped.
    bool crops_together(const ir::Definition& definition) const {
        const std::vector<ir::ValueId> ids = definition.primitive->operands();
        if (!can_crop(definition.value.id) ||
            !std::ranges::all_of(ids, [&](auto id) { return !found_[id] || can_crop(id); }))
            return false;
        const int axis = found_[definition.value.id]->axis;
        if (definition.as<ir::Product>() == nullptr) return true;
        const auto has_it = [&](ir::ValueId id) { return found_[id] && found_[id]->axis == axis; };
        if (definition.as<ir::Conv>() != nullptr) return axis == 0 && has_it(ids[0]) && !found_[ids[1]];
        const bool is_batched = old_.value(ids[1]).rank() > 2 && axis < definition.value.rank() - 2;
        return has_it(ids[0]) && (is_batched ? has_it(ids[1]) : !found_[ids[1]]);
    }

    Value rewritten(const ir::Definition& definition) override {
        const Value& value = definition.value;
        const ir::Fusion fusion = definition.primitive->fusion();
        if (const ir::Dequantisation* dequantisation = dequantisation_of(definition);
            dequantisation && found_[value.id])
            return dequantised(value.id, *dequantisation, true);
        if (found_[value.id] && (fusion == ir::Fusion::Elementwise || fusion == ir::Fusion::Reduction)) {
            const ir::ElementExpression element = element_expression(old_, definition).value();
            return builder_.reduce(element.op, shape_of(value.id, true), element.extents,
                                   [&](ir::Coords at, const ir::Coords& over) {
                                       at.insert(at.end(), over.begin(), over.end());
                                       return renumbered(substitute(element.body, at));
                                   });
        }
        const bool cropped = fusion != ir::Fusion::Source && crops_together(definition);
        std::vector<Value> values;
        for (const ir::ValueId id : definition.primitive->operands()) values.push_back(operand(id, cropped));
        return builder_.add(value.type, shape_of(value.id, cropped), definition.primitive->with_operands(values));
    }

    /// Where the first rows are the start of an output's buffer, only they are written.
    Value output(ir::ValueId id) override {
        const ir::Sizes& shape = old_.value(id).shape;
        return operand(id,
                       found_[id] && element_count(ir::Sizes(shape.begin(), shape.begin() + found_[id]->axis)).is(1));
    }

    BatchAxes found_;
    int64_t capacity_;
    ir::Size rows_;
};

}  // namespace

BuiltProgram crop_to_rows(const Model& model, BuiltProgram built) {
    Signature& signature = built.signature;
    const int64_t capacity = capacity_of(signature);
    const bool follows = !signature.stop && capacity > 1;
    BatchAxes found = follows ? find_output_axes(model, built.program, signature) : BatchAxes{};
    find_state_axes(model, signature);
    if (!follows || !built.program.counts.empty()) return built;
    forget_mixed(built.program, signature, found);
    built.program = Cropper(built.program, std::move(found), capacity, built.rows).run();
    return built;
}

}  // namespace tp::compile
