#include "runtime/ops/lowering.hpp"

#include <algorithm>

#include "runtime/ops/custom.hpp"
#include "runtime/ops/table.hpp"

namespace tp::ops {
namespace {

/// The most elements, or terms of sums, in one primitive that a shape depends on: about a second's work.
constexpr int64_t kMaxHostWork = int64_t{1} << 25;

int64_t work(const ir::Program& program, const ir::Definition& definition) {
    const ir::Primitive& primitive = definition.primitive;
    if (std::holds_alternative<ir::Input>(primitive) || std::holds_alternative<ir::Constant>(primitive)) return 0;
    const auto* reduce = std::get_if<ir::Reduce>(&primitive);
    const int64_t terms = reduce != nullptr ? element_count(reduce->extents) : 1;
    return std::max(definition.value.count() * terms, multiply_adds(program, definition));
}

Origin input_origin(const Value& value, const ir::Input& input) {
    if (value.count() > (is_float(value.type) ? 1 : Call::kMaxList)) return Origin::Data;
    if (is_float(value.type)) return Origin::Number;
    return input.values ? Origin::Settings : Origin::UnknownSettings;
}

}  // namespace

std::vector<Value> Lowering::graph(const Graph& graph, const std::vector<Value>& inputs) {
    if (inputs.size() != graph.inputs.size()) {
        fail(Fault::InvalidArgument, "the graph has {} input(s), but {} were given", graph.inputs.size(),
             inputs.size());
    }
    for (size_t i = 0; i < inputs.size(); ++i) define(graph.inputs[i], inputs[i]);
    const bool is_main = &graph == &model_.main();
    for (size_t i = 0; i < graph.operators.size(); ++i) {
        if (is_main) builder_.set_source(static_cast<int>(i));
        try {
            lower_operator(graph.operators[i]);
        } catch (const Error& error) {
            fail(error.fault(), "{}: {}", describe(model_, graph.operators[i]), error.what());
        }
    }
    if (is_main) builder_.set_source(ir::kNoOperator);
    std::vector<Value> outputs;
    outputs.reserve(graph.outputs.size());
    for (const TensorIndex index : graph.outputs) outputs.push_back(value(index));
    return outputs;
}

void Lowering::lower_operator(const Operator& op) {
    if (is_kept(model_, op)) return lower_custom(*this, op);
    Call call(*this, op);
    call.set_output(0, find_row(op.type, op.version, op.domain)->lower(call));
}

const Value& Lowering::value(TensorIndex index) {
    if (!values_[index]) {
        const Tensor& tensor = model_.tensors[index];
        if (tensor.kind != TensorKind::Initializer) {
            fail(Fault::BadModel, "the tensor {} is read, but nothing writes it", quote(tensor.name));
        }
        define(index, builder_.constant(model_.initializer(index)));
    }
    return *values_[index];
}

void Lowering::define(TensorIndex index, const Value& value) {
    const std::string& name = model_.tensors[index].name;
    if (value.rank() > kMaxRank) {
        fail(Fault::Unsupported, "the tensor {} would have {} axes, past the limit of {}", quote(name), value.rank(),
             kMaxRank);
    }
    builder_.name(value, name);
    values_[index] = value;
}

Origin Lowering::origin(const Value& value) {
    while (origins_.size() <= value.id) {
        const ir::Definition& definition = builder_.program().definitions[origins_.size()];
        const auto* input = std::get_if<ir::Input>(&definition.primitive);
        Origin found = input != nullptr ? input_origin(definition.value, *input) : Origin::Settings;
        if (std::holds_alternative<ir::Custom>(definition.primitive)) found = Origin::Data;
        if (random_key_ && random_key_->id == definition.value.id) found = Origin::Data;
        for (const ir::ValueId operand : operands(definition.primitive)) found = std::max(found, origins_[operand]);
        origins_.push_back(found);
    }
    return origins_[value.id];
}

Value Lowering::random_key() {
    constexpr ElementType kWord = ElementType::Uint32;
    if (!random_key_)
        random_key_ = builder_.input("random key", kWord, {4}, Array::from_integers(kWord, {4}, {0, 0, 0, 0}));
    return *random_key_;
}

Array Lowering::host(const Value& value) {
    const ir::Program& program = builder_.program();
    affordable_.resize(program.definitions.size());
    std::vector<ir::ValueId> pending{value.id};
    while (!pending.empty()) {
        const ir::Definition& definition = program.definitions[pending.back()];
        pending.pop_back();
        if (affordable_[definition.value.id]) continue;
        if (random_key_ && random_key_->id == definition.value.id)
            fail(Fault::Unsupported, "a shape or an axis cannot be random");
        if (const int64_t steps = work(program, definition); steps > kMaxHostWork) {
            fail(Fault::Unsupported,
                 "it needs values on the CPU that take {} steps to work out, past the limit of {}; store them in the "
                 "model as a constant",
                 steps, kMaxHostWork);
        }
        affordable_[definition.value.id] = true;
        for (const ir::ValueId operand : operands(definition.primitive)) pending.push_back(operand);
    }
    return builder_.host(value);
}

}  // namespace tp::ops
