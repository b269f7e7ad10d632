#include "runtime/ir/primitives/product.hpp"

#include "runtime/ir/program.hpp"

namespace tp::ir {

PrimitivePtr Product::with_operands(const std::vector<Value>& values) const {
    return rebuilt(values[0].id, values[1].id, exact_bound);
}

Array Product::evaluate(const Program& program, const Value& result, const Arrays& known) const {
    // Integers go through the interpreter, because their sums must wrap.
    if (!is_float(result.type)) return Primitive::evaluate(program, result, known);
    const std::vector<ValueId> ids = operands();
    return multiply(result, known.at(ids[0]), known.at(ids[1]));
}

double Product::evaluation_steps(const Program& program, const Value& result) const {
    if (!is_float(result.type)) return Primitive::evaluation_steps(program, result);
    const std::vector<ValueId> ids = operands();
    const auto count = [&](ValueId id) { return program.value(id).count().length(); };
    const int64_t elements = result.count().length() + count(ids[0]) + (ids[1] == ids[0] ? 0 : count(ids[1]));
    return static_cast<double>(multiply_adds(program, result).length()) +
           kStepsPerElement * static_cast<double>(elements);
}

}  // namespace tp::ir
