#include "runtime/ir/primitives/input.hpp"

#include "runtime/ir/program.hpp"
#include "runtime/model/error.hpp"

namespace tp::ir {

PrimitivePtr Input::with_operands(const std::vector<Value>& /*values*/) const {
    return std::make_shared<Input>(*this);
}

std::string Input::text() const {
    return consulted ? "input, read on the host" : "input";
}

Array Input::evaluate(const Program& program, const Value& result, const Arrays& /*known*/) const {
    if (!values) fail(Fault::MissingInput, "the input {} has no values", quote(program.definitions[result.id].name));
    return *values;
}

}  // namespace tp::ir
