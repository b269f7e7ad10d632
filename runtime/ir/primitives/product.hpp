#pragma once

#include "runtime/ir/primitive.hpp"

namespace tp::ir {

/// What matrix products and convolutions have in common. Each element is a sum of products of a left operand (the
/// input) and a right one (the weights). operands() lists them in that order.
struct Product : Primitive {
    /// How the weights divide among the output channels.
    struct Columns {
        /// The axis of the weights that counts output channels.
        int axis = 0;
        /// The most weights that one element's sum can use.
        Size depth;
    };

    /// If the operands are whole numbers whose sums must be exact, this bounds the magnitude of every partial sum.
    /// Otherwise it is 0.
    int64_t exact_bound = 0;

    /// A copy with other operands and another exact_bound.
    virtual PrimitivePtr rebuilt(ValueId left, ValueId right, int64_t bound) const = 0;

    /// The axis that holds the channels: the output channels in the result, and the summed ones in the left operand.
    virtual int channel_axis(const Value& result) const = 0;

    /// Describes the right operand as one column of weights for each output channel.
    virtual Columns columns(const Value& weights) const = 0;

    /// For each axis of operand `which`, the coordinate of the result that it follows, or nothing if it follows no
    /// single one, as a summed axis does not.
    virtual std::vector<std::optional<Index>> followed_coordinates(int which, const Value& operand,
                                                                   const Value& result) const = 0;

    Fusion fusion() const override { return Fusion::Tiled; }
    PrimitivePtr with_operands(const std::vector<Value>& values) const override;
    Array evaluate(const Program& program, const Value& result, const Arrays& known) const override;
    double evaluation_steps(const Program& program, const Value& result) const override;

protected:
    /// Computes a result of a float type, with sums in float64. This is much faster than the interpreter.
    virtual Array multiply(const Value& result, const Array& left, const Array& right) const = 0;
};

}  // namespace tp::ir
