// Activation functions.
#include <cmath>
#include <numbers>

#include "runtime/ops/helpers/math.hpp"
#include "runtime/ops/table.hpp"

namespace tp::ops {
namespace {

template <Expr (*function)(const Call&, const Expr&)>
Value on_floats(Call& c) {
    return each(c.builder, c.floats(0), [&](const Expr& x) { return function(c, x); });
}

template <Expr (*function)(const Call&, const Expr&)>
Value on_numbers(Call& c) {
    return each(c.builder, c.numbers(0), [&](const Expr& x) { return function(c, x); });
}

Expr relu(const Call&, const Expr& x) {
    return not_below(x, number(x, 0));
}

Expr leaky_relu(const Call& c, const Expr& x) {
    return select(less(x, 0), x * c.real("alpha", 0.01F), x);
}

Expr thresholded_relu(const Call& c, const Expr& x) {
    return select(less(c.real("alpha", 1), x), x, number(x, 0));
}

Expr clip(const Call& c, const Expr& x) {
    if (!c.is_input_since(1, 11) && !c.is_input_since(2, 11)) {
        constexpr double kLargest = std::numeric_limits<float>::max();
        return not_above(not_below(x, number(x, c.real("min", -kLargest))), number(x, c.real("max", kLargest)));
    }
    const Expr raised = c.has_input(1) ? not_below(x, c.scalar(1)) : x;
    return c.has_input(2) ? not_above(raised, c.scalar(2)) : raised;
}

Expr elu(const Call& c, const Expr& x) {
    return select(less(x, 0), expm1(x) * c.real("alpha", 1), x);
}

Expr selu(const Call& c, const Expr& x) {
    return select(less(x, 0), expm1(x) * c.real("alpha", 1.67326319217681884765625), x) *
           c.real("gamma", 1.05070102214813232421875);
}

Expr celu(const Call& c, const Expr& x) {
    const double alpha = c.real("alpha", 1);
    return select(less(x, 0), expm1(x / alpha) * alpha, x);
}

Expr sigmoid(const Call&, const Expr& x) {
    return logistic(x);
}

Expr hard_sigmoid(const Call& c, const Expr& x) {
    return ramp(x, c.real("alpha", 0.2F), c.real("beta", 0.5));
}

Expr swish(const Call& c, const Expr& x) {
    return x * logistic(x * c.real("alpha", 1));
}

Expr hard_swish(const Call&, const Expr& x) {
    return x * ramp(x, 1.0 / 6, 0.5);
}

Expr softplus(const Call&, const Expr& x) {
    return soft_maximum(x);
}

Expr softsign(const Call&, const Expr& x) {
    return x / (1 + abs(x));
}

Expr mish(const Call& c, const Expr& x) {
    return x * unary(Op::Tanh, softplus(c, x));
}

Expr gelu(const Call& c, const Expr& x) {
    if (c.text("approximate") == "tanh") {
        // (1 + tanh(u)) / 2 is logistic(2u), which does not cancel for negative u.
        return x * logistic(x * (1 + square(x) * 0.044715) * std::sqrt(8 / std::numbers::pi));
    }
    return x * 0.5 * (1 + unary(Op::Erf, x * (1 / std::numbers::sqrt2)));
}

Expr shrink(const Call& c, const Expr& x) {
    const Expr real = to_real(x);
    const double bias = c.real("bias");
    const double limit = c.real("lambd", 0.5);
    return cast(select(less(real, -limit), real + bias, select(less(limit, real), real - bias, number(real, 0))),
                x.type());
}

Value prelu(Call& c) {
    const Value& x = c.numbers(0);
    Value slope = c.input(1);
    // Before opset 7, a vector of slopes runs along the channels.
    if (c.opset < 7 && slope.rank() == 1 && x.rank() > 2) {
        slope = reshape(c.builder, slope, joined(slope.shape, Sizes(x.rank() - 2, 1)));
    }
    require_broadcasts_to("the slope", slope, x.shape);
    return c.builder.elementwise({x, slope},
                                 [](const std::vector<Expr>& v) { return select(less(v[0], 0), v[0] * v[1], v[0]); });
}

Value swi_glu(Call& c) {
    require_same_type(c.floats(0), c.input(1));
    require_shape("the second input", c.input(1), c.input(0).shape);
    return c.builder.elementwise(c.inputs(), [&](const std::vector<Expr>& v) {
        return cast(swish(c, to_real(v[0])) * to_real(v[1]), v[0].type());
    });
}

Value dropout(Call& c) {
    const Value& x = c.floats(0);
    const auto is_zero = [&](size_t i) { return c.host(i, 1).reals() == std::vector<double>{0}; };
    if (c.has_input(2) && !is_zero(2) && !(c.has_input(1) && is_zero(1))) {
        fail(Fault::Unsupported, "training mode drops values at random and is not supported; export for inference");
    }
    if (c.has_output(1)) {
        c.set_output(1, filled(c.builder, x.shape, ir::literal(c.opset < 10 ? x.type : ElementType::Bool, 1.0)));
    }
    return x;
}

constexpr AttributeRule kAlpha = attr::real("alpha");

constexpr Row kRows[] = {
    {"Relu", 1, 1, 1, on_numbers<relu>},
    {"LeakyRelu", 1, 1, 1, on_floats<leaky_relu>, {kAlpha}},
    {"ThresholdedRelu", 1, 1, 1, on_floats<thresholded_relu>, {kAlpha}},
    {"PRelu", 1, 2, 1, prelu},
    {"Clip", 6, {1, 3}, 1, on_numbers<clip>, {attr::real("min").before(11), attr::real("max").before(11)}},
    {"Elu", 1, 1, 1, on_floats<elu>, {kAlpha}},
    {"Selu", 6, 1, 1, on_floats<selu>, {kAlpha, attr::real("gamma")}},
    {"Celu", 12, 1, 1, on_floats<celu>, {kAlpha}},
    {"Sigmoid", 1, 1, 1, on_floats<sigmoid>},
    {"HardSigmoid", 1, 1, 1, on_floats<hard_sigmoid>, {kAlpha, attr::real("beta")}},
    {"Swish", 24, 1, 1, on_floats<swish>, {kAlpha}},
    {"SwiGLU", 28, 2, 1, swi_glu, {kAlpha}},
    {"HardSwish", 14, 1, 1, on_floats<hard_swish>},
    {"Softplus", 1, 1, 1, on_floats<softplus>},
    {"Softsign", 1, 1, 1, on_floats<softsign>},
    {"Mish", 18, 1, 1, on_floats<mish>},
    {"Gelu", 20, 1, 1, on_floats<gelu>, {attr::text("approximate", "none|tanh")}},
    {"Shrink", 9, 1, 1, on_numbers<shrink>, {attr::real("bias"), attr::real("lambd")}},
    {"Dropout", 6, 1, {1, 2}, dropout, {attr::real("ratio"), attr::integer("is_test", "1").before(7).required()}},
    {"Dropout", 12, {1, 3}, {1, 2}, dropout, {attr::integer("seed")}},
};

}  // namespace

Family activation_family() {
    return {"Activation", kRows};
}

}  // namespace tp::ops
