#pragma once

#include "runtime/ir/primitive.hpp"

namespace tp::ir {

/// A tensor that the program is given in each run.
struct Input final : Primitive {
    /// The elements, if the host gave them to the planner too.
    std::optional<Array> values;
    /// Whether lowering read `values`. If so, the program is right only for those values.
    bool consulted = false;
    /// For a few integers, a size for each element, with which lowering can use `values` and not depend on them.
    Sizes elements;

    explicit Input(std::optional<Array> values, Sizes elements = {})
        : values(std::move(values)), elements(std::move(elements)) {}

    Fusion fusion() const override { return Fusion::Source; }
    std::vector<ValueId> operands() const override { return {}; }
    PrimitivePtr with_operands(const std::vector<Value>& values) const override;
    std::string text() const override;
    Array evaluate(const Program& program, const Value& result, const Arrays& known) const override;
    bool is_foldable() const override { return false; }
};

}  // namespace tp::ir
