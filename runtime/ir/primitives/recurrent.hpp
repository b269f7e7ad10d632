#pragma once

#include "runtime/ir/primitive.hpp"

namespace tp::ir {

class Builder;

/// A recurrent cell, such as an LSTM's, run over all time steps. Each unit has one or two states, of which the first is
/// its output. A step multiplies a vector or two by the recurrent weights, which gives each unit a sum for each gate,
/// and then computes the next states from those sums.
///
/// The result has the shape [steps + states - 1, directions, batch, hidden]. It holds the first state after each step,
/// followed by the other state after the last step.
struct Recurrent final : Primitive {
    /// The numbers of the expressions' variables. The first three are a unit's coordinates. The variables from kState
    /// on are the unit's present states, and those from kSum on are the sums of its gates.
    enum Variable : uint8_t { kDirection, kSequence, kUnit, kStep, kState, kSum = kState + 2, kVariables = kSum + 4 };

    /// Multiplies a vector, which has an element for each unit, by the weights of some consecutive gates. It may use
    /// the sums of the gates before those.
    struct Multiplication {
        Expr input;
        int first_gate = 0;
        int gates = 0;
    };

    /// [directions, hidden, gates * hidden]
    ValueId weights;
    std::vector<Multiplication> multiplications;
    /// Each state's value before the first step, and after a step.
    std::vector<Expr> initial;
    std::vector<Expr> next;

    Recurrent(ValueId weights, std::vector<Multiplication> multiplications, std::vector<Expr> initial,
              std::vector<Expr> next)
        : weights(weights),
          multiplications(std::move(multiplications)),
          initial(std::move(initial)),
          next(std::move(next)) {}

    Size steps(const Value& result) const { return result.shape[0] + 1 - std::ssize(next); }

    /// Builds the same result from products and maps for each step. The operands must be values of `builder`.
    Value unrolled(Builder& builder, const Value& result) const;

    Fusion fusion() const override { return Fusion::Opaque; }
    std::vector<ValueId> operands() const override;
    PrimitivePtr with_operands(const std::vector<Value>& values) const override;
    std::string text() const override;
    std::optional<Expr> dependence(const Program& program, const Value& result) const override;
    Array evaluate(const Program& program, const Value& result, const Arrays& known) const override;
    double evaluation_steps(const Program& program, const Value& result) const override;
    Size multiply_adds(const Program& program, const Value& result) const override;

private:
    /// Adds all the expressions together, which gives one that has all their loads.
    Expr everything() const;
};

}  // namespace tp::ir
