// Operators that compute, for each element of the result, which element of the input it comes from.
#include <algorithm>

#include "runtime/ops/helpers/axes.hpp"
#include "runtime/ops/helpers/math.hpp"
#include "runtime/ops/table.hpp"

namespace tp::ops {
namespace {

/// Returns the difference between neighbouring values, if they are evenly spaced.
std::optional<int64_t> common_step(const Shape& values) {
    const int64_t step = values.size() > 1 ? values[1] - values[0] : 1;
    const auto uneven = std::ranges::adjacent_find(values, [&](int64_t a, int64_t b) { return b - a != step; });
    return values.empty() || uneven != values.end() ? std::nullopt : std::optional(step);
}

Value gather(Call& c) {
    const Value& x = c.input(0);
    const Value& indices = c.input(1);
    const int axis = c.axis(x.rank(), 0);
    const Sizes shape = spliced(x.shape, axis, indices.shape);
    const Sizes known = known_indices(c, {x.shape[axis]}).value_or(Sizes{});
    if (known.size() == 1 && !x.shape.is_fixed())
        return reshape(c.builder, section(c.builder, x, axis, known[0], 1), shape);
    if (const std::optional<int64_t> step = x.shape.is_fixed() ? common_step(known) : std::nullopt) {
        const Shape source = contiguous_strides(x.shape);
        Shape strides = contiguous_strides(indices.shape);
        for (int64_t& stride : strides) stride *= *step * source[axis];
        return strided(c.builder, x, shape, known[0] * source[axis], spliced(source, axis, strides));
    }
    return c.builder.map(shape, [&](const Coords& at) {
        const int after = axis + indices.rank();
        Coords from = part(at, 0, axis);
        from.push_back(position(load(indices, part(at, axis, after)), x.shape[axis]));
        return load(x, joined(from, part(at, after)));
    });
}

Value gather_elements(Call& c) {
    const Value& x = c.input(0);
    const Value& indices = c.input(1);
    const int axis = c.axis(x.rank(), 0);
    require_indices_along(indices, x, axis);
    known_indices(c, {x.shape[axis]});
    return c.builder.map(indices.shape, [&](const Coords& at) {
        return load(x, spliced(at, axis, {position(load(indices, at), x.shape[axis])}));
    });
}

Value gather_nd(Call& c) {
    const Value& x = c.input(0);
    const Value& indices = c.input(1);
    require_rank(x, 1);
    require_rank(indices, 1);
    const int outer = indices.rank() - 1;
    const int64_t batch = in_range("'batch_dims'", c.integer("batch_dims"), 0, std::min(x.rank() - 1, outer));
    const int64_t depth = in_range("the last extent of the indices", indices.shape.back(), 1, x.rank() - batch);
    require_shape("the tensor of indices", indices, joined(part(x.shape, 0, batch), part(indices.shape, batch)));
    known_indices(c, part(x.shape, batch, batch + depth));
    return c.builder.map(joined(part(indices.shape, 0, outer), part(x.shape, batch + depth)), [&](const Coords& at) {
        Coords from = part(at, 0, batch);
        for (int64_t k = 0; k < depth; ++k) {
            from.push_back(position(load(indices, joined(part(at, 0, outer), {Index(k)})), x.shape[batch + k]));
        }
        return load(x, joined(from, part(at, outer)));
    });
}

/// Reflects `i` into an axis, as Pad's mode "reflect" does. It is written as a sum of clamps so that the bounds of the
/// result, for a range of `i`, are too wide by no more than the padding.
Index reflect(Index i, const Size& extent) {
    const Size last = extent - 1;
    if (last.is(0)) return 0;
    if (!surely(i.low() >= -last) || !surely(i.high() <= 2 * last)) i = i % (2 * last);
    return clamp(clamp(i, 0, last) - clamp(i, -last, 0) - clamp(i - last, 0, last), 0, last);
}

Expr pad_value(const Call& c, ElementType type) {
    if (!c.is_input_since(2, 11)) return ir::literal(type, c.real("value"));
    return c.has_input(2) && c.input(2).count() > 0 ? c.scalar(2) : ir::literal(type, 0.0);
}

Value pad(Call& c) {
    const Value& x = c.input(0);
    const Sizes pads = c.is_input_since(1, 11) ? c.host_sizes(1) : Sizes(c.integers("pads"));
    const std::optional<Sizes> listed = c.list("axes", 3, 18);
    const std::vector<int> axes = listed ? normalise_axes(*listed, x.rank()) : axes_from(0, x.rank());
    const std::string_view mode = c.text("mode", "constant");
    require_length("'pads'", pads.size(), 2 * axes.size());

    // Negative pads crop first, and positive pads then extend what is left.
    Sizes shape = x.shape;
    Sizes kept = x.shape;
    Sizes cropped(x.rank(), 0);
    Sizes added(x.rank(), 0);
    for (size_t i = 0; i < axes.size(); ++i) {
        const int axis = axes[i];
        const Size begin = in_range("a pad", pads[i], -kMaxElements);
        const Size end = in_range("a pad", pads[i + axes.size()], -kMaxElements);
        shape[axis] += begin + end;
        cropped[axis] = greater(-begin, 0);
        added[axis] = greater(begin, 0);
        kept[axis] = greater(kept[axis] - cropped[axis] + lesser(end, 0), 0);
    }
    Value core = slice(c.builder, x, kept, cropped, Shape(x.rank(), 1));
    if (shape.is(kept)) return core;
    if (mode != "constant" && core.count() == 0 && element_count(shape) > 0) {
        fail(Fault::Shape, "the mode '{}' needs elements to repeat, but has the shape {}", mode, to_string(kept));
    }
    return c.builder.map(shape, [&](const Coords& at) {
        Coords from;
        Expr within = ir::literal(ElementType::Bool, 1.0);
        for (int axis = 0; axis < x.rank(); ++axis) {
            const Index i = at[axis] - added[axis];
            const Size extent = greater(kept[axis], 1);
            within = within & inside(i, 0, kept[axis]);
            from.push_back(mode == "edge"      ? clamp(i, 0, extent - 1)
                           : mode == "reflect" ? reflect(i, extent)
                           : mode == "wrap"    ? i % extent
                                               : i);
        }
        return mode == "constant" ? select(within, load(core, from), pad_value(c, x.type)) : load(core, from);
    });
}

Value trilu(Call& c) {
    const Value& x = c.input(0);
    require_rank(x, 2);
    const int row = x.rank() - 2;
    if (c.has_input(1)) c.indices(1);
    const Index k = c.has_input(1) ? ir::to_index(c.scalar(1), -kMaxElements, kMaxElements) : Index(0);
    return c.builder.map(x.shape, [&](const Coords& at) {
        const Index above = at[row + 1] - at[row] - k;
        return select(c.flag("upper", true) ? at_least(above, 0) : !at_least(above, 1), load(x, at),
                      ir::literal(x.type, 0.0));
    });
}

Value one_hot(Call& c) {
    const Value& indices = c.numbers(0);
    const Value& values = c.input(2);
    require_length("the depth", c.numbers(1).count(), 1);
    require_shape("the pair of off and on values", values, {2});
    const Size depth =
        in_range("the depth", is_integer(c.input(1).type) ? c.host_sizes(1)[0] : Size(c.host(1).integer(0)), 1);
    const int axis = c.axis(indices.rank() + 1, -1);
    Sizes shape = indices.shape;
    shape.insert(shape.begin() + axis, depth);
    return c.builder.map(shape, [&](const Coords& at) {
        const Expr given = load(indices, spliced(at, axis, {}));
        const Index hot = ir::to_index(given, -depth - 1, depth);
        Expr on = equal(hot.expr(), at[axis].expr());
        if (c.opset >= 11) on = on | equal((hot + depth).expr(), at[axis].expr());
        return select(on, load(values, {Index(1)}), load(values, {Index(0)}));
    });
}

Value center_crop_pad(Call& c) {
    const Value& x = c.input(0);
    const std::vector<int> axes = c.has("axes") ? normalise_axes(c.integers("axes"), x.rank()) : axes_from(0, x.rank());
    const Sizes wanted = c.host_sizes(1);
    require_length("the shape", wanted.size(), axes.size());
    Sizes shape = x.shape;
    for (size_t i = 0; i < axes.size(); ++i) shape[axes[i]] = in_range("an extent", wanted[i], 0);
    return c.builder.map(shape, [&](Coords at) {
        Expr within = ir::literal(ElementType::Bool, 1.0);
        for (const int axis : axes) {
            at[axis] = at[axis] + (x.shape[axis] - shape[axis]) / 2;
            within = within & inside(at[axis], 0, x.shape[axis]);
        }
        return select(within, load(x, at), ir::literal(x.type, 0.0));
    });
}

Value reverse_sequence(Call& c) {
    const Value& x = c.input(0);
    require_rank(x, 2);
    const int64_t batch = c.integer("batch_axis", 1);
    const int64_t time = c.integer("time_axis", 0);
    if (batch == time) fail(Fault::BadModel, "'batch_axis' and 'time_axis' are both {}, but must differ", time);
    require_shape("the list of lengths", c.indices(1), {x.shape[batch]});
    return c.builder.map(x.shape, [&](Coords at) {
        const Index mirrored = ir::to_index(load(c.input(1), {at[batch]}), 0, x.shape[time]) - 1 - at[time];
        at[time] = choose(at_least(mirrored, 0), clamp(mirrored, 0, x.shape[time] - 1), at[time]);
        return load(x, at);
    });
}

constexpr AttributeRule kAxis = attr::integer("axis");

constexpr Row kRows[] = {
    {"Gather", 1, 2, 1, gather, {kAxis}},
    {"GatherElements", 11, 2, 1, gather_elements, {kAxis}},
    {"GatherND", 11, 2, 1, gather_nd, {attr::integer("batch_dims").from(12)}},
    {"Pad",
     2,
     {1, 4},
     1,
     pad,
     {attr::text("mode", "constant|reflect|edge|wrap"), attr::integers("pads").before(11).required(),
      attr::real("value").before(11)}},
    {"Trilu", 14, {1, 2}, 1, trilu, {attr::flag("upper")}},
    {"OneHot", 9, 3, 1, one_hot, {kAxis}},
    {"CenterCropPad", 18, 2, 1, center_crop_pad, {attr::integers("axes")}},
    {"ReverseSequence", 10, 2, 1, reverse_sequence, {attr::flag("batch_axis"), attr::flag("time_axis")}},
};

}  // namespace

Family indexing_family() {
    return {"Indexing", kRows};
}

}  // namespace tp::ops
