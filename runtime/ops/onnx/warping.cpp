// Operators that sample an image at positions which are themselves tensors.
#include <cmath>

#include "runtime/ops/helpers/axes.hpp"
#include "runtime/ops/helpers/contractions.hpp"
#include "runtime/ops/helpers/math.hpp"
#include "runtime/ops/helpers/sliding_window.hpp"

namespace tp::ops {
namespace {

using enum ElementType;

/// Coordinates saturate here, far outside any tensor, so that index arithmetic does not overflow.
constexpr int64_t kFarAway = int64_t{1} << 28;

/// The limit on RoiAlign's samples along each axis of a bin. Unlike a convolution's kernel, they are not limited by the
/// size of the model's weights.
constexpr int64_t kMaxSamplingRatio = 256;

/// Returns Keys' cubic filter with a = -0.75, for a distance up to 2.
Expr cubic_weight(const Expr& d) {
    return select(less(d, 1), (d * 1.25 - 2.25) * d * d + 1, ((d * -0.75 + 3.75) * d - 6) * d + 3);
}

struct Interpolation {
    /// The taps along each axis: 1 for the nearest pixel, 2 for linear and 4 for cubic interpolation.
    int64_t taps = 2;
    std::string_view padding = "zeros";
    /// If true, reflection happens at the centres of the outer pixels instead of at their edges.
    bool align_corners = false;

    Index reflected(const Index& i, int64_t extent) const {
        const int64_t period = align_corners ? 2 * extent - 2 : 2 * extent;
        const Index phase = i % period;
        return choose(at_least(phase, extent), (align_corners ? period : period - 1) - phase, phase);
    }

