#include "runtime/ops/helpers/sliding_window.hpp"

#include <algorithm>

namespace tp::ops {
namespace {

Shape checked(std::string_view name, Shape values, size_t length, int64_t least) {
    require_length(fmt::format("'{}'", name), values.size(), length);
    for (const int64_t value : values) in_range(fmt::format("an entry of '{}'", name), value, least);
    return values;
}

/// Returns an attribute's `length` entries, each of which must be at least `least` and defaults to that.
Shape entries(const Call& c, std::string_view name, size_t length, int64_t least) {
    return checked(name, c.integers(name, Shape(length, least)), length, least);
}

std::string_view auto_pad(const Call& c) {
    return c.text("auto_pad", "NOTSET");
}

/// Reads and checks everything about the window except its output shape.
Window read_window(const Call& c, const Value& input, const Shape& kernel) {
    require_rank(input, 3);
    const size_t axes = input.shape.size() - 2;
    const Shape pads = auto_pad(c) == "NOTSET" ? entries(c, "pads", 2 * axes, 0) : Shape(2 * axes, 0);
    Window window{checked("kernel_shape", kernel, axes, 1), entries(c, "strides", axes, 1),
                  entries(c, "dilations", axes, 1), part(pads, 0, axes), part(pads, axes)};
    for (size_t axis = 0; axis < axes; ++axis) in_range("the span of the dilated kernel", window.span(axis), 1);
    return window;
}

/// Splits an axis's total padding between its two ends. If it is odd, the extra element goes at the end for SAME_UPPER,
/// and otherwise at the beginning.
void share_padding(const Call& c, Window& window, size_t axis, Size total) {
    total = greater(total, 0);
    window.pads_begin[axis] = auto_pad(c) == "SAME_UPPER" ? total / 2 : total - total / 2;
    window.pads_end[axis] = total - window.pads_begin[axis];
}

}  // namespace

Window sliding_window(const Call& c, const Value& input, const Shape& kernel) {
    Window window = read_window(c, input, kernel);
    // ceil_mode applies even with auto_pad VALID, as it does in ONNX's shape inference and in ONNX Runtime.
    const bool round_up = c.flag("ceil_mode");
    for (size_t axis = 0; axis < kernel.size(); ++axis) {
        const Size extent = input.shape[axis + 2];
        const int64_t stride = window.strides[axis];
        if (auto_pad(c).starts_with("SAME")) {
            window.output.push_back(ceil_div(extent, stride));
            share_padding(c, window, axis, (window.output.back() - 1) * stride + window.span(axis) - extent);
            continue;
        }
        const Size padded = in_range("a padded extent", extent + window.pads_begin[axis] + window.pads_end[axis], 0);
        const Size room = padded - window.span(axis) + (round_up ? stride - 1 : 0);
        if (room < 0) {
            fail(Fault::Shape, "its window spans {} along axis {}, but the input of shape {} has only {} with padding",
                 window.span(axis), axis + 2, to_string(input.shape), padded);
        }
        const Size last = room / stride;
        const bool starts_in_padding = round_up && last * stride >= extent + window.pads_begin[axis];
        window.output.push_back(starts_in_padding ? last : last + 1);
    }
    return window;
}

Window transposed_window(const Call& c, const Value& input, const Shape& kernel) {
    Window window = read_window(c, input, kernel);
    const Shape extra = entries(c, "output_padding", kernel.size(), 0);
    Shape given = c.integers("output_shape");
    // Some exporters include the batch and the channels.
    if (given.size() == input.shape.size()) given = part(given, 2);
    if (!given.empty()) checked("output_shape", given, kernel.size(), 0);
    for (size_t axis = 0; axis < kernel.size(); ++axis) {
        const Size extent = input.shape[axis + 2];
        const int64_t stride = window.strides[axis];
        const Size full =
            in_range("an extent before cropping", (extent - 1) * stride + window.span(axis) + extra[axis], 0);
        if (given.empty() && !auto_pad(c).starts_with("SAME")) {
            window.output.push_back(full - window.pads_begin[axis] - window.pads_end[axis]);
        } else {
            window.output.push_back(given.empty() ? extent * stride : Size(given[axis]));
            share_padding(c, window, axis, full - window.output.back());
        }
    }
    return window;
}

Window convolution_window(const Call& c, const Value& x, const Value& weights, bool transposed) {
    require_rank(x, 3);
    require_rank(weights, x.rank(), x.rank());
    const Shape kernel = part(weights.shape, 2);
    require_shape("the tensor of weights", weights,
                  joined(part(weights.shape, 0, 2), Sizes(c.integers("kernel_shape", kernel))));
    return transposed ? transposed_window(c, x, kernel) : sliding_window(c, x, kernel);
}

}  // namespace tp::ops
