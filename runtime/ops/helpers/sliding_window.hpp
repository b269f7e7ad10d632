#pragma once

#include "runtime/ops/table.hpp"

// The sliding window that convolutions and pools share.
namespace tp::ops {

/// One entry for each spatial axis.
struct Window {
    Shape kernel;
    Shape strides;
    Shape dilations;
    Shape pads_begin;
    Shape pads_end;
    Shape output;

    /// The distance from the first tap to just past the last.
    int64_t span(size_t axis) const { return (kernel[axis] - 1) * dilations[axis] + 1; }
};

/// From the operator's attributes, for an input of shape [N, C, spatial...].
Window sliding_window(const Call& c, const Value& input, const Shape& kernel);
Window transposed_window(const Call& c, const Value& input, const Shape& kernel);

/// Either of those, for the kernel that `weights` has.
Window convolution_window(const Call& c, const Value& x, const Value& weights, bool transposed);

namespace attr {

constexpr AttributeRule kAutoPad = text("auto_pad", "NOTSET|VALID|SAME_UPPER|SAME_LOWER").or_empty();
constexpr AttributeRule kKernelShape = integers("kernel_shape");
constexpr AttributeRule kStrides = integers("strides");
constexpr AttributeRule kDilations = integers("dilations");
constexpr AttributeRule kPads = integers("pads");

}  // namespace attr
}  // namespace tp::ops
