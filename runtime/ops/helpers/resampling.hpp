#pragma once

#include "runtime/ops/call.hpp"

// Resampling along axes. Source positions come from index arithmetic or from tables made on the host, never from
// floating-point arithmetic in a shader, where a rounding error would pick another pixel.
namespace tp::ops {

struct ResampledAxis {
    int axis = 0;
    int64_t input = 0;
    int64_t output = 0;
    double scale = 1;
    /// The region of interest, as shares of the axis.
    double start = 0;
    double end = 1;
};

/// The choices of ONNX's Resize, under its names.
struct Sampling {
    std::string_view mode;
    std::string_view transformation;
    std::string_view nearest_mode;
    double cubic_coefficient = 0;
    bool exclude_outside = false;
    bool antialias = false;
    double extrapolation_value = 0;
};

/// Neither `x` nor the result may be empty. Integers are interpolated as reals, then rounded and saturated.
Value resample(ir::Builder& builder, const Value& x, std::vector<ResampledAxis> axes, const Sampling& sampling);

}  // namespace tp::ops
