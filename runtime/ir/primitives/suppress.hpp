#pragma once

#include "runtime/ir/primitive.hpp"

namespace tp::ir {

/// Greedy non-maximum suppression. All operands are float32.
///
/// The result is int32, with one row for each batch and class. A row holds the number of boxes picked, then their
/// indices from the best score down, and then working space for the kernel, which the CPU leaves as zeros.
struct Suppress final : Primitive {
    /// [batches, n, 4], with the corner of smaller coordinates first.
    ValueId boxes;
    /// [batches, classes, n]. A score of NaN means that the box is not a candidate.
    ValueId scores;
    /// A scalar. A box is dropped if its intersection over union with a better box exceeds this.
    ValueId overlap;
    /// The most boxes to pick for one class.
    Size most;

    Suppress(ValueId boxes, ValueId scores, ValueId overlap, Size most)
        : boxes(boxes), scores(scores), overlap(overlap), most(most) {}

    Size row_length(const Size& candidates) const { return 1 + most + candidates; }

    Fusion fusion() const override { return Fusion::Opaque; }
    std::vector<ValueId> operands() const override { return {boxes, scores, overlap}; }
    PrimitivePtr with_operands(const std::vector<Value>& values) const override;
    std::string text() const override;
    Array evaluate(const Program& program, const Value& result, const Arrays& known) const override;
    bool is_foldable() const override { return most.is_fixed(); }
    double evaluation_steps(const Program& program, const Value& result) const override;
};

}  // namespace tp::ir
