#pragma once

#include "runtime/ir/primitive.hpp"

namespace tp::ir {

/// A strided copy from one value into part of a view. For each position r within `size`, the view's element at
/// target_offset + dot(r, target_strides) is the source's element at source_offset + dot(r, source_strides). Offsets
/// and strides count elements in row-major order.
///
/// Each target stride must divide the one before it, so that the target is a box in some reshaping of the view. Source
/// strides may be anything, including zero and negative numbers.
struct Region {
    ValueId source = 0;
    Shape size;
    int64_t source_offset = 0;
    Shape source_strides;
    int64_t target_offset = 0;
    Shape target_strides;
};

/// Moves elements without changing them: a reshape, transpose, slice, broadcast, concatenation or padding. The regions
/// do not overlap, and an element that lies in none of them is zero. All its sizes are fixed: where they are not, a Map
/// does the moving.
struct View final : Primitive {
    std::vector<Region> regions;

    explicit View(std::vector<Region> regions) : regions(std::move(regions)) {}

    Fusion fusion() const override { return Fusion::Elementwise; }
    std::vector<ValueId> operands() const override;
    PrimitivePtr with_operands(const std::vector<Value>& values) const override;
    std::string text() const override;
    std::optional<ElementExpression> element_expression(const Program& program, const Value& result) const override;
    Array evaluate(const Program& program, const Value& result, const Arrays& known) const override;
    double evaluation_steps(const Program& program, const Value& result) const override;
    std::optional<Digest> digest() const override;
    int64_t index_axes(const Value& result) const override;
};

}  // namespace tp::ir
