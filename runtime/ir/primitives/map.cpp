#include "runtime/ir/primitives/map.hpp"

#include <algorithm>

#include "runtime/ir/printer.hpp"

namespace tp::ir {

PrimitivePtr Map::with_operands(const std::vector<Value>& values) const {
    const std::vector<ValueId> old = operands();
    auto copy = std::make_shared<Map>(replace_operands(body, old, values));
    if (dequantises) {
        const Value& quantised = values.at(std::ranges::find(old, dequantises->quantised) - old.begin());
        copy->dequantises = {quantised.id, replace_operands(dequantises->zero, old, values),
                             replace_operands(dequantises->scale, old, values), dequantises->nibbles};
    }
    return copy;
}

std::string Map::text() const {
    return (dequantises ? "dequantise " : "map ") + to_text(body);
}

std::optional<ElementExpression> Map::element_expression(const Program& /*program*/, const Value& /*result*/) const {
    return ElementExpression{body};
}

}  // namespace tp::ir
