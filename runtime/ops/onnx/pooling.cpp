// Pooling, as reductions over windows.
#include <algorithm>

#include "runtime/ops/helpers/math.hpp"
#include "runtime/ops/helpers/reduced_axes.hpp"
#include "runtime/ops/helpers/sliding_window.hpp"

namespace tp::ops {
namespace {

/// The limit on a pool's total reads. Unlike a convolution's kernel, its window is not limited by the size of the
/// model's weights.
constexpr int64_t kMaxPoolTaps = int64_t{1} << 36;

class Pool {
public:
    /// Returns one tap's element, given the output's coordinates and the tap's coordinates in the input.
    using Tap = std::function<Expr(const Coords& at, const Coords& from)>;

    Pool(const Call& c, const Value& x)
        : builder_(c.builder),
          input_(x.shape),
          window_(sliding_window(c, x, c.integers("kernel_shape"))),
          output_(joined(part(input_, 0, 2), window_.output)) {
        if (element_count(output_).capacity() * element_count(window_.kernel) <= kMaxPoolTaps) return;
        fail(Fault::Unsupported, "{} windows of {} read more than the limit of {} elements; use a smaller kernel",
             to_string(output_), to_string(window_.kernel), kMaxPoolTaps);
    }

    /// Reduces each window with `op`, leaving out the taps that lie in the padding.
    Value reduce(Op op, const Tap& tap) const {
        return builder_.reduce(op, output_, window_.kernel, [&](const Coords& at, const Coords& over) {
            Coords from = part(at, 0, 2);
            Expr within = ir::literal(ElementType::Bool, 1.0);
            for (size_t axis = 0; axis < over.size(); ++axis) {
                from.push_back(first_tap(at, axis) + over[axis] * window_.dilations[axis]);
                within = within & inside(from.back(), 0, input_[axis + 2]);
            }
            const Expr element = tap(at, from);
            return select(within, element, identity(op, element.type()));
        });
    }

    /// Returns how many of a window's taps lie in the input, or with `padding` in the padded input.
    Expr tap_count(const Coords& at, bool padding, ElementType type) const {
        Expr count = ir::literal(type, 1.0);
        for (size_t axis = 0; axis < window_.kernel.size(); ++axis) {
            const int64_t dilation = window_.dilations[axis];
            const auto taps_before = [&](const Size& edge) {
                return clamp((Index(edge + dilation - 1) - first_tap(at, axis)) / dilation, 0, window_.kernel[axis]);
            };
            const Index taps = taps_before(input_[axis + 2] + (padding ? window_.pads_end[axis] : Size(0))) -
                               taps_before(padding ? -window_.pads_begin[axis] : Size(0));
            count = count * cast(taps.expr(), type);
        }
        return count;
    }

private:
    Index first_tap(const Coords& at, size_t axis) const {
        return at[axis + 2] * window_.strides[axis] - window_.pads_begin[axis];
    }

    ir::Builder& builder_;
    Sizes input_;
    Window window_;
    Sizes output_;
};

/// Converts a row-major position in `shape` into one in which the spatial axes are in column-major order.
Index column_major(const Index& position, Sizes shape) {
    Coords at = unflatten(position, shape);
    std::reverse(at.begin() + 2, at.end());
    std::reverse(shape.begin() + 2, shape.end());
    return flatten(at, shape);
}

Value max_pool(Call& c) {
    const Value& x = c.numbers(0);
    const Pool pool(c, x);
    Value y = pool.reduce(Op::Max, [&](const Coords&, const Coords& from) { return load(x, from); });
    if (!c.has_output(1)) return y;
    const Value first = pool.reduce(Op::Min, [&](const Coords& at, const Coords& from) {
        Coords bounded;
        for (int axis = 0; axis < x.rank(); ++axis) bounded.push_back(clamp(from[axis], 0, x.shape[axis] - 1));
        return select(is_extreme(load(x, from), load(y, at)), flatten(bounded, x.shape).expr(),
                      identity(Op::Min, ElementType::Int32));
    });
    c.set_output(1, each(c.builder, first, [&](const Expr& found) {
                     const Index position = ir::to_index(found, 0, x.count() - 1);
                     const Index ordered = c.flag("storage_order") ? column_major(position, x.shape) : position;
                     return cast(ordered.expr(), ElementType::Int64);
                 }));
    return y;
}

Value average_pool(Call& c) {
    const Value& x = c.floats(0);
    const Pool pool(c, x);
    const Value sum = pool.reduce(Op::Add, [&](const Coords&, const Coords& from) { return to_real(load(x, from)); });
    return c.builder.map(sum.shape, [&](const Coords& at) {
        return cast(load(sum, at) / pool.tap_count(at, c.flag("count_include_pad"), sum.type), x.type);
    });
}

double norm_order(const Call& c) {
    return static_cast<double>(in_range("'p'", c.integer("p", 2), 1));
}

Expr norm_term(const Call& c, const Expr& x) {
    const Expr size = abs(to_real(x));
    return binary(Op::Pow, size, number(size, norm_order(c)));
}

Value norm_root(const Call& c, const Value& sum) {
    return each(c.builder, sum, [&](const Expr& x) {
        return cast(norm_order(c) == 2 ? sqrt(x) : binary(Op::Pow, x, number(x, 1 / norm_order(c))), c.input(0).type);
    });
}

Value lp_pool(Call& c) {
    const Value& x = c.floats(0);
    return norm_root(
        c, Pool(c, x).reduce(Op::Add, [&](const Coords&, const Coords& from) { return norm_term(c, load(x, from)); }));
}

ReducedAxes whole_planes(const Call& c, const Value& x) {
    require_rank(x, 2);
    return {c.builder, x.shape, axes_from(2, x.rank())};
}

Value global_max_pool(Call& c) {
    const Value& x = c.floats(0);
    return whole_planes(c, x).reduce(Op::Max, [&](const Coords& at) { return load(x, at); });
}

Value global_average_pool(Call& c) {
    const Value& x = c.floats(0);
    return converted(c.builder, whole_planes(c, x).mean([&](const Coords& at) { return load(x, at); }), x.type);
}

Value global_lp_pool(Call& c) {
    const Value& x = c.floats(0);
    return norm_root(c,
                     whole_planes(c, x).reduce(Op::Add, [&](const Coords& at) { return norm_term(c, load(x, at)); }));
}

using namespace attr;

constexpr AttributeRule kKernel = kKernelShape.required();
constexpr AttributeRule kCeilMode = flag("ceil_mode");

constexpr Row kRows[] = {
    {"MaxPool",
     1,
     1,
     {1, 2},
     max_pool,
     {kAutoPad, kKernel, kStrides, kPads, kDilations.from(10), kCeilMode.from(10), flag("storage_order").from(8)}},
    {"AveragePool",
     1,
     1,
     1,
     average_pool,
     {kAutoPad, kKernel, kStrides, kPads, kDilations.from(19), kCeilMode.from(10), flag("count_include_pad").from(7)}},
    {"LpPool",
     2,
     1,
     1,
     lp_pool,
     {kAutoPad, kKernel, kStrides, kPads, kDilations.from(18), kCeilMode.from(18), integer("p")}},
    {"GlobalMaxPool", 1, 1, 1, global_max_pool},
    {"GlobalAveragePool", 1, 1, 1, global_average_pool},
    {"GlobalLpPool", 2, 1, 1, global_lp_pool, {integer("p")}},
};

}  // namespace

Family pooling_family() {
    return {"Pooling", kRows};
}

}  // namespace tp::ops