    /// Returns one tap's weighted contribution to the sample of `image` at `point`, which is in pixels. `plane` has the
    /// batch and channel coordinates.
    Expr term(const Value& image, Coords plane, const std::vector<Expr>& point, const Coords& tap) const {
        Expr weight = number(point[0], 1);
        Expr within = ir::literal(Bool, 1.0);
        for (size_t axis = 0; axis < point.size(); ++axis) {
            const int64_t extent = image.shape[axis + 2];
            const Expr base = unary(taps == 1 ? Op::Round : Op::Floor, point[axis]);
            const Index offset = tap[axis] - (taps - 1) / 2;
            const Expr distance = abs(point[axis] - base - cast(offset.expr(), base.type()));
            if (taps > 1) weight = weight * (taps == 2 ? 1 - distance : cubic_weight(distance));
            const Index pixel = ir::to_index(base, -kFarAway, kFarAway) + offset;
            if (padding == "zeros") within = within & inside(pixel, 0, extent);
            plane.push_back(clamp(padding == "reflection" ? reflected(pixel, extent) : pixel, 0, extent - 1));
        }
        return select(within, weight * cast(load(image, plane), weight.type()), number(weight, 0));
    }
};

Value grid_sample(Call& c) {
    const Value& x = c.input(0);
    const Value& grid = c.floats(1);
    require_rank(x, 3);
    require_rank(grid, x.rank(), x.rank());
    const int axes = x.rank() - 2;
    const Shape spatial = part(grid.shape, 1, axes + 1);
    require_shape("the grid", grid, joined(joined({x.shape[0]}, spatial), {axes}));
    const std::string_view mode = c.text("mode", "linear");
    const Interpolation method{mode == "nearest"         ? 1
                               : mode.ends_with("cubic") ? 4
                                                         : 2,
                               c.text("padding_mode", "zeros"), c.flag("align_corners")};
    const auto term = [&](const Coords& at, const Coords& tap) {
        std::vector<Expr> point;
        for (int axis = 0; axis < axes; ++axis) {
            const Expr given = load(grid, joined(spliced(at, 1, {}), {Index(axes - 1 - axis)}));
            const Expr shifted = cast(given, real_type(x.type)) + 1;
            const auto extent = static_cast<double>(x.shape[axis + 2]);
            point.push_back(method.align_corners ? shifted * 0.5 * (extent - 1) : (shifted * extent - 1) * 0.5);
        }
        return method.term(x, part(at, 0, 2), point, tap);
    };
    const Sizes shape = joined(part(x.shape, 0, 2), Sizes(spatial));
    return converted(c.builder, c.builder.reduce(Op::Add, shape, Shape(axes, method.taps), term), x.type);
}

Value affine_grid(Call& c) {
    const Value& theta = c.floats(0);
    const Shape size = c.host_integers(1);
    const int64_t axes = in_range("the length of the size", std::ssize(size), 4, 5) - 2;
    require_shape("theta", theta, {size[0], axes, axes + 1});
    return c.builder.map(joined(spliced(size, 1, {}), {axes}), [&](const Coords& at) {
        const auto factor = [&](int64_t column) { return to_real(load(theta, {at[0], at.back(), Index(column)})); };
        Expr sum = factor(axes);
        for (int64_t column = 0; column < axes; ++column) {
            const auto extent = static_cast<double>(size[axes + 1 - column]);
            const Expr twice = cast(at[axes - column].expr(), sum.type()) * 2;
            const Expr share = c.flag("align_corners") ? twice / std::max(extent - 1, 1.0) : (twice + 1) / extent;
            sum = sum + factor(column) * (share - 1);
        }
        return cast(sum, theta.type);
    });
}

/// How a region of interest divides into bins along one axis.
struct Bins {
    Expr start;
    Expr size;
    Expr samples;
};

Value roi_align(Call& c) {
    const Value& x = c.floats(0);
    const Value& regions = c.floats(1);
    const Value& images = c.indices(2);
    require_rank(x, 4, 4);
    require_shape("the list of batch indices", images, {images.count()});
    require_shape("the list of regions", regions, {images.count(), 4});
    const Shape shape{images.count(), x.shape[1], in_range("'output_height'", c.integer("output_height", 1), 1),
                      in_range("'output_width'", c.integer("output_width", 1), 1)};
    const int64_t ratio =
        in_range("'sampling_ratio'", std::max<int64_t>(c.integer("sampling_ratio"), 0), 0, kMaxSamplingRatio);
    const bool centred = c.opset >= 16 && c.text("coordinate_transformation_mode", "half_pixel") == "half_pixel";
    const bool average = c.text("mode", "avg") == "avg";
    const Op op = average ? Op::Add : Op::Max;
    // With no 'sampling_ratio', the number of samples depends on the region. The bound allows for a region a little
    // larger than the image.
    Shape most;
    for (const int axis : {2, 3}) most.push_back(ratio > 0 ? Size(ratio) : ceil_div(x.shape[axis], shape[axis]) + 2);

    const auto bins = [&](const Coords& at, int axis) {
        const auto corner = [&](int i) {
            const Expr given = cast(load(regions, {at[0], Index(i)}), real_type(x.type));
            return given * c.real("spatial_scale", 1) - (centred ? 0.5 : 0);
        };
        const Expr start = corner(1 - axis);
        const Expr length = centred ? corner(3 - axis) - start : not_below(corner(3 - axis) - start, number(start, 1));
        const auto count = static_cast<double>(shape[axis + 2]);
        const Expr ceiling = not_below(-unary(Op::Floor, -length / count), number(start, 0));
        return Bins{start, length / count, ratio > 0 ? number(start, static_cast<double>(ratio)) : ceiling};
    };
    const Value pooled = c.builder.reduce(op, shape, most, [&](const Coords& at, const Coords& over) {
        std::vector<Expr> point;
        Expr taken = ir::literal(Bool, 1.0);
        Expr near = taken;
        for (const int axis : {0, 1}) {
            const Bins b = bins(at, axis);
            const auto extent = static_cast<double>(x.shape[axis + 2]);
            const Expr sample = cast(over[axis].expr(), b.size.type());
            const Expr place =
                b.start + cast(at[axis + 2].expr(), b.size.type()) * b.size + (sample + 0.5) * b.size / b.samples;
            taken = taken & less(sample, b.samples);
            near = near & less_equal(-1, place) & less_equal(place, extent);
            point.push_back(not_above(not_below(place, number(place, 0)), number(place, extent - 1)));
        }
        const Coords plane{position(load(images, {at[0]}), x.shape[0]), at[1]};
        const auto corner = [&](int i) { return Interpolation{2, "border"}.term(x, plane, point, {i / 2, i % 2}); };
        const Expr value = binary(op, binary(op, corner(0), corner(1)), binary(op, corner(2), corner(3)));
        return select(taken, select(near, value, number(value, 0)), identity(op, value.type()));
    });
    return c.builder.map(shape, [&](const Coords& at) {
        const Expr down = bins(at, 0).samples;
        const Expr across = bins(at, 1).samples;
        const Expr value = average ? load(pooled, at) / (down * across) : load(pooled, at);
        const Expr fits =
            less_equal(down, static_cast<double>(most[0])) & less_equal(across, static_cast<double>(most[1]));
        return cast(select(fits, select(less(0, down * across), value, number(value, 0)), number(value, NAN)), x.type);
    });
}

/// Gathers each tap's sample into a channel of its own, which reduces the operator to a 1x1 convolution.
Value deform_conv(Call& c) {
    const Value& x = c.floats(0);
    const Value& weights = c.input(1);
    const Value& offsets = c.input(2);
    require_same_type(x, offsets);
    const Window window = convolution_window(c, x, weights, false);
    const int64_t axes = x.rank() - 2;
    const int64_t taps = element_count(window.kernel);
    const int64_t groups = in_range("'offset_group'", c.integer("offset_group", 1), 1);
    if (x.shape[1] % groups != 0) fail(Fault::Shape, "{} channels do not divide into {} groups", x.shape[1], groups);
    const auto planes = [&](int64_t count) { return joined({x.shape[0], count}, window.output); };
    require_shape("the tensor of offsets", offsets, planes(groups * taps * axes));
    if (c.has_input(4)) require_shape("the mask", c.floats(4), planes(groups * taps));
    const auto term = [&](const Coords& at, const Coords& corner) {
        const Index channel = at[1] / taps;
        const Coords tap = unflatten(at[1] % taps, window.kernel);
        const Index slot = channel / (x.shape[1] / groups) * taps + at[1] % taps;
        std::vector<Expr> point;
        for (int64_t axis = 0; axis < axes; ++axis) {
            const Index regular =
                at[axis + 2] * window.strides[axis] + tap[axis] * window.dilations[axis] - window.pads_begin[axis];
            const Expr offset = to_real(load(offsets, spliced(at, 1, {slot * axes + axis})));
            point.push_back(cast(regular.expr(), offset.type()) + offset);
        }
        const Expr sample = Interpolation{}.term(x, {at[0], channel}, point, corner);
        return c.has_input(4) ? sample * to_real(load(c.input(4), spliced(at, 1, {slot}))) : sample;
    };
    const Value columns =
        converted(c.builder, c.builder.reduce(Op::Add, planes(x.shape[1] * taps), Shape(axes, 2), term), x.type);
    const Shape ones(axes, 1);
    const Value flat = reshape(c.builder, weights, joined({weights.shape[0], weights.shape[1] * taps}, ones));
    return with_bias(
        c, c.builder.conv(columns, flat, window.output, {ones, ones, Shape(axes, 0), c.integer("group", 1)}), 3);
}

using namespace attr;

constexpr AttributeRule kAlignCorners = flag("align_corners");

constexpr Row kRows[] = {
    {"GridSample",
     16,
     2,
     1,
     grid_sample,
     {kAlignCorners, text("mode", "bilinear|nearest|bicubic").before(20), text("mode", "linear|nearest|cubic").from(20),
      text("padding_mode", "zeros|border|reflection")}},
    {"GridSample",
     1,
     2,
     1,
     [](Call& c) {
         return c.as("GridSample", 16, {c.input(0), c.input(1)});
     },
     {kAlignCorners, text("mode", "bilinear|nearest|bicubic"), text("padding_mode", "zeros|border|reflection")},
     kMicrosoft},
    {"AffineGrid", 20, 2, 1, affine_grid, {kAlignCorners}},
    {"RoiAlign",
     10,
     3,
     1,
     roi_align,
     {text("mode", "avg|max"), integer("output_height"), integer("output_width"), integer("sampling_ratio"),
      real("spatial_scale"), text("coordinate_transformation_mode", "half_pixel|output_half_pixel").from(16)}},
    {"DeformConv",
     19,
     {3, 5},
     1,
     deform_conv,
     {kKernelShape, kStrides, kDilations, kPads, integer("group"), integer("offset_group")}},
};

}  // namespace

Family warping_family() {
    return {"Warping", kRows};
}

}  // namespace tp::ops
