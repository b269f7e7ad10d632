#pragma once

#include "runtime/ir/primitive.hpp"

namespace tp::ir {

/// The input or output transform of Winograd's convolution F(4x4, 3x3). The convolution's result [N, C, H, W] is
/// covered by `rows` by `columns` tiles of 4x4 pixels, each of which depends on a 6x6 patch of the input. In the
/// Winograd domain a tile has 36 elements for each channel, and the tensor's shape is [1, 36 * C, tiles].
///
/// Only choose_algorithms() makes this primitive, and never from constants, so the CPU does not evaluate it.
struct Winograd final : Primitive {
    static constexpr int64_t kTile = 4;
    static constexpr int64_t kPatch = 6;
    static constexpr int64_t kDomainSize = kPatch * kPatch;

    ValueId source;
    /// True for the input transform, from patches to the Winograd domain. The output transform goes from there to
    /// tiles.
    bool to_domain;
    Size rows;
    Size columns;
    Size pad_top;
    Size pad_left;

    Winograd(ValueId source, bool to_domain, Size rows, Size columns, Size pad_top = 0, Size pad_left = 0)
        : source(source), to_domain(to_domain), rows(rows), columns(columns), pad_top(pad_top), pad_left(pad_left) {}

    Fusion fusion() const override { return Fusion::Tiled; }
    std::vector<ValueId> operands() const override { return {source}; }
    PrimitivePtr with_operands(const std::vector<Value>& values) const override;
    std::string text() const override;
    bool is_foldable() const override { return false; }
};

}  // namespace tp::ir
