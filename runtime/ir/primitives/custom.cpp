#include "runtime/ir/primitives/custom.hpp"

#include "runtime/model/custom_operator.hpp"
#include "runtime/model/error.hpp"

namespace tp::ir {

PrimitivePtr Custom::with_operands(const std::vector<Value>& values) const {
    auto copy = std::make_shared<Custom>(*this);
    for (size_t i = 0; i < inputs.size(); ++i) copy->inputs[i] = values[i].id;
    return copy;
}

std::string Custom::text() const {
    std::string text = fmt::format("custom {} output {}", quote(op->name.type), output);
    for (const ValueId id : inputs) text += fmt::format(" %{}", id);
    return text;
}

Array Custom::evaluate(const Program& /*program*/, const Value& /*result*/, const Arrays& /*known*/) const {
    fail(Fault::Unsupported, "it needs the values of the custom operator {} on the CPU, but only the GPU can run it",
         quote(op->name.domain + ":" + op->name.type));
}

}  // namespace tp::ir
