#include "runtime/ops/helpers/resampling.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "runtime/ops/helpers/math.hpp"

namespace tp::ops {
namespace {

using enum ElementType;

constexpr int64_t kMaxTableEntries = int64_t{1} << 24;

/// The cost of computing one table entry, in ir::LoweringBudget's steps.
constexpr double kStepsPerEntry = 8;

void afford_table(ir::Builder& builder, const ResampledAxis& a, double entries) {
    if (entries <= kMaxTableEntries) return builder.budget().spend_steps(kStepsPerEntry * entries);
    fail(Fault::Unsupported,
         "resampling axis {} from {} to {} needs a table past the limit of {} entries; scale by a whole number", a.axis,
         a.input, a.output, kMaxTableEntries);
}

double source_position(const ResampledAxis& a, std::string_view transformation, double x) {
    const auto input = static_cast<double>(a.input);
    const auto output = static_cast<double>(a.output);
    // ONNX's length_resized is the scaled length before it is rounded down.
    const double length = std::abs(a.scale * input - output) < 1e-6 * output ? output : a.scale * input;
    if (transformation == "asymmetric") return x / a.scale;
    if (transformation == "tf_half_pixel_for_nn") return (x + 0.5) / a.scale;
    if (transformation == "align_corners") return a.output == 1 ? 0 : x * (input - 1) / (length - 1);
    if (transformation == "tf_crop_and_resize") {
        const double span = (a.end - a.start) * (input - 1);
        return a.start * (input - 1) + (a.output == 1 ? span / 2 : x * span / (output - 1));
    }
    if (transformation == "pytorch_half_pixel" && a.output == 1) return 0;
    const double offset = transformation == "half_pixel_symmetric" ? input / 2 * (1 - output / length) : 0;
    return offset + (x + 0.5) / a.scale - 0.5;
}

/// Returns the position in the input of each output along an axis. Positions far outside are clamped so that they fit
/// an index.
std::vector<double> source_positions(ir::Builder& builder, const ResampledAxis& a, const Sampling& sampling) {
    afford_table(builder, a, static_cast<double>(a.output));
    std::vector<double> positions(a.output);
    for (int64_t x = 0; x < a.output; ++x) {
        const double position = source_position(a, sampling.transformation, static_cast<double>(x));
        // A position that would be an exact multiple of one half is snapped to it, so that it rounds correctly.
        const double half = std::round(position * 2) / 2;
        const double snapped = std::abs(position - half) < 1e-13 * static_cast<double>(a.input) ? half : position;
        positions[x] = std::clamp<double>(snapped, -kMaxElements, kMaxElements);
    }
    return positions;
}

/// The source position (x * step + offset) / denominator.
struct Ratio {
    Size step;
    Size offset;
    Size denominator;
};

/// Returns the scale as the factors up and down, if positions need no table.
std::optional<std::pair<Size, Size>> exact_scale(const ResampledAxis& a) {
    if (a.input.is_fixed() && a.output.is_fixed() &&
        a.scale != static_cast<double>(a.output) / static_cast<double>(a.input))
        return std::nullopt;
    if (a.stretched || (a.input.is_fixed() && a.output.is_fixed())) {
        if (const std::optional<Size> up = exact_quotient(a.output, a.input)) return std::pair(*up, 1);
        if (const std::optional<Size> down = exact_quotient(a.input, a.output)) return std::pair(1, *down);
        if (a.input.is_fixed() && a.output.is_fixed()) return std::nullopt;
        return std::pair(a.output, a.input);
    }
    const double step = a.scale * ResampledAxis::kScaleDenominator;
    if (step != std::floor(step) || step > kMaxElements) return std::nullopt;
    const int64_t shared = std::gcd(static_cast<int64_t>(step), ResampledAxis::kScaleDenominator);
    return std::pair(static_cast<int64_t>(step) / shared, ResampledAxis::kScaleDenominator / shared);
}

/// Returns the source position in integer arithmetic, if the scale allows and nothing overflows.
std::optional<Ratio> exact_position(const ResampledAxis& a, std::string_view transformation) {
    const std::optional<std::pair<Size, Size>> scale = exact_scale(a);
    if (!scale || transformation == "tf_crop_and_resize") return std::nullopt;
    const auto [up, down] = *scale;
    const bool needs_whole_length = transformation == "align_corners" || transformation == "half_pixel_symmetric";
    if (needs_whole_length && a.output * down != a.input * up) return std::nullopt;
    Ratio r{2 * down, down - up, 2 * up};
    if (transformation == "asymmetric") r.offset = 0;
    if (transformation == "tf_half_pixel_for_nn") r.offset = down;
    if (transformation == "align_corners") r = {a.input - 1, 0, greater(a.output - 1, 1)};
    if (transformation == "pytorch_half_pixel" && a.output == 1) r.offset = 0;
    const Size shared = Sizes{r.step, r.offset, r.denominator}.is_fixed()
                            ? common_divisor(common_divisor(r.step, r.offset), r.denominator)
                            : Size(1);
    r = {r.step / shared, r.offset / shared, r.denominator / shared};
    if ((r.step * a.output + greater(r.offset, -r.offset) + r.denominator).capacity() > INT32_MAX / 2)
        return std::nullopt;
    return r;
}

/// Where an output reads along one axis: at `first`, plus `fraction` of the way to the next element if there is one.
struct Source {
    Index first;
    std::optional<Expr> fraction;
};

using Sampler = std::function<Source(const Index& x)>;

/// Returns how to round to the nearest pixel. Upsample, and Resize in opset 10, have no nearest_mode; they round down
/// to enlarge and up to shrink.
std::string_view rounding(const ResampledAxis& a, const Sampling& sampling) {
    return !sampling.nearest_mode.empty() ? sampling.nearest_mode : a.scale < 1 ? "ceil" : "floor";
}

Sampler exact_sampler(const Ratio& r, const ResampledAxis& a, const Sampling& sampling, ElementType real) {
    const Size d = r.denominator;
    const std::string_view mode = rounding(a, sampling);
    const Size bias = mode == "floor"               ? Size(0)
                      : mode == "ceil"              ? d - 1
                      : mode == "round_prefer_ceil" ? d / 2
                                                    : floor_div(d - 1, 2);
    const bool nearest = sampling.mode == "nearest";
    return [=](const Index& x) -> Source {
        const Index numerator = x * r.step + r.offset;
        if (nearest || d.is(1)) return {(numerator + bias) / d};
        return {numerator / d, cast((numerator % d).expr(), real) * (1 / ir::length(d, real))};
    };
}

double nearest_position(std::string_view mode, double position) {
    if (mode == "floor") return std::floor(position);
    if (mode == "ceil") return std::ceil(position);
    return mode == "round_prefer_ceil" ? std::floor(position + 0.5) : std::ceil(position - 0.5);
}

Value table(ir::Builder& builder, ElementType type, const std::vector<double>& values) {
    return builder.constant(Array::from_doubles(type, {std::ssize(values)}, values));
}

Sampler table_sampler(ir::Builder& builder, const ResampledAxis& a, const Sampling& sampling, ElementType real) {
    const bool nearest = sampling.mode == "nearest";
    std::vector<double> firsts;
    std::vector<double> fractions;
    for (const double position : source_positions(builder, a, sampling)) {
        firsts.push_back(nearest_position(nearest ? rounding(a, sampling) : "floor", position));
        fractions.push_back(position - firsts.back());
    }
    const Value first = table(builder, Int32, firsts);
    const std::optional<Value> fraction = nearest ? std::nullopt : std::optional(table(builder, real, fractions));
    return [=](const Index& x) -> Source {
        return {ir::to_index(load(first, {x}), -1, a.input - 1),
                fraction ? std::optional(load(*fraction, {x})) : std::nullopt};
    };
}

/// Does nearest or linear sampling along a few axes at once, as one map.
Value sample(ir::Builder& builder, const Value& x, const std::vector<ResampledAxis>& axes, const Sampling& sampling) {
    const ElementType real = real_type(x.type);
    Sizes shape = x.shape;
    std::vector<Sampler> samplers;
    for (const ResampledAxis& a : axes) {
        shape[a.axis] = a.output;
        const std::optional<Ratio> ratio = exact_position(a, sampling.transformation);
        samplers.push_back(ratio ? exact_sampler(*ratio, a, sampling, real)
                                 : table_sampler(builder, a, sampling, real));
    }
    const std::function<Expr(const Coords&, size_t)> blend = [&](const Coords& at, size_t i) {
        if (i == axes.size()) return sampling.mode == "nearest" ? load(x, at) : to_real(load(x, at));
        const Source source = samplers[i](at[axes[i].axis]);
        const auto tap = [&](int64_t offset) {
            Coords from = at;
            from[axes[i].axis] = clamp(source.first + offset, 0, axes[i].input - 1);
            return blend(from, i + 1);
        };
        return source.fraction ? tap(0) * (1 - *source.fraction) + tap(1) * *source.fraction : tap(0);
    };
    return builder.map(shape, [&](const Coords& at) { return blend(at, 0); });
}

/// Returns the weight of a tap at `distance`, from the triangle filter or Keys' cubic filter.
double filter_weight(const Sampling& sampling, double distance) {
    const double x = std::abs(distance);
    if (sampling.mode != "cubic") return std::max(1 - x, 0.0);
    const double a = sampling.cubic_coefficient;
    if (x <= 1) return ((a + 2) * x - (a + 3)) * x * x + 1;
    return x < 2 ? a * (((x - 5) * x + 8) * x - 4) : 0;
}

/// Applies a filter of any width along one axis, as a weighted sum.
Value filter(ir::Builder& builder, const Value& x, const ResampledAxis& a, const Sampling& sampling) {
    const double squeeze = sampling.antialias ? std::min(a.scale, 1.0) : 1;
    const double reach = std::ceil((sampling.mode == "cubic" ? 2 : 1) / squeeze);
    afford_table(builder, a, 2 * reach * static_cast<double>(a.output));
    const auto taps = static_cast<int64_t>(2 * reach);
    std::vector<double> firsts;
    std::vector<double> weights;
    for (const double position : source_positions(builder, a, sampling)) {
        firsts.push_back(std::floor(position) + 1 - reach);
        double total = 0;
        for (int64_t k = 0; k < taps; ++k) {
            const double tap = firsts.back() + static_cast<double>(k);
            const bool excluded = sampling.exclude_outside && (tap < 0 || tap >= static_cast<double>(a.input));
            weights.push_back(excluded ? 0 : filter_weight(sampling, (tap - position) * squeeze));
            total += weights.back();
        }
        if (total != 0) std::for_each(weights.end() - taps, weights.end(), [&](double& w) { w /= total; });
    }
    const Value first = table(builder, Int32, firsts);
    const Value weight = builder.constant(Array::from_doubles(real_type(x.type), {a.output, taps}, weights));
    Sizes shape = x.shape;
    shape[a.axis] = a.output;
    return builder.reduce(Op::Add, shape, {taps}, [&](const Coords& at, const Coords& over) {
        Coords from = at;
        from[a.axis] = clamp(ir::to_index(load(first, {at[a.axis]}), -taps, a.input) + over[0], 0, a.input - 1);
        return to_real(load(x, from)) * load(weight, {at[a.axis], over[0]});
    });
}

/// Replaces the outputs that sample outside the input with the extrapolation value. Source positions are monotonic, so
/// the outputs that sample inside form one range along each axis.
Value extrapolate(ir::Builder& builder, const Value& y, const std::vector<ResampledAxis>& axes,
                  const Sampling& sampling) {
    return builder.map(y.shape, [&](const Coords& at) {
        Expr within = ir::literal(Bool, 1.0);
        for (const ResampledAxis& a : axes) {
            const std::vector<double> positions = source_positions(builder, a, sampling);
            const auto is_inside = [&](double p) { return p >= 0 && p <= static_cast<double>(a.input - 1); };
            const int64_t begin = std::ranges::find_if(positions, is_inside) - positions.begin();
            within = within & inside(at[a.axis], begin, begin + std::ranges::count_if(positions, is_inside));
        }
        return select(within, load(y, at), ir::literal(y.type, sampling.extrapolation_value));
    });
}

Value stored_as(ir::Builder& builder, const Value& y, ElementType type) {
    if (y.type == type || is_float(type)) return converted(builder, y, type);
    return each(builder, y, [&](const Expr& x) {
        const auto limit = [&](Op op) { return cast(identity(op, type), x.type()); };
        return cast(not_above(not_below(unary(Op::Round, x), limit(Op::Max)), limit(Op::Min)), type);
    });
}

}  // namespace

Value resample(ir::Builder& builder, const Value& x, std::vector<ResampledAxis> axes, const Sampling& sampling) {
    std::erase_if(axes, [](const ResampledAxis& a) {
        return a.input.is(a.output) && a.scale == 1 && a.start == 0 && a.end == 1;
    });
    if (axes.empty()) return x;
    // Shrinking axes go first, so that no intermediate is larger than both the input and the result.
    std::ranges::stable_sort(axes, {}, [](const ResampledAxis& a) { return a.scale >= 1; });
    Value y = x;
    size_t next = 0;
    const auto is_wide = [&](const ResampledAxis& a) {
        return sampling.mode == "cubic" || (sampling.mode == "linear" && sampling.antialias &&
                                            (a.stretched ? bool{a.output < a.input} : a.scale < 1));
    };
    for (; next < axes.size() && is_wide(axes[next]); ++next) y = filter(builder, y, axes[next], sampling);
    for (; next < axes.size(); next += 2) y = sample(builder, y, part(axes, next, next + 2), sampling);
    if (sampling.transformation == "tf_crop_and_resize") y = extrapolate(builder, y, axes, sampling);
    return stored_as(builder, y, x.type);
}

}  // namespace tp::ops
