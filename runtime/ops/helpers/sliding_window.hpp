#pragma once

#include "runtime/ops/table.hpp"

// The geometry of the sliding window that convolutions and pools share.
namespace tp::ops {

/// Each member has one entry for each spatial axis.
struct Window {
    Shape kernel;
    Shape strides;
    Shape dilations;
    Sizes pads_begin;
    Sizes pads_end;
    Sizes output;

    /// Returns the distance from the first tap to just past the last.
    int64_t span(size_t axis) const { return (kernel[axis] - 1) * dilations[axis] + 1; }
};

/// These read the window of an ordinary or a transposed operator from its attributes, for an input of shape [N, C,
/// spatial...].
Window sliding_window(const Call& c, const Value& input, const Shape& kernel);
Window transposed_window(const Call& c, const Value& input, const Shape& kernel);

/// Calls sliding_window() or transposed_window(), with the kernel's shape taken from `weights`.
Window convolution_window(const Call& c, const Value& x, const Value& weights, bool transposed);

namespace attr {

constexpr AttributeRule kAutoPad = text("auto_pad", "NOTSET|VALID|SAME_UPPER|SAME_LOWER").or_empty();
constexpr AttributeRule kKernelShape = integers("kernel_shape");
constexpr AttributeRule kStrides = integers("strides");
constexpr AttributeRule kDilations = integers("dilations");
constexpr AttributeRule kPads = integers("pads");

}  // namespace attr
}  // namespace tp::ops
