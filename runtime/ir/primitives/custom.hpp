#pragma once

#include "runtime/ir/primitive.hpp"

namespace tp {
struct CustomOperator;
struct CustomSignature;
}  // namespace tp

namespace tp::ir {

/// One output of an operator that the host registered. Only the host's GLSL can compute it, so it is never folded or
/// fused.
struct Custom final : Primitive {
    std::shared_ptr<const CustomOperator> op;
    std::shared_ptr<const CustomSignature> signature;
    /// The signature's inputs, without those that the model omits.
    std::vector<ValueId> inputs;
    /// The shapes of the signature's outputs.
    std::vector<Sizes> output_shapes;
    /// Which of the operator's outputs this is.
    size_t output;

    Custom(std::shared_ptr<const CustomOperator> op, std::shared_ptr<const CustomSignature> signature,
           std::vector<ValueId> inputs, std::vector<Sizes> output_shapes, size_t output)
        : op(std::move(op)),
          signature(std::move(signature)),
          inputs(std::move(inputs)),
          output_shapes(std::move(output_shapes)),
          output(output) {}

    Fusion fusion() const override { return Fusion::Opaque; }
    std::vector<ValueId> operands() const override { return inputs; }
    PrimitivePtr with_operands(const std::vector<Value>& values) const override;
    std::string text() const override;
    Array evaluate(const Program& program, const Value& result, const Arrays& known) const override;
    bool is_foldable() const override { return false; }
};

}  // namespace tp::ir
