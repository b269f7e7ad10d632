#include "runtime/ir/primitive.hpp"

#include <stdexcept>

#include "runtime/ir/evaluation/interpreter.hpp"

namespace tp::ir {

std::optional<ElementExpression> Primitive::element_expression(const Program& /*program*/,
                                                               const Value& /*result*/) const {
    return std::nullopt;
}

std::optional<Expr> Primitive::dependence(const Program& program, const Value& result) const {
    const std::optional<ElementExpression> element = element_expression(program, result);
    return element ? std::optional(element->body) : std::nullopt;
}

Array Primitive::evaluate(const Program& program, const Value& result, const Arrays& known) const {
    const std::optional<ElementExpression> element = element_expression(program, result);
    if (!element) throw std::logic_error("the CPU cannot evaluate " + text());
    return interpret(result, *element, known);
}

double Primitive::evaluation_steps(const Program& program, const Value& result) const {
    const std::optional<ElementExpression> element = element_expression(program, result);
    return element ? static_cast<double>(result.count().length()) * (kStepsPerElement + steps_to_interpret(*element))
                   : 0;
}

}  // namespace tp::ir
