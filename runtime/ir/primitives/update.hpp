#pragma once

#include "runtime/ir/program.hpp"

namespace tp::ir {

/// Writes slices into a cache that lasts from run to run. The result is the whole cache, and is an output of the
/// program whose buffer already holds the other slices. The CPU has no such buffer, so it does not evaluate this.
struct Update final : Primitive {
    /// It has the result's extents, but for a smaller one along `axis`.
    ValueId slices;
    int axis;
    /// Where along the axis the slices go: one position for each entry of the first axis, or one for all.
    Sizes starts;

    Update(ValueId slices, int axis, Sizes starts) : slices(slices), axis(axis), starts(std::move(starts)) {}

    Fusion fusion() const override { return Fusion::Tiled; }
    std::vector<ValueId> operands() const override { return {slices}; }
    PrimitivePtr with_operands(const std::vector<Value>& values) const override {
        return std::make_shared<Update>(values[0].id, axis, starts);
    }
    std::string text() const override {
        return fmt::format("update with %{} along axis {} at {}", slices, axis, formula(starts));
    }
    bool is_foldable() const override { return false; }
};

}  // namespace tp::ir
