// Normalisation operators. Statistics are kept in at least float32, and a variance is computed from the deviations from
// the mean.
#include <algorithm>

#include "runtime/ops/helpers/math.hpp"
#include "runtime/ops/helpers/reduced_axes.hpp"
#include "runtime/ops/table.hpp"

namespace tp::ops {
namespace {

struct Moments {
    Value mean;
    Value variance;
};

Moments moments(const ReducedAxes& over, const ReducedAxes::Element& element) {
    const Value mean = over.mean(element);
    return {mean, over.variance(element, mean)};
}

Moments moments(const ReducedAxes& over, const Value& x) {
    return moments(over, [&](const Coords& at) { return load(x, at); });
}

Expr deviation(const Call& c, const Expr& variance) {
    return sqrt(variance + c.real("epsilon", 1e-5F));
}

Value inverse_deviation(const Call& c, const Value& variance) {
    return each(c.builder, variance, [&](const Expr& v) { return 1 / deviation(c, v); });
}

/// Loads an element of the float input `i`, which must have `shape`, and casts it to the first input's real_type().
Expr coefficient(const Call& c, size_t i, const char* what, const Sizes& shape, const Coords& at) {
    require_shape(what, c.floats(i), shape);
    return cast(load(c.input(i), at), real_type(c.input(0).type));
}

/// Returns the batch's own statistics, and sets the outputs that blend them into the running statistics.
Moments training_moments(Call& c, const Value& x, const Sizes& shape) {
    require_rank(x, 2);
    Moments batch = moments(ReducedAxes(c.builder, x.shape, joined({0}, axes_from(2, x.rank())), false), x);
    const double momentum = c.real("momentum", 0.9F);
    for (const size_t i : {1, 2}) {
        c.set_output(i, c.builder.map(shape, [&](const Coords& at) {
            const Expr running = coefficient(c, i + 2, "a running statistic", shape, at);
            return cast(running * momentum + load(i == 1 ? batch.mean : batch.variance, at) * (1 - momentum),
                        c.input(i + 2).type);
        }));
    }
    return batch;
}

Value batch_normalization(Call& c) {
    const Value& x = c.floats(0);
    require_rank(x, 1);
    // The coefficients run along the channels, or with spatial=0 along every axis but the batch.
    const size_t end = c.flag("spatial", true) || c.input(1).rank() == 1 ? 2 : x.shape.size();
    const Sizes shape = x.rank() == 1 ? Sizes{1} : part(x.shape, 1, end);
    const bool training = c.flag("training_mode");
    if (!training && (c.has_output(1) || c.has_output(2))) {
        fail(Fault::BadModel, "it has outputs for running statistics, but 'training_mode' is 0");
    }
    const Moments stats = training ? training_moments(c, x, shape) : Moments{c.floats(3), c.floats(4)};
    require_shape("the mean", stats.mean, shape);
    require_shape("the variance", stats.variance, shape);
    const ElementType real = real_type(x.type);
    const Value scale = c.builder.map(shape, [&](const Coords& at) {
        return coefficient(c, 1, "the scale", shape, at) / deviation(c, cast(load(stats.variance, at), real));
    });
    const Value shift = c.builder.map(shape, [&](const Coords& at) {
        return coefficient(c, 2, "the bias", shape, at) - cast(load(stats.mean, at), real) * load(scale, at);
    });
    return c.builder.map(x.shape, [&](const Coords& at) {
        const Coords channel = x.rank() == 1 ? Coords{Index(0)} : part(at, 1, end);
        return cast(to_real(load(x, at)) * load(scale, channel) + load(shift, channel), x.type);
    });
}

Value instance_normalization(Call& c) {
    const Value& x = c.floats(0);
    require_rank(x, 2);
    const Sizes channels{x.shape[1]};
    const Moments stats = moments(ReducedAxes(c.builder, x.shape, axes_from(2, x.rank())), x);
    const Value scale = c.builder.map(stats.mean.shape, [&](const Coords& at) {
        return coefficient(c, 1, "the scale", channels, {at[1]}) / deviation(c, load(stats.variance, at));
    });
    return c.builder.map(x.shape, [&](const Coords& at) {
        const Expr centred = to_real(load(x, at)) - load(stats.mean, at);
        return cast(centred * load(scale, at) + coefficient(c, 2, "the bias", channels, {at[1]}), x.type);
    });
}

Value group_normalization(Call& c) {
    const Value& x = c.floats(0);
    require_rank(x, 2);
    const int64_t groups = in_range("'num_groups'", c.integer("num_groups"), 1);
    if (x.shape[1] % groups != 0) fail(Fault::Shape, "{} channels do not divide into {} groups", x.shape[1], groups);
    const int64_t width = x.shape[1] / groups;
    const Sizes grouped = joined({x.shape[0], groups, width}, part(x.shape, 2));
    const Moments stats =
        moments(ReducedAxes(c.builder, grouped, axes_from(2, x.rank() + 1), false), [&](const Coords& at) {
            return load(x, joined({at[0], at[1] * width + at[2]}, part(at, 3)));
        });
    // Before opset 21, scale and bias have an entry for each group, not for each channel.
    const auto entry = [&](size_t i, const char* what, const Index& channel) {
        return c.opset < 21 ? coefficient(c, i, what, {groups}, {channel / width})
                            : coefficient(c, i, what, {x.shape[1]}, {channel});
    };
    const Value inverse = inverse_deviation(c, stats.variance);
    return c.builder.map(x.shape, [&](const Coords& at) {
        const Expr centred = to_real(load(x, at)) - load(stats.mean, {at[0], at[1] / width});
        const Expr scale = entry(1, "the scale", at[1]) * load(inverse, {at[0], at[1] / width});
        return cast(centred * scale + entry(2, "the bias", at[1]), x.type);
    });
}

ReducedAxes trailing_axes(const Call& c, const Value& x) {
    return {c.builder, x.shape, axes_from(c.axis(x.rank(), -1), x.rank())};
}

/// Like coefficient(), for an input that broadcasts to the first input's shape.
Expr broadcast_coefficient(const Call& c, size_t i, const char* what, const Coords& at) {
    require_broadcasts_to(what, c.floats(i), c.input(0).shape);
    return cast(load_broadcast(c.input(i), at), real_type(c.input(0).type));
}

Value layer_normalization(Call& c) {
    const Value& x = c.floats(0);
    const Moments stats = moments(trailing_axes(c, x), x);
    const Value inverse = inverse_deviation(c, stats.variance);
    const ElementType stash = c.type("stash_type", ElementType::Float32);
    if (c.has_output(1)) c.set_output(1, converted(c.builder, stats.mean, stash));
    if (c.has_output(2)) c.set_output(2, converted(c.builder, inverse, stash));
    return c.builder.map(x.shape, [&](const Coords& at) {
        const Expr normal = (to_real(load(x, at)) - load(stats.mean, at)) * load(inverse, at);
        const Expr scaled = normal * broadcast_coefficient(c, 1, "the scale", at);
        return cast(c.has_input(2) ? scaled + broadcast_coefficient(c, 2, "the bias", at) : scaled, x.type);
    });
}

Value rms_normalization(Call& c) {
    const Value& x = c.floats(0);
    const Value inverse =
        inverse_deviation(c, trailing_axes(c, x).mean([&](const Coords& at) { return square(to_real(load(x, at))); }));
    if (c.has_output(1)) c.set_output(1, converted(c.builder, inverse, c.type("stash_type", ElementType::Float32)));
    return c.builder.map(x.shape, [&](const Coords& at) {
        return cast(to_real(load(x, at)) * load(inverse, at) * broadcast_coefficient(c, 1, "the scale", at),
                    c.input(1).type);
    });
}

Value mean_variance_normalization(Call& c) {
    const Value& x = c.floats(0);
    const std::vector<int> axes = normalise_axes(c.integers("axes", {0, 2, 3}), x.rank());
    const Moments stats = moments(ReducedAxes(c.builder, x.shape, axes), x);
    return c.builder.map(x.shape, [&](const Coords& at) {
        return cast((to_real(load(x, at)) - load(stats.mean, at)) / (sqrt(load(stats.variance, at)) + 1e-9), x.type);
    });
}

Value lp_normalization(Call& c) {
    const Value& x = c.floats(0);
    const bool euclidean = c.integer("p", 2) == 2;
    const Value sum = ReducedAxes(c.builder, x.shape, {c.axis(x.rank(), -1)}).reduce(Op::Add, [&](const Coords& at) {
        return (euclidean ? square : abs)(to_real(load(x, at)));
    });
    return c.builder.map(x.shape, [&](const Coords& at) {
        const Expr norm = euclidean ? sqrt(load(sum, at)) : load(sum, at);
        return cast(select(equal(norm, 0), number(norm, 0), to_real(load(x, at)) / norm), x.type);
    });
}

Value local_response_normalization(Call& c) {
    const Value& x = c.floats(0);
    require_rank(x, 2);
    const int64_t size = in_range("'size'", c.integer("size"), 1);
    const int64_t channels = x.shape[1];
    const int64_t before = std::min((size - 1) / 2, channels);
    const int64_t after = std::min(size / 2, channels);
    const Value sum = c.builder.reduce(Op::Add, x.shape, {before + 1 + after}, [&](Coords at, const Coords& over) {
        at[1] = at[1] + over[0] - before;
        const Expr energy = square(to_real(load(x, at)));
        return select(inside(at[1], 0, channels), energy, number(energy, 0));
    });
    return c.builder.map(x.shape, [&](const Coords& at) {
        const Expr base = load(sum, at) * (c.real("alpha", 1e-4F) / static_cast<double>(size)) + c.real("bias", 1);
        return cast(to_real(load(x, at)) / binary(Op::Pow, base, number(base, c.real("beta", 0.75))), x.type);
    });
}

using namespace attr;

constexpr AttributeRule kAxis = integer("axis");
constexpr AttributeRule kEpsilon = real("epsilon");
// The choices are float32, float16, float64 and bfloat16. Whichever is chosen, statistics are at least as precise as
// float32 and as the input.
constexpr AttributeRule kStashType = integer("stash_type", "1|10|11|16");

constexpr Row kRows[] = {
    {"BatchNormalization",
     6,
     5,
     1,
     batch_normalization,
     {kEpsilon, real("momentum"), flag("spatial").before(9), integer("is_test", "1").before(7).required()}},
    {"BatchNormalization", 14, 5, {1, 3}, batch_normalization, {kEpsilon, real("momentum"), flag("training_mode")}},
    {"InstanceNormalization", 1, 3, 1, instance_normalization, {kEpsilon}},
    {"GroupNormalization",
     18,
     3,
     1,
     group_normalization,
     {kEpsilon, integer("num_groups").required(), kStashType.from(21)}},
    // ONNX Runtime writes these two into models of any opset.
    {"SimplifiedLayerNormalization", 1, 2, {1, 2}, rms_normalization, {kAxis, kEpsilon, kStashType}},
    {"LayerNormalization", 1, {2, 3}, {1, 3}, layer_normalization, {kAxis, kEpsilon, kStashType}},
    {"RMSNormalization", 23, 2, 1, rms_normalization, {kAxis, kEpsilon, kStashType}},
    {"MeanVarianceNormalization", 9, 1, 1, mean_variance_normalization, {integers("axes")}},
    {"LpNormalization", 1, 1, 1, lp_normalization, {kAxis, integer("p", "1|2")}},
    {"LRN",
     1,
     1,
     1,
     local_response_normalization,
     {integer("size").required(), real("alpha"), real("beta"), real("bias")}},
};

}  // namespace

Family normalisation_family() {
    return {"Normalisation", kRows};
}

}  // namespace tp::ops
