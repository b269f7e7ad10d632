#pragma once

#include <optional>
#include <string>
#include <vector>

#include "runtime/ir/primitive.hpp"

namespace tp::ir {

class Symbols;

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

    /// Whether it is a constant whenever its operands are.
    bool is_foldable() const { return primitive->is_foldable() && value.shape.is_fixed(); }

    /// The primitive if it is a `Kind`, and otherwise null. This is for code that is about that one kind of primitive.
    template <typename Kind>
    const Kind* as() const {
        return dynamic_cast<const Kind*>(primitive.get());
    }
};

/// A model as a list of primitives that each define one value.
struct Program {
    /// Indexed by ValueId. A definition comes after those that it reads.
    std::vector<Definition> definitions;
    std::vector<ValueId> inputs;
    std::vector<ValueId> outputs;
    /// The int32 scalar that holds each size which the GPU decides, by its number. It comes before all that uses the
    /// size.
    std::vector<ValueId> counts;
    /// What its sizes follow from. Programs that are made from one another share this.
    std::shared_ptr<Symbols> symbols;

    const Value& value(ValueId id) const { return definitions[id].value; }
    /// The values that must be computed: the outputs, the counts, and those that overwrite others.
    std::vector<ValueId> roots() const;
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
inline Size multiply_adds(const Program& program, const Definition& definition) {
    return definition.primitive->multiply_adds(program, definition.value);
}

/// The multiply-adds of all definitions, at the present lengths. The total saturates instead of overflowing.
int64_t multiply_adds(const Program& program);

/// Says for each value whether it is one of `roots`, or one of them depends on it.
std::vector<bool> needed_by(const Program& program, const std::vector<ValueId>& roots);

}  // namespace tp::ir
