#pragma once

#include "runtime/ops/call.hpp"

// Resamples a tensor along axes. Source positions come from index arithmetic or from tables made on the host. They
// never come from floating-point arithmetic in a shader, where a rounding error would pick another pixel.
namespace tp::ops {

struct ResampledAxis {
    /// A scale that is a multiple of one over this can follow sizes that are not fixed.
    static constexpr int64_t kScaleDenominator = 64;

    int axis = 0;
    Size input;
    Size output;
    double scale = 1;
    /// Whether the scale is output / input in every run. `scale` is then its present value.
    bool stretched = false;
    /// The region of interest, as fractions of the axis.
    double start = 0;
    double end = 1;
};

/// The options of ONNX's Resize, with the values that ONNX defines.
struct Sampling {
    std::string_view mode;
    std::string_view transformation;
    std::string_view nearest_mode;
    double cubic_coefficient = 0;
    bool exclude_outside = false;
    bool antialias = false;
    double extrapolation_value = 0;
};

/// Resamples `x`. Neither it nor the result may be empty. Integers are interpolated as reals, then rounded and
/// saturated.
Value resample(ir::Builder& builder, const Value& x, std::vector<ResampledAxis> axes, const Sampling& sampling);

}  // namespace tp::ops
