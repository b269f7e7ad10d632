#pragma once

#include "runtime/ir/primitive.hpp"

namespace tp::ir {

/// A tensor whose elements are known when planning, such as a model's weights.
struct Constant final : Primitive {
    Array values;

    explicit Constant(Array values) : values(std::move(values)) {}

    Fusion fusion() const override { return Fusion::Source; }
    std::vector<ValueId> operands() const override { return {}; }
    PrimitivePtr with_operands(const std::vector<Value>& /*values*/) const override {
        return std::make_shared<Constant>(*this);
    }
    std::string text() const override { return "constant"; }
    Array evaluate(const Program& /*program*/, const Value& /*result*/, const Arrays& /*known*/) const override {
        return values;
    }
    std::optional<Digest> digest() const override { return digest_of(values.bytes.span()); }
};

}  // namespace tp::ir
