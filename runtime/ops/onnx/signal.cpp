// Window functions, mel filters and Fourier transforms. A signal's last axis has the extent 2 if it is complex, and 1
// if it is real.
#include <algorithm>
#include <cmath>
#include <numbers>

#include "runtime/ops/helpers/axes.hpp"
#include "runtime/ops/helpers/math.hpp"
#include "runtime/ops/table.hpp"

namespace tp::ops {
namespace {

using enum ElementType;

/// The longest window or transform. Their factors are tables that are computed on the host.
constexpr int64_t kMaxLength = int64_t{1} << 22;

/// A transform up to this length is one matrix product. A longer one is split by the factors of its length, if it has
/// any.
constexpr int64_t kDirectLength = 64;
constexpr int64_t kMaxPrimeFactor = 1024;

/// The cost of computing one table entry, in ir::LoweringBudget's steps.
constexpr double kStepsPerEntry = 16;

/// Returns cos(2 pi k / n), which is exact at multiples of a right angle.
double cosine(int64_t k, int64_t n) {
    k = (k % n + n) % n;
    if (4 * k == n || 4 * k == 3 * n) return 0;
    return std::cos(2 * std::numbers::pi * static_cast<double>(k) / static_cast<double>(n));
}

double sine(int64_t k, int64_t n) {
    return cosine(4 * k - n, 4 * n);
}

int64_t host_length(const Call& c, size_t i, const char* what, int64_t least = 1, int64_t most = kMaxLength) {
    require_length(what, c.input(i).count(), 1);
    return in_range(what, c.host_integers(i)[0], least, most);
}

Value cosine_window(const Call& c, double constant, double first, double second) {
    const int64_t size = host_length(c, 0, "the size", 0);
    c.builder.budget().spend_steps(kStepsPerEntry * static_cast<double>(size));
    std::vector<double> values(size);
    const int64_t period = std::max<int64_t>(std::ssize(values) - (c.flag("periodic", true) ? 0 : 1), 1);
    for (int64_t i = 0; i < std::ssize(values); ++i) {
        values[i] = constant - first * cosine(i, period) + second * cosine(2 * i, period);
    }
    return c.builder.constant(Array::from_doubles(c.type("output_datatype", Float32), {std::ssize(values)}, values));
}

Value hann(Call& c) {
    return cosine_window(c, 0.5, 0.5, 0);
}

Value hamming(Call& c) {
    return cosine_window(c, 25.0 / 46, 21.0 / 46, 0);
}

Value blackman(Call& c) {
    return cosine_window(c, 0.42, 0.5, 0.08);
}

/// Makes triangular filters. Their edges are evenly spaced in log(1 + hertz / 700), and rounded down to whole bins.
Value mel_weight_matrix(Call& c) {
    const int64_t bands = host_length(c, 0, "the number of mel bins", 0);
    const int64_t length = host_length(c, 1, "the length of the transform");
    const auto given = [&](size_t i) { return cast(c.scalar(i), Float64); };
    const Value edges = c.builder.map({bands + 2}, [&](const Coords& at) {
        const Expr low = 700 + given(3);
        const Expr share = cast(at[0].expr(), Float64) / static_cast<double>(bands + 2);
        const Expr hertz = given(3) + low * expm1(share * log((700 + given(4)) / low));
        return cast(unary(Op::Floor, hertz * static_cast<double>(length + 1) / given(2)), Float32);
    });
    const ElementType type = c.type("output_datatype", Float32);
    return c.builder.map({length / 2 + 1, bands}, [&](const Coords& at) {
        const auto edge = [&](const Index& i) { return cast(load(edges, {i}), real_type(type)); };
        const Expr bin = cast(at[0].expr(), real_type(type));
        const Expr peak = edge(at[1] + 1);
        const Expr foot = edge(choose(less(bin, peak), at[1], at[1] + 2));
        const Expr slope =
            select(less(abs(bin - peak), abs(foot - peak)), (bin - foot) / (peak - foot), number(bin, 0));
        return cast(select(equal(bin, peak), number(bin, 1), slope), type);
    });
}

/// Returns a constant of the shape [rows, parts, columns, 2] that multiplies a number by exp(2 pi i * row * column /
/// period). `parts` is 1 for real numbers and 2 for complex ones.
Value rotations(ir::Builder& builder, ElementType type, const Shape& shape, int64_t period) {
    builder.budget().spend_steps(kStepsPerEntry * static_cast<double>(element_count(shape)));
    const int64_t sign = period < 0 ? -1 : 1;
    std::vector<double> values;
    for (int64_t row = 0; row < shape[0] * shape[1]; ++row) {
        for (int64_t column = 0; column < shape[2]; ++column) {
            const int64_t angle = row / shape[1] * column * sign;
            const double x = cosine(angle, period * sign);
            const double y = sine(angle, period * sign);
            const bool imaginary = row % shape[1] == 1;
            values.insert(values.end(), {imaginary ? -y : x, imaginary ? x : y});
        }
    }
    return builder.constant(Array::from_doubles(type, joined(shape, {2}), values));
}

/// Returns the largest factor of `length` up to kDirectLength, or failing that its smallest prime factor.
int64_t radix_of(int64_t length) {
    for (int64_t radix = std::min(length, kDirectLength); radix > 1; --radix) {
        if (length % radix == 0) return radix;
    }
    for (int64_t radix = std::min(length, kDirectLength); radix <= kMaxPrimeFactor; ++radix) {
        if (length % radix == 0) return radix;
    }
    fail(Fault::Unsupported, "its length has the factor {}, with no prime factor up to the limit of {}; pad the signal",
         length, kMaxPrimeFactor);
}

/// Returns the unscaled Fourier transform of each row of [rows, length, parts], by the Cooley-Tukey algorithm. `sign`
/// is the sign of the exponent.
Value transform(ir::Builder& builder, const Value& x, int64_t sign) {
    const int64_t rows = x.shape[0];
    const int64_t length = x.shape[1];
    const int64_t parts = x.shape[2];
    const int64_t radix = radix_of(length);
    const int64_t rest = length / radix;
    const Value columns = moved_axis(builder, reshape(builder, x, {rows, radix, rest, parts}), 2, 1);
    const Value matrix = rotations(builder, x.type, {radix, parts, radix}, sign * radix);
    const Value first = builder.matmul(reshape(builder, columns, {rows * rest, radix * parts}),
                                       reshape(builder, matrix, {radix * parts, radix * 2}));
    if (rest == 1) return reshape(builder, first, {rows, length, 2});
    const Value twiddles = rotations(builder, x.type, {radix, 1, rest}, sign * length);
    const Value rotated = builder.map({rows, radix, rest, 2}, [&](const Coords& at) {
        const auto of = [&](const Index& which) { return load(first, {at[0] * rest + at[2], at[1] * 2 + which}); };
        const auto twiddle = [&](int which) { return load(twiddles, {at[1], Index(0), at[2], Index(which)}); };
        const Expr crossed = of(1 - at[3]) * twiddle(1);
        return of(at[3]) * twiddle(0) + select(at_least(at[3], 1), crossed, -crossed);
    });
    const Value second = transform(builder, reshape(builder, rotated, {rows * radix, rest, 2}), sign);
    return reshape(builder, moved_axis(builder, reshape(builder, second, rotated.shape), 1, 2), {rows, length, 2});
}

/// Applies transform() along the second-last axis of a tensor of any rank.
Value transform_rows(ir::Builder& builder, const Value& x, int64_t sign) {
    const Shape outer = part(x.shape, 0, x.rank() - 2);
    const Value rows = reshape(builder, x, joined({element_count(outer)}, part(x.shape, outer.size())));
    return reshape(builder, transform(builder, rows, sign), joined(outer, {rows.shape[1], 2}));
}

Value signal(const Value& x, int least_rank, int most_rank) {
    require_rank(x, least_rank, most_rank);
    in_range("the signal's last extent", x.shape.back(), 1, 2);
    return x;
}

Value dft(Call& c) {
    const Value x = signal(c.floats(0), 2, kMaxRank);
    const int time = x.rank() - 2;
    const int64_t given = !c.is_input_since(2, 20) ? c.integer("axis", 1)
                          : c.has_input(2)         ? host_length(c, 2, "the axis", -x.rank(), x.rank())
                                                   : -2;
    const int axis = normalise_axis(given, x.rank());
    in_range("the axis", axis, 0, time);
    const bool inverse = c.flag("inverse");
    const bool to_real_signal = inverse && c.flag("onesided");
    const int64_t present = x.shape[axis];
    const int64_t length = c.has_input(1)
                               ? Size(host_length(c, 1, "the length"))
                               : in_range("the length", to_real_signal ? 2 * present - 2 : present, 1, kMaxLength);
    const Value moved = moved_axis(c.builder, x, axis, time);
    const Value whole = c.builder.map(spliced(moved.shape, time, {length}), [&](Coords at) {
        // The upper half of a real signal's spectrum is the conjugate of the lower.
        const Expr mirrored = at_least(at[time], to_real_signal ? length / 2 + 1 : length);
        at[time] = choose(mirrored, length - at[time], at[time]);
        const Expr element = to_real(load(moved, at));
        return select(at_least(at[time], present), number(element, 0),
                      select(mirrored & at_least(at.back(), 1), -element, element));
    });
    Value y = transform_rows(c.builder, whole, inverse ? 1 : -1);
    if (c.flag("onesided")) {
        y = inverse ? section(c.builder, y, time + 1, 0, 1) : section(c.builder, y, time, 0, length / 2 + 1);
    }
    return each(c.builder, moved_axis(c.builder, y, time, axis),
                [&](const Expr& e) { return cast(inverse ? e / static_cast<double>(length) : e, x.type); });
}

Value stft(Call& c) {
    // PyTorch leaves out a real signal's last axis, and ONNX Runtime accepts that.
    const Value& given = c.floats(0);
    const Value x = signal(given.rank() == 2 ? reshape(c.builder, given, joined(given.shape, {1})) : given, 3, 3);
    const int64_t step = host_length(c, 1, "the frame step", 1, kMaxElements);
    const int64_t length = c.has_input(3)   ? Size(host_length(c, 3, "the frame length"))
                           : c.has_input(2) ? c.input(2).count()
                                            : x.shape[1];
    in_range("the frame length", length, 1, lesser(x.shape[1], kMaxLength));
    if (c.has_input(2)) require_shape("the window", c.floats(2), {length});
    const Shape shape{x.shape[0], (x.shape[1] - length) / step + 1, length, x.shape[2]};
    const Value frames = c.builder.map(shape, [&](const Coords& at) {
        const Expr sample = to_real(load(x, {at[0], at[1] * step + at[2], at[3]}));
        return c.has_input(2) ? sample * to_real(load(c.input(2), {at[2]})) : sample;
    });
    const int64_t bins = c.flag("onesided", true) ? length / 2 + 1 : length;
    return converted(c.builder, section(c.builder, transform_rows(c.builder, frames, -1), 2, 0, bins), x.type);
}

using namespace attr;

constexpr AttributeRule kType = element_type("output_datatype");
constexpr AttributeRule kPeriodic = flag("periodic");

constexpr Row kRows[] = {
    {"HannWindow", 17, 1, 1, hann, {kType, kPeriodic}},
    {"HammingWindow", 17, 1, 1, hamming, {kType, kPeriodic}},
    {"BlackmanWindow", 17, 1, 1, blackman, {kType, kPeriodic}},
    {"MelWeightMatrix", 17, 5, 1, mel_weight_matrix, {kType}},
    {"DFT", 17, {1, 3}, 1, dft, {integer("axis").before(20), flag("inverse"), flag("onesided")}},
    {"STFT", 17, {2, 4}, 1, stft, {flag("onesided")}},
};

}  // namespace

Family signal_family() {
    return {"Signals", kRows};
}

}  // namespace tp::ops
