#pragma once

#include <optional>
#include <string>
#include <vector>

#include "runtime/ir/primitive.hpp"

namespace tp::ir {

/// Marks a value that has one extent which the GPU decides, such as the number of boxes that survive suppression. The
/// value's shape holds an upper bound for that extent, and the elements past the count are unspecified.
struct Counted {
    int axis = 0;
    /// The true extent, as an int32 scalar.
    ValueId count = 0;

    bool operator==(const Counted&) const = default;
};

/// The source of a definition that belongs to no operator, such as a conversion from a texture.
constexpr int kNoOperator = -1;

/// One line of a program: a value and the primitive that computes it.
struct Definition {
    Value value;
    PrimitivePtr primitive;
    /// The index of the operator in the model's main graph that this came from.
    int source = kNoOperator;
    /// The model's name for the value, if it has one.
    std::string name;
    std::optional<Counted> counted;

    /// The primitive if it is a `Kind`, and otherwise null. This is for code that is about that one kind of primitive.
    template <typename Kind>
    const Kind* as() const {
        return dynamic_cast<const Kind*>(primitive.get());
    }
};

/// A model for concrete input shapes, as a list of primitives that each define one value.
struct Program {
    /// Indexed by ValueId. A definition comes after those that it reads.
    std::vector<Definition> definitions;
    std::vector<ValueId> inputs;
    std::vector<ValueId> outputs;

    const Value& value(ValueId id) const { return definitions[id].value; }
};

/// The values that a definition reads, each listed once.
std::vector<ValueId> operands(const Definition& definition);

/// Null unless the definition does nothing but dequantise another value.
inline const Dequantisation* dequantisation_of(const Definition& definition) {
    return definition.primitive->dequantisation();
}

/// The expression for one element of the definition's value, if its primitive can be written as one.
inline std::optional<ElementExpression> element_expression(const Program& program, const Definition& definition) {
    return definition.primitive->element_expression(program, definition.value);
}

/// What it costs to compute the definition's value on the CPU from its operands, in the steps of LoweringBudget.
inline double steps_to_evaluate(const Program& program, const Definition& definition) {
    return definition.primitive->evaluation_steps(program, definition.value);
}

/// The multiply-adds of one definition. Only convolutions and matrix products have any.
inline int64_t multiply_adds(const Program& program, const Definition& definition) {
    return definition.primitive->multiply_adds(program, definition.value);
}

/// The multiply-adds of all definitions. The total saturates instead of overflowing.
int64_t multiply_adds(const Program& program);

/// Says for each value whether it is one of `roots`, or one of them depends on it.
std::vector<bool> needed_by(const Program& program, const std::vector<ValueId>& roots);

}  // namespace tp::ir
