#pragma once

#include "runtime/ir/primitives/product.hpp"

namespace tp::ir {

/// The shapes have one entry for each spatial axis. The padding at the far end follows from the result's shape.
struct ConvGeometry {
    Shape strides;
    Shape dilations;
    Sizes pads_begin;
    int64_t groups = 1;
    bool transposed = false;
};

/// A convolution with any number of spatial axes. `input` is [N, C, spatial...]. `weights` is
/// [M, C / groups, kernel...], or [C, M / groups, kernel...] if the convolution is transposed.
struct Conv final : Product {
    ValueId input;
    ValueId weights;
    ConvGeometry geometry;

    Conv(ValueId input, ValueId weights, ConvGeometry geometry)
        : input(input), weights(weights), geometry(std::move(geometry)) {}

    std::vector<ValueId> operands() const override { return {input, weights}; }
    std::string text() const override;
    std::optional<ElementExpression> element_expression(const Program& program, const Value& result) const override;
    double evaluation_steps(const Program& program, const Value& result) const override;
    Size multiply_adds(const Program& program, const Value& result) const override;
    std::string tuning_name() const override { return "conv"; }
    int channel_axis(const Value& /*result*/) const override { return 1; }
    PrimitivePtr rebuilt(ValueId left, ValueId right, int64_t bound) const override;
    Columns columns(const Value& filters) const override;
    std::vector<std::optional<Index>> followed_coordinates(int which, const Value& operand,
                                                           const Value& result) const override;

private:
    Array multiply(const Value& result, const Array& left, const Array& right) const override;
};

}  // namespace tp::ir
