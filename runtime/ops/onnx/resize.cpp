// Reads the inputs and attributes of Resize and Upsample, in every opset. The arithmetic is in helpers/resampling.cpp.
#include <algorithm>
#include <cmath>

#include "runtime/ops/helpers/resampling.hpp"
#include "runtime/ops/table.hpp"

namespace tp::ops {
namespace {

using Axes = std::vector<ResampledAxis>;

constexpr int64_t kScaleDenominator = ResampledAxis::kScaleDenominator;

bool is_given(const Call& c, size_t i) {
    return c.has_input(i) && c.input(i).count() > 0;
}

std::vector<double> host_reals(const Call& c, size_t i) {
    c.floats(i);
    return c.host(i).reals();
}

Axes chosen_axes(const Call& c, const Value& x) {
    const Shape listed = c.integers("axes");
    Axes axes;
    for (const int axis : listed.empty() ? axes_from(0, x.rank()) : normalise_axes(listed, x.rank())) {
        axes.push_back({axis, x.shape[axis]});
    }
    return axes;
}

void apply_scales(Axes& axes, const std::vector<double>& scales) {
    require_length("'scales'", scales.size(), axes.size());
    for (size_t i = 0; i < axes.size(); ++i) {
        if (!std::isfinite(scales[i]) || scales[i] <= 0) {
            fail(Fault::Shape, "the scale of axis {} is {}, but must be above 0 and finite", axes[i].axis, scales[i]);
        }
        axes[i].scale = scales[i];
        // With a short binary fraction as the scale, the length is exact, and can follow a size that is not fixed.
        if (const double step = scales[i] * kScaleDenominator;
            !axes[i].input.is_fixed() && step == std::floor(step) && step <= kScaleDenominator * kScaleDenominator &&
            axes[i].input.capacity() * static_cast<int64_t>(step) < 1 << 24) {
            axes[i].output = axes[i].input * static_cast<int64_t>(step) / kScaleDenominator;
            continue;
        }
        // The length is rounded to float32 as exporters expect, so that 10 elements scaled by 0.7 give 7 and not 6.
        const double length = static_cast<double>(axes[i].input) * scales[i];
        axes[i].output = saturate_to_int64(length < 0x1p24 ? static_cast<float>(length) : length);
    }
}

void apply_sizes(Axes& axes, const Sizes& sizes, std::string_view policy) {
    require_length("'sizes'", sizes.size(), axes.size());
    for (size_t i = 0; i < axes.size(); ++i) {
        ResampledAxis& a = axes[i];
        a.output = in_range("a size", sizes[i], 0);
        a.scale = a.input == 0 ? 1 : static_cast<double>(a.output.length()) / static_cast<double>(a.input.length());
        a.stretched = policy == "stretch";
    }
    if (policy == "stretch") return;
    for (ResampledAxis& a : axes) a = {a.axis, int64_t{a.input}, int64_t{a.output}, a.scale};
    const auto extremes = std::ranges::minmax(axes, {}, &ResampledAxis::scale);
    for (ResampledAxis& a : axes) {
        a.scale = policy == "not_larger" ? extremes.min.scale : extremes.max.scale;
        a.output = saturate_to_int64(static_cast<double>(a.input) * a.scale + 0.5);
    }
}

void apply_region(Axes& axes, const std::vector<double>& region) {
    require_length("'roi'", region.size(), 2 * axes.size());
    for (const double bound : region) {
        if (!(std::abs(bound) < kMaxElements)) fail(Fault::Shape, "'roi' holds {}, far outside [0, 1]", bound);
    }
    for (size_t i = 0; i < axes.size(); ++i) {
        axes[i].start = region[i];
        axes[i].end = region[i + axes.size()];
    }
}

Value resized(Call& c, const Axes& axes, const Sampling& sampling) {
    const Value& x = sampling.mode == "nearest" ? c.input(0) : c.numbers(0);
    Sizes shape = x.shape;
    for (const ResampledAxis& a : axes) shape[a.axis] = a.output;
    if (element_count(shape).is(0)) return c.builder.zeros(x.type, shape);
    if (std::ranges::any_of(axes, [](const ResampledAxis& a) { return !a.input.is(a.output) && a.input == 0; })) {
        if (element_count(shape) == 0) return c.builder.zeros(x.type, shape);
        fail(Fault::Shape, "an empty tensor of shape {} cannot be resized to {}", to_string(x.shape), to_string(shape));
    }
    return resample(c.builder, x, axes, sampling);
}

Value upsample(Call& c) {
    Axes axes = chosen_axes(c, c.input(0));
    apply_scales(axes, c.is_input_since(1, 9) ? host_reals(c, 1) : c.reals("scales"));
    return resized(c, axes, {c.text("mode", "nearest"), "asymmetric"});
}

Value resize(Call& c) {
    const Sampling sampling{c.text("mode", "nearest"),
                            c.text("coordinate_transformation_mode", "half_pixel"),
                            c.text("nearest_mode", "round_prefer_floor"),
                            c.real("cubic_coeff_a", -0.75),
                            c.flag("exclude_outside"),
                            c.flag("antialias"),
                            c.real("extrapolation_value")};
    Axes axes = chosen_axes(c, c.input(0));
    if (is_given(c, 2) == is_given(c, 3)) fail(Fault::BadModel, "it needs exactly one of 'scales' and 'sizes'");
    if (is_given(c, 2)) {
        apply_scales(axes, host_reals(c, 2));
    } else {
        apply_sizes(axes, c.host_sizes(3), c.text("keep_aspect_ratio_policy", "stretch"));
    }
    if (sampling.transformation == "tf_crop_and_resize" && is_given(c, 1)) apply_region(axes, host_reals(c, 1));
    return resized(c, axes, sampling);
}

using namespace attr;

constexpr AttributeRule kPlainMode = text("mode", "nearest|linear");

constexpr Row kRows[] = {
    {"Upsample", 7, {1, 2}, 1, upsample, {kPlainMode, reals("scales").before(9).required()}},
    {"Resize", 10, 2, 1, upsample, {kPlainMode}},
    {"Resize",
     11,
     {1, 4},
     1,
     resize,
     {text("mode", "nearest|linear|cubic"),
      text("coordinate_transformation_mode",
           "half_pixel|half_pixel_symmetric|pytorch_half_pixel|align_corners|asymmetric|tf_half_pixel_for_nn|"
           "tf_crop_and_resize"),
      text("nearest_mode", "round_prefer_floor|round_prefer_ceil|floor|ceil"), real("cubic_coeff_a"),
      flag("exclude_outside"), real("extrapolation_value"), flag("antialias").from(18), integers("axes").from(18),
      text("keep_aspect_ratio_policy", "stretch|not_larger|not_smaller").from(18)}},
};

}  // namespace

Family resize_family() {
    return {"Resizing", kRows};
}

}  // namespace tp::ops
