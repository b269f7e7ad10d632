#include "runtime/ir/primitives/recurrent.hpp"

#include <fmt/format.h>

#include "runtime/ir/building/loops.hpp"
#include "runtime/ir/building/movement.hpp"
#include "runtime/ir/evaluation/interpreter.hpp"
#include "runtime/ir/printer.hpp"

namespace tp::ir {
namespace {

/// The CPU steps that it takes to build one unrolled time step.
constexpr double kStepsToUnroll = 20000;

}  // namespace

Expr Recurrent::everything() const {
    Expr all = initial[0];
    for (size_t i = 0; i < next.size(); ++i) all = all + initial[i] + next[i];
    for (const Multiplication& each : multiplications) all = all + each.input;
    return all;
}

std::vector<ValueId> Recurrent::operands() const {
    std::vector<ValueId> ids = ir::operands(everything());
    ids.push_back(weights);
    return ids;
}

PrimitivePtr Recurrent::with_operands(const std::vector<Value>& values) const {
    const std::vector<ValueId> old = operands();
    auto copy = std::make_shared<Recurrent>(values.back().id, multiplications, initial, next);
    for (Multiplication& each : copy->multiplications) each.input = replace_operands(each.input, old, values);
    for (std::vector<Expr>* list : {&copy->initial, &copy->next}) {
        for (Expr& expr : *list) expr = replace_operands(expr, old, values);
    }
    return copy;
}

std::string Recurrent::text() const {
    std::string text = fmt::format("recurrent with weights %{}", weights);
    for (const Multiplication& each : multiplications)
        text += fmt::format("; {} gate(s) of {}", each.gates, to_text(each.input));
    for (size_t i = 0; i < next.size(); ++i)
        text += fmt::format("; state {} from {} to {}", i, to_text(initial[i]), to_text(next[i]));
    return text;
}

std::optional<Expr> Recurrent::dependence(const Program& program, const Value& result) const {
    const Coords at = coordinates(result.shape);
    const Index unit = coordinate(result.rank(), result.shape[3]);
    Coords variables{at[1], at[2], unit, coordinate(result.rank() + 1, steps(result))};
    const Expr weight = load(program.value(weights), {at[1], unit, unit});
    variables.resize(kVariables, Index(weight));
    return substitute(everything(), variables);
}

Value Recurrent::unrolled(Builder& builder, const Value& result) const {
    const Sizes shape(result.shape.begin() + 1, result.shape.end());
    const Sizes layer{1, shape[0], shape[1], shape[2]};
    const int64_t hidden = shape[2];
    const Coords at = coordinates(shape);
    Coords variables = at;
    variables.resize(kVariables, 0);
    const auto map = [&](const Expr& body) {
        return builder.add(result.type, shape, Map{substitute(body, variables)});
    };

    std::vector<Value> matrices;
    matrices.reserve(multiplications.size());
    const Value all_weights = builder.program().value(weights);
    for (const Multiplication& each : multiplications) {
        matrices.push_back(slice(builder, all_weights, {shape[0], hidden, each.gates * hidden},
                                 {0, 0, each.first_gate * hidden}, {1, 1, 1}));
    }
    std::vector<Value> first;
    first.reserve(initial.size());
    for (const Expr& value : initial) first.push_back(map(value));
    const std::vector<Value> last =
        iterate(builder, steps(result), first, [&](const Index& step, std::vector<Value> states) {
            variables[kStep] = step;
            for (size_t i = 0; i < states.size(); ++i) variables[kState + i] = Index(load(states[i], at));
            for (size_t i = 0; i < matrices.size(); ++i) {
                const Multiplication& each = multiplications[i];
                const Value sums = builder.matmul(map(each.input), matrices[i]);
                for (int gate = 0; gate < each.gates; ++gate)
                    variables[kSum + each.first_gate + gate] = Index(load(sums, {at[0], at[1], at[2] + gate * hidden}));
            }
            for (size_t i = 0; i < states.size(); ++i) states[i] = map(next[i]);
            states.push_back(states[0]);
            return states;
        });
    std::vector<Value> layers{last.back()};
    for (size_t i = 1; i < first.size(); ++i) layers.push_back(reshape(builder, last[i], layer));
    return concat(builder, layers, 0);
}

Array Recurrent::evaluate(const Program& /*program*/, const Value& result, const Arrays& known) const {
    Builder builder;
    std::vector<Value> values;
    for (const ValueId id : operands()) values.push_back(builder.constant(known.at(id)));
    const Value all = dynamic_cast<const Recurrent&>(*with_operands(values)).unrolled(builder, result);
    return Evaluator(builder.program()).evaluate(all.id);
}

double Recurrent::evaluation_steps(const Program& program, const Value& result) const {
    const double each_step = kStepsToUnroll + kStepsPerElement * static_cast<double>(program.value(weights).count());
    return static_cast<double>(multiply_adds(program, result).length()) +
           static_cast<double>(steps(result).length()) * each_step +
           static_cast<double>(result.count().length()) * (8 * kStepsPerElement + steps_to_interpret({everything()}));
}

Size Recurrent::multiply_adds(const Program& program, const Value& result) const {
    return steps(result) * result.shape[2] * program.value(weights).count();
}

}  // namespace tp::ir
