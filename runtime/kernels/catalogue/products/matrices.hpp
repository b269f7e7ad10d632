#pragma once

#include "runtime/ir/primitives/conv.hpp"
#include "runtime/kernels/writer/tiling.hpp"

namespace tp::kernels {

/// A MatMul or a Conv, seen as `count` products of a [rows, depth] matrix by a [depth, columns] matrix. A convolution
/// has a row for each pixel of its result, and its depth runs over the taps and, within each tap, a group's input
/// channels.
class Matrices {
public:
    Matrices(const ir::Program& program, const ir::Definition& product);

    /// Whether the definition can be seen in this way. Transposed and depthwise convolutions cannot.
    static bool can_view(const ir::Program& program, const ir::Definition& product);

    /// Whether each row of the left operand must be gathered from a patch of pixels.
    bool has_patches() const { return patches_; }
    /// The kernel's name in reports.
    const char* name() const { return conv_ == nullptr ? "matmul" : patches_ ? "conv" : "pointwise"; }
    /// Whether the rows are the pixels of images whose size is not fixed.
    bool has_varying_pixels() const { return conv_ != nullptr && !Sizes(outer_.begin() + 1, outer_.end()).is_fixed(); }
    /// Whether the right operand is a convolution's weights.
    bool has_filters() const { return conv_ != nullptr; }
    /// The depth in vec4s. Each tap's channels are padded to a whole number of them.
    Size depth_vec4s() const { return taps_ * ceil_div(channels_, 4); }

    /// Returns coordinates in the result, or in a left operand that has no patches, where `inner` is along the depth.
    ir::Coords at(const ir::Index& matrix, const ir::Index& row, const ir::Index& inner) const;

    /// Returns the right operand's element for a place in the k-th vec4 of the depth. It is zero in the padding.
    ir::Expr right(const ir::Expr& operand, const ir::Index& matrix, const ir::Index& k, const ir::Index& lane,
                   const ir::Index& column) const;
    /// Returns the 4x4 block of the right operand for a vec4 of the depth and a vec4 of columns, in column order.
    std::vector<ir::Expr> right_block(const ir::Expr& operand, const ir::Index& matrix, const ir::Index& k,
                                      const ir::Index& out_vec4) const;
    /// Whether the right operand's vec4s in memory run along the depth.
    bool right_by_depth(const Target& target, const ir::Expr& operand) const;

    /// Adds the accessor and the macros that left_operand.glsl needs. `matrix` and `row` are what one item reaches.
    void add_left(Writer& writer, const ir::Expr& operand, const ir::Index& matrix, const ir::Index& row) const;

    Size count = 1;
    Size rows = 1;
    Size columns = 1;
    /// The number of groups of columns, each of which has a left operand of its own.
    int64_t groups = 1;

private:
    void add_patches(Writer& writer, const ir::Expr& operand, const ir::Index& row) const;

    const ir::Conv* conv_;
    const Sizes& left_;
    const Sizes& right_;
    int inner_axis_;
    /// The result's extents without its channels.
    Sizes outer_;
    int64_t taps_ = 1;
    Size channels_ = 1;
    bool patches_ = false;
};

}  // namespace tp::kernels
