// Data movement, as strided regions.
#include <algorithm>

#include "runtime/ops/helpers/axes.hpp"
#include "runtime/ops/helpers/caches.hpp"
#include "runtime/ops/table.hpp"

namespace tp::ops {
namespace {

Value identity(Call& c) {
    return c.input(0);
}

Value reshape_to(Call& c) {
    const Value& x = c.input(0);
    Sizes shape = c.host_sizes(1);
    std::optional<size_t> inferred;
    // -1 is inferred from the two shapes without their copied extents. Those may be 0, and an empty batch must reshape
    // like any other.
    Sizes before = x.shape;
    Sizes after = shape;
    for (size_t axis = 0; axis < shape.size(); ++axis) {
        const bool is_copied = std::ssize(x.shape) > static_cast<int64_t>(axis) && shape[axis].is(x.shape[axis]);
        if (!shape[axis].is_fixed() && is_copied) {
            before[axis] = after[axis] = 1;
        } else if (!c.flag("allowzero") && shape[axis] == 0) {
            shape[axis] = x.shape[normalise_axis(static_cast<int64_t>(axis), x.rank())];
            before[axis] = after[axis] = 1;
        } else if (shape[axis] == -1) {
            if (inferred) fail(Fault::Shape, "the new shape has more than one extent of -1");
            inferred = axis;
        }
    }
    if (inferred) {
        after[*inferred] = 1;
        const Size known = element_count(after);
        const std::optional<Size> exact =
            known.is_fixed() ? std::nullopt : exact_quotient(element_count(before), known);
        if (!exact && (known == 0 || element_count(before) % known != 0)) {
            fail(Fault::Shape, "a tensor of shape {} cannot be reshaped to {}", to_string(x.shape), to_string(shape));
        }
        shape[*inferred] = element_count(before) / known;
    }
    return reshape(c.builder, x, shape);
}

Value flatten(Call& c) {
    const Value& x = c.input(0);
    const int axis = c.integer("axis", 1) == x.rank() ? x.rank() : c.axis(x.rank(), 1);
    return reshape(c.builder, x, {element_count(part(x.shape, 0, axis)), element_count(part(x.shape, axis))});
}

Value squeeze(Call& c) {
    const Value& x = c.input(0);
    const std::vector<int> axes = axis_set(c.list("axes", 1, 13).value_or(Sizes{}), x.rank());
    Sizes shape;
    for (int axis = 0; axis < x.rank(); ++axis) {
        if (axes.empty() ? x.shape[axis] != 1 : std::ranges::count(axes, axis) == 0) {
            shape.push_back(x.shape[axis]);
        } else if (x.shape[axis] != 1) {
            fail(Fault::Shape, "axis {} of the shape {} cannot be removed, as it is not 1", axis, to_string(x.shape));
        }
    }
    return reshape(c.builder, x, shape);
}

/// Like Call::list(), for a list that may not be omitted. The operator's row must mark the attribute as required.
Sizes required_list(const Call& c, std::string_view name, size_t i, int moved) {
    return c.opset >= moved ? c.host_sizes(i) : c.list(name, i, moved).value();
}

Value unsqueeze(Call& c) {
    const Value& x = c.input(0);
    const Shape given = required_list(c, "axes", 1, 13);
    std::vector<int> axes = normalise_axes(given, x.rank() + static_cast<int>(given.size()));
    std::ranges::sort(axes);
    Sizes shape = x.shape;
    for (const int axis : axes) shape.insert(shape.begin() + axis, 1);
    return reshape(c.builder, x, shape);
}

Value transpose_axes(Call& c) {
    const Value& x = c.input(0);
    Shape reversed;
    for (int axis = x.rank(); axis-- > 0;) reversed.push_back(axis);
    return transpose(c.builder, x, c.integers("perm", reversed));
}

Value expand_to(Call& c) {
    const Value& x = c.input(0);
    const Sizes shape = c.host_sizes(1);
    element_count(shape);
    return expand(c.builder, x, ir::broadcast(x.shape, shape));
}

Value concatenate(Call& c) {
    std::vector<Value> parts = c.inputs();
    const int rank = parts[0].rank();
    const int axis = c.axis(rank, 0);
    // As in ONNX Runtime, an input that is empty along the axis needs only the same rank as the others. Models often
    // guess the rest of its shape.
    const auto adds_nothing = [&](const Value& one) { return one.rank() == rank && one.shape[axis].is(0); };
    const auto first = std::ranges::find_if_not(parts, adds_nothing);
    const Sizes shape = (first != parts.end() && first->rank() == rank ? *first : parts[0]).shape;
    std::erase_if(parts, [&](const Value& one) { return adds_nothing(one) && one.shape != spliced(shape, axis, {0}); });
    return parts.size() == 2 ? extended(c, parts[0], parts[1], axis) : concat(c.builder, parts, axis);
}

Value slice_axes(Call& c) {
    const Value& x = c.input(0);
    const Sizes starts = required_list(c, "starts", 1, 10);
    const Sizes ends = required_list(c, "ends", 2, 10);
    const std::optional<Sizes> listed = c.list("axes", 3, 10);
    const Shape steps = c.list("steps", 4, 10).value_or(Sizes(starts.size(), 1));
    const std::vector<int> axes =
        listed ? normalise_axes(*listed, x.rank())
               : axes_from(0, static_cast<int>(in_range("the length of 'starts'", std::ssize(starts), 0, x.rank())));
    require_length("'ends'", ends.size(), starts.size());
    require_length("'axes'", axes.size(), starts.size());
    require_length("'steps'", steps.size(), starts.size());
    Sizes shape = x.shape;
    Sizes first(x.rank(), 0);
    Shape stride(x.rank(), 1);
    for (size_t i = 0; i < axes.size(); ++i) {
        const int axis = axes[i];
        const Size extent = x.shape[axis];
        const int64_t step = std::clamp(steps[i], -kMaxElements, kMaxElements);
        if (step == 0) fail(Fault::Shape, "the step along axis {} is 0", axis);
        if (extent.is(0)) continue;
        const auto bound = [&](Size position, int64_t low) {
            if (position.is_fixed()) position = std::clamp<int64_t>(position, -2 * kMaxElements, 2 * kMaxElements);
            if (position < 0) position += extent;
            const Size high = step > 0 ? extent : extent - 1;
            return surely(position >= high) ? high : position < low ? Size(low) : position > high ? high : position;
        };
        first[axis] = bound(starts[i], 0);
        stride[axis] = step;
        const Size distance = step > 0 ? bound(ends[i], 0) - first[axis] : first[axis] - bound(ends[i], -1);
        shape[axis] = distance >= 0 ? ceil_div(distance, std::abs(step)) : Size(0);
    }
    return slice(c.builder, x, shape, first, stride);
}

Sizes split_lengths(const Call& c, const Size& extent) {
    const auto parts = static_cast<int64_t>(c.output_count());
    Sizes lengths = c.list("split", 1, 13, parts).value_or(Sizes{});
    if (lengths.empty()) {
        require_length("the list of outputs", parts, c.integer("num_outputs", parts));
        const Size longest = c.opset >= 18 ? ceil_div(extent, parts) : extent / parts;
        for (int64_t i = 0; i < parts; ++i) lengths.push_back(std::clamp<Size>(extent - i * longest, 0, longest));
    }
    require_length("'split'", lengths.size(), parts);
    Size total = 0;
    for (const Size& length : lengths) total += in_range("the length of a part", length, 0, extent);
    if (total != extent) fail(Fault::Shape, "its {} parts add up to {}, but the axis has {}", parts, total, extent);
    return lengths;
}

Value split(Call& c) {
    const Value& x = c.input(0);
    const int axis = c.axis(x.rank(), 0);
    Sizes shape = x.shape;
    Sizes starts(x.rank(), 0);
    std::vector<Value> parts;
    for (const Size& length : split_lengths(c, x.shape[axis])) {
        shape[axis] = length;
        parts.push_back(slice(c.builder, x, shape, starts, Shape(x.rank(), 1)));
        starts[axis] += length;
    }
    for (size_t i = 1; i < parts.size(); ++i) c.set_output(i, parts[i]);
    return parts[0];
}

/// Reads `x` with `strides` over the extents `walk`, and writes the elements in order into `shape`.
Value rearranged(Call& c, const Value& x, const Sizes& walk, const Sizes& strides, const Sizes& shape) {
    if (!x.shape.is_fixed() || !walk.is_fixed())
        return reshape(c.builder, strided(c.builder, x, walk, 0, strides), shape);
    element_count(walk);
    return c.builder.view(x.type, shape, {{x.id, walk, 0, strides, 0, contiguous_strides(walk)}});
}

Value tile(Call& c) {
    const Value& x = c.input(0);
    const Sizes repeats = c.host_sizes(1);
    require_length("'repeats'", repeats.size(), x.rank());
    const Sizes source = contiguous_strides(x.shape);
    Sizes walk;
    Sizes strides;
    Sizes shape;
    for (int axis = 0; axis < x.rank(); ++axis) {
        shape.push_back(x.shape[axis] * in_range("a repeat", repeats[axis], 0));
        walk.insert(walk.end(), {repeats[axis], x.shape[axis]});
        strides.insert(strides.end(), {0, source[axis]});
    }
    return shape.is(x.shape) ? x : rearranged(c, x, walk, strides, shape);
}

Value depth_to_space(Call& c) {
    const Value& x = c.input(0);
    require_rank(x, 4, 4);
    const int64_t block = in_range("'blocksize'", c.integer("blocksize"), 1);
    const Sizes& n = x.shape;
    if (n[1] % (block * block) != 0) {
        fail(Fault::Shape, "{} channels do not divide into blocks of {}x{}", n[1], block, block);
    }
    const int64_t channels = n[1] / (block * block);
    const Sizes s = contiguous_strides(n);
    const bool channel_first = c.text("mode") == "CRD";
    const Size column = channel_first ? s[1] : s[1] * channels;
    const Size channel = channel_first && channels > 0 ? s[1] * block * block : s[1];
    return rearranged(c, x, {n[0], channels, n[2], block, n[3], block},
                      {s[0], channel, s[2], column * block, 1, column}, {n[0], channels, n[2] * block, n[3] * block});
}

Value space_to_depth(Call& c) {
    const Value& x = c.input(0);
    require_rank(x, 4, 4);
    const int64_t block = in_range("'blocksize'", c.integer("blocksize"), 1);
    const Sizes& n = x.shape;
    if (n[2] % block != 0 || n[3] % block != 0) {
        fail(Fault::Shape, "a plane of {}x{} does not divide into blocks of {}x{}", n[2], n[3], block, block);
    }
    const Sizes s = contiguous_strides(n);
    const Sizes shape{n[0], element_count({block, block, n[1]}), n[2] / block, n[3] / block};
    if (c.text("mode") == "CRD") {
        return rearranged(c, x, {n[0], n[1], block, block, shape[2], shape[3]},
                          {s[0], s[1], s[2], 1, s[2] * block, block}, shape);
    }
    return rearranged(c, x, {n[0], block, block, n[1], shape[2], shape[3]}, {s[0], s[2], 1, s[1], s[2] * block, block},
                      shape);
}

constexpr AttributeRule kAxis = attr::integer("axis");
constexpr AttributeRule kAxes = attr::integers("axes");
constexpr AttributeRule kBlockSize = attr::integer("blocksize").required();

constexpr Row kRows[] = {
    {"Identity", 1, 1, 1, identity},
    {"Reshape", 5, 2, 1, reshape_to, {attr::flag("allowzero").from(14)}},
    {"Flatten", 1, 1, 1, flatten, {kAxis}},
    {"Squeeze", 1, {1, 2}, 1, squeeze, {kAxes.before(13)}},
    {"Unsqueeze", 1, {1, 2}, 1, unsqueeze, {kAxes.before(13).required()}},
    {"Transpose", 1, 1, 1, transpose_axes, {attr::integers("perm")}},
    {"Expand", 8, 2, 1, expand_to},
    {"Tile", 6, 2, 1, tile},
    {"Concat", 4, {1, kUnlimited}, 1, concatenate, {kAxis.required()}},
    {"Split",
     2,
     {1, 2},
     {1, kUnlimited},
     split,
     {kAxis, attr::integers("split").before(13), attr::integer("num_outputs").from(18)}},
    {"Slice", 1, 1, 1, slice_axes, {attr::integers("starts").required(), attr::integers("ends").required(), kAxes}},
    {"Slice", 10, {3, 5}, 1, slice_axes},
    {"DepthToSpace", 1, 1, 1, depth_to_space, {kBlockSize, attr::text("mode", "DCR|CRD").from(11)}},
    {"SpaceToDepth", 1, 1, 1, space_to_depth, {kBlockSize, attr::text("mode", "DCR|CRD").from(28)}},
};

}  // namespace

Family movement_family() {
    return {"Data movement", kRows};
}

}  // namespace tp::ops
