#include "runtime/kernels/catalogue/products/matrices.hpp"

#include <fmt/ranges.h>

#include <algorithm>

namespace tp::kernels {
namespace {

using ir::Coords;
using ir::Expr;
using ir::Index;

constexpr int kMostSpatialAxes = 3;

Sizes spatial(const Sizes& shape) {
    return {shape.begin() + 2, shape.end()};
}

/// Lists the numbers of up to three spatial axes as x, y and z, with `absent` for axes that do not exist.
Sizes as_xyz(Sizes numbers, int64_t absent) {
    std::ranges::reverse(numbers);
    numbers.resize(kMostSpatialAxes, absent);
    return numbers;
}

}  // namespace

Matrices::Matrices(const ir::Program& program, const ir::Definition& product)
    : conv_(product.as<ir::Conv>()),
      left_(program.value(product.primitive->operands()[0]).shape),
      right_(program.value(product.primitive->operands()[1]).shape),
      inner_axis_(product.as<ir::Product>()->channel_axis(product.value)),
      outer_(product.value.shape) {
    columns = outer_[inner_axis_];
    outer_.erase(outer_.begin() + inner_axis_);
    // If all products share one right-hand matrix, the left-hand matrices are stacked into a single taller one.
    rows = conv_ != nullptr || right_.size() == 2 ? element_count(outer_) : outer_.back();
    count = conv_ != nullptr || right_.size() == 2 ? Size(1) : element_count(Sizes(outer_.begin(), outer_.end() - 1));
    channels_ = left_[inner_axis_];
    if (conv_ == nullptr) return;
    const ir::ConvGeometry& geometry = conv_->geometry;
    groups = geometry.groups;
    channels_ /= groups;
    taps_ = element_count(spatial(right_));
    const size_t axes = left_.size() - 2;
    patches_ = groups > 1 || taps_ > 1 || geometry.strides != Shape(axes, 1) ||
               !geometry.pads_begin.is(Sizes(axes, 0)) || !spatial(left_).is(spatial(product.value.shape));
}

bool Matrices::can_view(const ir::Program& program, const ir::Definition& product) {
    const Matrices view(program, product);
    if (view.depth_vec4s().capacity() > kMaxLoopSteps) return false;
    if (view.conv_ == nullptr) return true;
    if (view.conv_->geometry.transposed || product.value.rank() > 2 + kMostSpatialAxes) return false;
    return view.groups == 1 || (view.channels_ % 4 == 0 && view.columns / view.groups % 4 == 0);
}

Coords Matrices::at(const Index& matrix, const Index& row, const Index& inner) const {
    Coords coords = ir::unflatten(matrix * rows + row, outer_);
    coords.insert(coords.begin() + inner_axis_, inner);
    return coords;
}

Expr Matrices::right(const Expr& operand, const Index& matrix, const Index& k, const Index& lane,
                     const Index& column) const {
    const Size vec4s = ceil_div(channels_, 4);
    const Index channel = (taps_ == 1 ? k : k % vec4s) * 4 + lane;
    Coords coords;
    if (conv_ != nullptr) {
        coords = ir::unflatten(k / vec4s, spatial(right_));
        coords.insert(coords.begin(), {column, channel});
    } else {
        if (right_.size() > 2) coords = ir::unflatten(matrix, Sizes(outer_.begin(), outer_.end() - 1));
        coords.insert(coords.end(), {channel, column});
    }
    return select(at_least(channel, channels_), ir::literal(operand.type(), 0.0), ir::substitute(operand, coords));
}

std::vector<Expr> Matrices::right_block(const Expr& operand, const Index& matrix, const Index& k,
                                        const Index& out_vec4) const {
    std::vector<Expr> block;
    block.reserve(16);
    for (int i = 0; i < 16; ++i) block.push_back(right(operand, matrix, k, i / 4, out_vec4 * 4 + i % 4));
    return block;
}

bool Matrices::right_by_depth(const Target& target, const Expr& operand) const {
    return lies_by_depth(target, std::min<int64_t>(channels_.typical(), 4),
                         [&](const Index& in, const Index& out) { return right(operand, 0, 0, in, out); });
}

void Matrices::add_left(Writer& writer, const Expr& operand, const Index& matrix, const Index& row) const {
    writer.define("PATCHES", patches_);
    if (patches_) return add_patches(writer, operand, row);
    const Accessor left{.name = "load_left",
                        .parameters = {{"matrix", count, matrix}, {"row", rows, row}, {"vidx", depth_vec4s()}},
                        .hot = true};
    const Coords v = left.variables();
    writer.add_load(left, "VEC4", masked_vec4(v[2], channels_, [&](const Index& k) {
                        return ir::substitute(operand, at(v[0], v[1], k));
                    }));
}

void Matrices::add_patches(Writer& writer, const Expr& operand, const Index& row) const {
    const ir::ConvGeometry& geometry = conv_->geometry;
    const Sizes input = as_xyz(spatial(left_), 1);
    const Sizes output = as_xyz(Sizes(outer_.begin() + 1, outer_.end()), 1);
    const Shape taps = as_xyz(spatial(right_), 1);
    const Shape strides = as_xyz(geometry.strides, 1);
    const Shape dilations = as_xyz(geometry.dilations, 1);
    const Sizes pads = as_xyz(geometry.pads_begin, 0);
    writer.define("GROUPS", groups);
    writer.define("GROUP_VEC4S", ceil_div(channels_, 4));
    writer.define_text("TAPS", fmt::format("uvec3({})", fmt::join(taps, ", ")));
    writer.define_text("STRIDES", fmt::format("ivec3({})", fmt::join(strides, ", ")));
    writer.define_text("DILATIONS", fmt::format("ivec3({})", fmt::join(dilations, ", ")));

    const Coords pixel = ir::unflatten(clamp(row, 0, rows - 1), {outer_[0], output[2], output[1], output[0]});
    Accessor left{.name = "load_left", .parameters = {{"image", outer_[0], pixel[0]}}, .hot = true};
    for (int axis = kMostSpatialAxes; axis-- > 0;) {
        const std::string letter(1, "XYZ"[axis]);
        writer.define_extent("IN_" + letter, input[axis]);
        writer.define_extent("PAD_" + letter, pads[axis]);
        writer.define_divisor("OUT_" + letter, output[axis]);
        const Index reach = pixel[kMostSpatialAxes - axis] * strides[axis] - pads[axis] +
                            ir::coordinate(3 + axis, (taps[axis] - 1) * dilations[axis] + 1);
        left.parameters.push_back({std::array{"x", "y", "z"}[axis], input[axis], reach});
    }
    left.parameters.push_back({"vidx", ceil_div(left_[1], 4)});
    const Coords v = left.variables();
    writer.add_load(left, "VEC4", masked_vec4(v.back(), left_[1], [&](const Index& channel) {
                        Coords coords{v[0], channel};
                        coords.insert(coords.end(), v.end() - (std::ssize(left_) - 1), v.end() - 1);
                        return ir::substitute(operand, coords);
                    }));
}

}  // namespace tp::kernels
