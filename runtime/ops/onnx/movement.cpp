// Data movement, as strided regions.
#include <algorithm>

#include "runtime/ops/helpers/axes.hpp"
#include "runtime/ops/table.hpp"

namespace tp::ops {
namespace {

Value identity(Call& c) {
    return c.input(0);
}

Value reshape_to(Call& c) {
    const Value& x = c.input(0);
    Shape shape = c.host_integers(1);
    std::optional<size_t> inferred;
    // -1 is inferred from the two shapes without their copied extents. Those may be 0, and an empty batch must reshape
    // like any other.
    Shape before = x.shape;
    Shape after = shape;
    for (size_t axis = 0; axis < shape.size(); ++axis) {
        if (shape[axis] == 0 && !c.flag("allowzero")) {
            shape[axis] = x.shape[normalise_axis(static_cast<int64_t>(axis), x.rank())];
            before[axis] = after[axis] = 1;
        } else if (shape[axis] == -1) {
            if (inferred) fail(Fault::Shape, "the new shape has more than one extent of -1");
            inferred = axis;
        }
    }
    if (inferred) {
        after[*inferred] = 1;
        const int64_t known = element_count(after);
        if (known == 0 || element_count(before) % known != 0) {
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
    const std::vector<int> axes = axis_set(c.list("axes", 1, 13).value_or(Shape{}), x.rank());
    Shape shape;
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
Shape required_list(const Call& c, std::string_view name, size_t i, int moved) {
    return c.opset >= moved ? c.host_integers(i) : c.list(name, i, moved).value();
}

Value unsqueeze(Call& c) {
    const Value& x = c.input(0);
    const Shape given = required_list(c, "axes", 1, 13);
    std::vector<int> axes = normalise_axes(given, x.rank() + static_cast<int>(given.size()));
    std::ranges::sort(axes);
    Shape shape = x.shape;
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
    const Shape shape = c.host_integers(1);
    element_count(shape);
    return expand(c.builder, x, ir::broadcast(x.shape, shape));
}

Value concatenate(Call& c) {
    std::vector<Value> parts = c.inputs();
    const int rank = parts[0].rank();
    const int axis = c.axis(rank, 0);
    // As in ONNX Runtime, an input that is empty along the axis needs only the same rank as the others. Models often
    // guess the rest of its shape.
    const auto adds_nothing = [&](const Value& one) { return one.rank() == rank && one.shape[axis] == 0; };
    const auto first = std::ranges::find_if_not(parts, adds_nothing);
    const Shape shape = (first != parts.end() && first->rank() == rank ? *first : parts[0]).shape;
    std::erase_if(parts, [&](const Value& one) { return adds_nothing(one) && one.shape != spliced(shape, axis, {0}); });
    return concat(c.builder, parts, axis);
}

Value slice_axes(Call& c) {
    const Value& x = c.input(0);
    const Shape starts = required_list(c, "starts", 1, 10);
    const Shape ends = required_list(c, "ends", 2, 10);
    const std::optional<Shape> listed = c.list("axes", 3, 10);
    const Shape steps = c.list("steps", 4, 10).value_or(Shape(starts.size(), 1));
    const std::vector<int> axes =
        listed ? normalise_axes(*listed, x.rank())
               : axes_from(0, static_cast<int>(in_range("the length of 'starts'", std::ssize(starts), 0, x.rank())));
    require_length("'ends'", ends.size(), starts.size());
    require_length("'axes'", axes.size(), starts.size());
    require_length("'steps'", steps.size(), starts.size());
    Shape shape = x.shape;
    Shape first(x.rank(), 0);
    Shape stride(x.rank(), 1);
    for (size_t i = 0; i < axes.size(); ++i) {
        const int axis = axes[i];
        const int64_t extent = x.shape[axis];
        const int64_t step = std::clamp(steps[i], -kMaxElements, kMaxElements);
        if (step == 0) fail(Fault::Shape, "the step along axis {} is 0", axis);
        if (extent == 0) continue;
        const auto bound = [&](int64_t position, int64_t low) {
            return std::clamp(position < 0 ? position + extent : position, low, step > 0 ? extent : extent - 1);
        };
        first[axis] = bound(starts[i], 0);
        stride[axis] = step;
        const int64_t distance = step > 0 ? bound(ends[i], 0) - first[axis] : first[axis] - bound(ends[i], -1);
        shape[axis] = ceil_div(std::max<int64_t>(distance, 0), std::abs(step));
    }
    return slice(c.builder, x, shape, first, stride);
}

Shape split_lengths(const Call& c, int64_t extent) {
    const auto parts = static_cast<int64_t>(c.output_count());
    Shape lengths = c.list("split", 1, 13, parts).value_or(Shape{});
    if (lengths.empty()) {
        require_length("the list of outputs", parts, c.integer("num_outputs", parts));
        const int64_t longest = c.opset >= 18 ? ceil_div(extent, parts) : extent / parts;
        for (int64_t i = 0; i < parts; ++i) lengths.push_back(std::clamp<int64_t>(extent - i * longest, 0, longest));
    }
    require_length("'split'", lengths.size(), parts);
    int64_t total = 0;
    for (const int64_t length : lengths) total += in_range("the length of a part", length, 0, extent);
    if (total != extent) fail(Fault::Shape, "its {} parts add up to {}, but the axis has {}", parts, total, extent);
    return lengths;
}

Value split(Call& c) {
    const Value& x = c.input(0);
    const int axis = c.axis(x.rank(), 0);
    Shape shape = x.shape;
    Shape starts(x.rank(), 0);
    std::vector<Value> parts;
    for (const int64_t length : split_lengths(c, x.shape[axis])) {
        shape[axis] = length;
        parts.push_back(slice(c.builder, x, shape, starts, Shape(x.rank(), 1)));
        starts[axis] += length;
    }
    for (size_t i = 1; i < parts.size(); ++i) c.set_output(i, parts[i]);
    return parts[0];
}

/// Returns a view with one region, which reads `x` with `strides` over the extents `walk`, and writes the elements in
/// order into `shape`.
Value rearranged(Call& c, const Value& x, const Shape& walk, const Shape& strides, const Shape& shape) {
    element_count(walk);
    return c.builder.view(x.type, shape, {{x.id, walk, 0, strides, 0, contiguous_strides(walk)}});
}

Value tile(Call& c) {
    const Value& x = c.input(0);
    const Shape repeats = c.host_integers(1);
    require_length("'repeats'", repeats.size(), x.rank());
    const Shape source = contiguous_strides(x.shape);
    Shape walk;
    Shape strides;
    Shape shape;
    for (int axis = 0; axis < x.rank(); ++axis) {
        shape.push_back(x.shape[axis] * in_range("a repeat", repeats[axis], 0));
        walk.insert(walk.end(), {repeats[axis], x.shape[axis]});
        strides.insert(strides.end(), {0, source[axis]});
    }
    return shape == x.shape ? x : rearranged(c, x, walk, strides, shape);
}

Value depth_to_space(Call& c) {
    const Value& x = c.input(0);
    require_rank(x, 4, 4);
    const int64_t block = in_range("'blocksize'", c.integer("blocksize"), 1);
    const Shape& n = x.shape;
    if (n[1] % (block * block) != 0) {
        fail(Fault::Shape, "{} channels do not divide into blocks of {}x{}", n[1], block, block);
    }
    const int64_t channels = n[1] / (block * block);
    const Shape s = contiguous_strides(n);
    const bool channel_first = c.text("mode") == "CRD";
    const int64_t column = channel_first ? s[1] : s[1] * channels;
    const int64_t channel = channel_first && channels > 0 ? s[1] * block * block : s[1];
    return rearranged(c, x, {n[0], channels, n[2], block, n[3], block},
                      {s[0], channel, s[2], column * block, 1, column}, {n[0], channels, n[2] * block, n[3] * block});
}

Value space_to_depth(Call& c) {
    const Value& x = c.input(0);
    require_rank(x, 4, 4);
    const int64_t block = in_range("'blocksize'", c.integer("blocksize"), 1);
    const Shape& n = x.shape;
    if (n[2] % block != 0 || n[3] % block != 0) {
        fail(Fault::Shape, "a plane of {}x{} does not divide into blocks of {}x{}", n[2], n[3], block, block);
    }
    const Shape s = contiguous_strides(n);
    const Shape shape{n[0], element_count({block, block, n[1]}), n[2] / block, n[3] / block};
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
