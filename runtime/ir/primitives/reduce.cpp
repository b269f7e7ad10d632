#include "runtime/ir/primitives/reduce.hpp"

#include <fmt/format.h>

#include "runtime/ir/printer.hpp"

namespace tp::ir {

PrimitivePtr Reduce::with_operands(const std::vector<Value>& values) const {
    return std::make_shared<Reduce>(op, extents, replace_operands(body, operands(), values));
}

std::string Reduce::text() const {
    return fmt::format("reduce {} over {}: {}", name(op), formula(extents), to_text(body));
}

std::optional<ElementExpression> Reduce::element_expression(const Program& /*program*/, const Value& /*result*/) const {
    return ElementExpression{body, extents, op};
}

Expr identity(Op op, ElementType type) {
    if (op == Op::Min) return literal(type, highest(type));
    if (op == Op::Max) return literal(type, lowest(type));
    return literal(type, op == Op::Mul ? 1.0 : 0.0);
}

}  // namespace tp::ir
