#pragma once

#include "runtime/ir/program.hpp"

namespace tp::ir {

/// Copies a value into one row of a table that lasts through the iterations of a rolled loop. The result is the whole
/// table, whose rows are padded to whole vec4s. Only building/loops.cpp makes these, and the CPU does not evaluate
/// them.
struct Carry final : Primitive {
    enum class Role : uint8_t {
        /// Before the loop, it makes a table with a state's first value.
        Start,
        /// The same for the number of the iteration. The loop's body follows it.
        Open,
        /// In the body, it writes the row whose number `other` holds.
        Stack,
        /// At the end of the body, it overwrites the table `other`, whose memory the result shares.
        Advance,
        /// The same for the number of the iteration. The body then runs again, until it has run `iterations` times.
        Close,
    };

    Role role;
    ValueId source;
    std::optional<ValueId> other;
    Size iterations;

    Carry(Role role, ValueId source, std::optional<ValueId> other = {}, Size iterations = 0)
        : role(role), source(source), other(other), iterations(iterations) {}

    Fusion fusion() const override { return Fusion::Opaque; }
    std::vector<ValueId> operands() const override { return other ? std::vector{source, *other} : std::vector{source}; }
    PrimitivePtr with_operands(const std::vector<Value>& values) const override {
        return std::make_shared<Carry>(role, values[0].id, other ? std::optional(values[1].id) : std::nullopt,
                                       iterations);
    }
    std::string text() const override {
        if (!other) return fmt::format("carry %{}{}", source, role == Role::Open ? ", and begin a loop" : "");
        return fmt::format(
            "carry %{} {} %{}{}", source, role == Role::Stack ? "to the row" : "into", *other,
            role == Role::Close ? fmt::format(", and end a loop of {} iterations", formula(iterations)) : "");
    }
    bool is_foldable() const override { return false; }
    std::optional<ValueId> overwrites() const override { return role >= Role::Advance ? other : std::nullopt; }
};

}  // namespace tp::ir
