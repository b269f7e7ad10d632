#include "runtime/ir/primitives/conv.hpp"

#include <fmt/ranges.h>

#include "runtime/ir/program.hpp"

namespace tp::ir {
namespace {

/// The CPU steps that tap_pairs() takes for each axis, however small the tensor is.
constexpr double kStepsPerTap = 64;

template <typename Extents>
Extents spatial(const Extents& shape) {
    return {shape.begin() + 2, shape.end()};
}

/// Lists the pairs (position in the strided plane, position in the dense plane) that one tap of the filter connects.
/// The dense plane is the result and the strided plane is the input. A transposed convolution exchanges the two.
std::vector<std::pair<int32_t, int32_t>> tap_pairs(const ConvGeometry& geometry, const Shape& dense,
                                                   const Shape& strided, const Shape& kernel, int64_t tap) {
    const Shape kernel_strides = contiguous_strides(kernel);
    std::vector<std::pair<int32_t, int32_t>> pairs{{0, 0}};
    for (size_t axis = 0; axis < kernel.size(); ++axis) {
        const int64_t shift =
            tap / kernel_strides[axis] % kernel[axis] * geometry.dilations[axis] - geometry.pads_begin[axis];
        std::vector<std::pair<int32_t, int32_t>> longer;
        for (const auto& [outer_strided, outer_dense] : pairs) {
            for (int64_t i = 0; i < dense[axis]; ++i) {
                const int64_t j = i * geometry.strides[axis] + shift;
                if (j < 0 || j >= strided[axis]) continue;
                longer.emplace_back(outer_strided * strided[axis] + j, outer_dense * dense[axis] + i);
            }
        }
        pairs = std::move(longer);
    }
    return pairs;
}

}  // namespace

std::string Conv::text() const {
    return fmt::format("{}conv %{} %{} strides [{}] dilations [{}] pads [{}] groups {}",
                       geometry.transposed ? "transposed " : "", input, weights, fmt::join(geometry.strides, ", "),
                       fmt::join(geometry.dilations, ", "), fmt::join(geometry.pads_begin, ", "), geometry.groups);
}

std::optional<ElementExpression> Conv::element_expression(const Program& program, const Value& result) const {
    const Value& x = program.value(input);
    const Value& w = program.value(weights);
    const int64_t inputs_per_group = x.shape[1] / geometry.groups;
    const int64_t outputs_per_group = result.shape[1] / geometry.groups;
    Sizes extents(w.shape.begin() + 2, w.shape.end());
    extents.push_back(inputs_per_group);
    const Coords at = coordinates(result.shape);
    const Coords over = coordinates(extents, result.rank());
    const Index channel = at[1] / outputs_per_group * inputs_per_group + over.back();
    Coords input_at{at[0], channel};
    Coords weight_at = geometry.transposed ? Coords{channel, at[1] % outputs_per_group} : Coords{at[1], over.back()};
    Expr valid = literal(ElementType::Bool, 1.0);
    for (size_t axis = 0; axis + 1 < extents.size(); ++axis) {
        const int64_t stride = geometry.strides[axis];
        const Index shift = over[axis] * geometry.dilations[axis] - geometry.pads_begin[axis];
        const Index position = geometry.transposed ? (at[axis + 2] - shift) / stride : at[axis + 2] * stride + shift;
        if (geometry.transposed) valid = valid & !at_least((at[axis + 2] - shift) % stride, 1);
        valid = valid & inside(position, 0, x.shape[axis + 2]);
        input_at.push_back(position);
        weight_at.push_back(over[axis]);
    }
    return ElementExpression{select(valid, load(x, input_at) * load(w, weight_at), literal(result.type, 0.0)), extents};
}

double Conv::evaluation_steps(const Program& program, const Value& result) const {
    const double steps = Product::evaluation_steps(program, result);
    if (!is_float(result.type)) return steps;
    // For each tap, tap_pairs() lists the positions that it connects, one axis at a time.
    const Sizes& filters = program.value(weights).shape;
    const Sizes& dense = (geometry.transposed ? program.value(input) : result).shape;
    const auto positions = [](const Sizes& shape) {
        return static_cast<double>(element_count(spatial(shape.lengths())));
    };
    return steps + positions(filters) * static_cast<double>(filters.size()) * (kStepsPerTap + positions(dense));
}

Size Conv::multiply_adds(const Program& program, const Value& result) const {
    const Sizes& filters = program.value(weights).shape;
    const Value& dense = geometry.transposed ? program.value(input) : result;
    return dense.count() * element_count(Sizes(filters.begin() + 1, filters.end()));
}

PrimitivePtr Conv::rebuilt(ValueId left, ValueId right, int64_t bound) const {
    auto copy = std::make_shared<Conv>(left, right, geometry);
    copy->exact_bound = bound;
    return copy;
}

Product::Columns Conv::columns(const Value& filters) const {
    const int axis = geometry.transposed ? 1 : 0;
    return {axis, filters.count() / filters.shape[axis]};
}

std::vector<std::optional<Index>> Conv::followed_coordinates(int which, const Value& operand,
                                                             const Value& result) const {
    const Coords at = coordinates(result.shape);
    std::vector<std::optional<Index>> followed(operand.rank());
    if (which == 0) followed[0] = at[0];
    if (which == 1 && (!geometry.transposed || geometry.groups == 1)) followed[columns(operand).axis] = at[1];
    return followed;
}

Array Conv::multiply(const Value& result, const Array& left, const Array& right) const {
    const std::vector<double> x = left.reals();
    const std::vector<double> w = right.reals();
    std::vector<double> sums(result.count());
    const Shape shape = result.shape;
    const Shape& dense = geometry.transposed ? left.shape : shape;
    const Shape& strided = geometry.transposed ? shape : left.shape;
    const int64_t taps = element_count(spatial(right.shape));
    const int64_t dense_plane = element_count(spatial(dense));
    const int64_t strided_plane = element_count(spatial(strided));
    const int64_t width = right.shape[1];
    for (int64_t tap = 0; tap < taps; ++tap) {
        const auto pairs = tap_pairs(geometry, spatial(dense), spatial(strided), spatial(right.shape), tap);
        for (int64_t plane = 0; plane < dense[0] * dense[1]; ++plane) {
            const int64_t channel = plane % dense[1];
            const int64_t first = plane / dense[1] * strided[1] + channel / (dense[1] / geometry.groups) * width;
            for (int64_t c = 0; c < width; ++c) {
                const double weight = w[(channel * width + c) * taps + tap];
                const int64_t d = plane * dense_plane;
                const int64_t s = (first + c) * strided_plane;
                if (geometry.transposed) {
                    for (const auto& [j, i] : pairs) sums[s + j] += weight * x[d + i];
                } else {
                    for (const auto& [j, i] : pairs) sums[d + i] += weight * x[s + j];
                }
            }
        }
    }
    return Array::from_doubles(result.type, result.shape, sums);
}

}  // namespace tp::ir
