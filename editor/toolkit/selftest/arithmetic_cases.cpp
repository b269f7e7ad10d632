#include "editor/toolkit/selftest/arithmetic_cases.hpp"

#include <fmt/format.h>

#include <cfloat>
#include <cmath>
#include <functional>
#include <limits>

namespace tp::toolkit {
namespace {

using enum ElementType;
using Reals = std::vector<double>;

constexpr double kNan = std::numeric_limits<double>::quiet_NaN();
constexpr double kInfinity = std::numeric_limits<double>::infinity();
/// The tolerance of functions that need only be close.
constexpr double kClose = 2e-5;

Reals sequence(double first, double step, int count) {
    Reals values(count);
    for (int i = 0; i < count; ++i) values[i] = first + step * i;
    return values;
}

TensorIndex cast(ModelBuilder& m, TensorIndex x, ElementType type) {
    return m.op("Cast", {x}, {{"to", static_cast<int64_t>(type)}});
}

struct Cases {
    using Build = std::function<TensorIndex(ModelBuilder& m, TensorIndex x)>;

    void add(const std::string& name, const Reals& values, const Build& build, double tolerance = 0,
             ElementType type = Float32) {
        const Shape shape{std::ssize(values)};
        all.push_back(
            {name, x_to_y(shape, std::cref(build), type), Array::from_doubles(type, shape, values), tolerance});
    }

    /// Adds one operator, whose further operands are scalars of the input's type.
    void add_operator(const std::string& topic, const char* op, const Reals& values, const Reals& operands = {},
                      double tolerance = 0, ElementType type = Float32) {
        const auto build = [&](ModelBuilder& m, TensorIndex x) {
            ModelBuilder::Tensors inputs{x};
            for (const double operand : operands)
                inputs.push_back(m.constant(Array::from_doubles(type, {}, {operand})));
            return m.op(op, inputs);
        };
        add(fmt::format("{}: {}", topic, op), values, build, tolerance, type);
    }

    std::vector<ArithmeticCase> all;
};

void add_special_values(Cases& cases) {
    const Reals values{kNan, -kNan, kInfinity, -kInfinity, 0, -1, 2};
    cases.add_operator("NaN", "Relu", values);
    cases.add_operator("NaN", "Clip", values, {0, 1});
    for (const char* op : {"Max", "Min", "Mul", "GreaterOrEqual"}) cases.add_operator("NaN", op, values, {0});
    for (const char* op : {"Sub", "Equal"}) {
        cases.add(fmt::format("NaN: {} of a value and itself", op), values, [&](ModelBuilder& m, TensorIndex x) {
            return m.op(op, {x, x});
        });
    }
    const Reals wide{kNan, -kInfinity, -200, -11, -0.5, 0, 0.1, 1, 3, 80, 200, kInfinity};
    for (const char* op : {"Exp", "Log", "Sigmoid", "Tanh", "Erf", "Atan"})
        cases.add_operator("functions", op, wide, {}, kClose);
    for (const char* op : {"Sin", "Cos"}) cases.add_operator("functions", op, sequence(-300, 7.25, 99), {}, kClose);
    cases.add_operator("functions", "Pow", sequence(-8, 0.5, 33), {3});
}

void add_division(Cases& cases) {
    cases.add_operator("division by zero", "Div", {kNan, kInfinity, 0, -1, 2}, {0});
    cases.add_operator("division of multiples", "Div", sequence(49, 49, 1000), {49});
    cases.add_operator("division to the nearest", "Div", sequence(1, 1, 1000), {255});
    cases.add_operator("division of huge values", "Div", sequence(0x3p116, 0x3p116, 1000), {0x1p127});
    for (const char* op : {"Reciprocal", "Sqrt"}) cases.add_operator("division", op, sequence(1, 1, 1000));
    for (const char* op : {"Div", "Mod"})
        cases.add_operator("division of integers", op, sequence(-20, 1, 41), {-3}, 0, Int32);
    cases.add_operator("division of int64", "Div", sequence(-0x1p40, 0x1p36 + 1, 33), {7}, 0, Int64);
}

void add_rounding(Cases& cases) {
    const Reals halves = sequence(-8, 0.25, 65);
    cases.add_operator("rounding", "Round", halves);
    cases.add("rounding: a cast to int32", halves, [](ModelBuilder& m, TensorIndex x) { return cast(m, x, Int32); });
    cases.add("rounding: the order of a sum", halves, [](ModelBuilder& m, TensorIndex x) {
        const TensorIndex large = m.scalar(0x1p23 * 1.5);
        return m.op("Sub", {m.op("Add", {x, large}), large});
    });
    cases.add("rounding: a product before a sum", sequence(1, 0x1p-12, 16), [](ModelBuilder& m, TensorIndex x) {
        return m.op("Sub", {m.op("Mul", {x, x}), m.scalar(1)});
    });
}

void add_low_precision(Cases& cases) {
    Reals edges = sequence(1, 0x1p-12, 16);
    edges.insert(edges.end(), {0x1p-25, 0x1p-24, 0x3p-25, 0x3ffp-24, -0x1p-14, 2049, 65519, 65520, -kInfinity, kNan});
    cases.add("float16: narrowing", edges, [](ModelBuilder& m, TensorIndex x) { return cast(m, x, Float16); });
    const auto widen = [](ModelBuilder& m, TensorIndex x) { return cast(m, x, Float32); };
    cases.add("float16: widening", edges, widen, 0, Float16);
    cases.add_operator("float16", "Mul", edges, {1.5}, 0, Float16);

    for (const ElementType type : {Uint8, Int8}) {
        const auto build = [type](const char* op, double scale) {
            return [=](ModelBuilder& m, TensorIndex x) {
                return m.op(op, {x, m.scalar(scale), m.constant(Array::from_integers(type, {}, {5}))});
            };
        };
        const std::string topic = fmt::format("quantisation: {} ", to_string(type));
        cases.add(topic + "ties and saturation", sequence(-450, 1.5, 900), build("QuantizeLinear", 3));
        cases.add(topic + "near ties", sequence(-13, 0.05, 800), build("QuantizeLinear", 0.1));
        cases.add(topic + "to float32", sequence(type == Int8 ? -128 : 0, 1, 256), build("DequantizeLinear", 0.1), 0,
                  type);
    }
}

}  // namespace

std::optional<std::string> ArithmeticCase::compare(const Array& actual, const Array& expected) const {
    if (actual.type != expected.type || actual.shape != expected.shape) return "the result has the wrong type or shape";
    for (int64_t i = 0; i < expected.count(); ++i) {
        const double got = actual.real(i);
        const double right = expected.real(i);
        if (got == right || (std::isnan(got) && std::isnan(right))) continue;
        // OpenGL lets a driver flush float32's subnormals to zero.
        if (std::isfinite(right) && std::abs(got - right) <= FLT_MIN + tolerance * std::abs(right)) continue;
        return fmt::format("for the input {:.9g}, element {} is {:.9g}, expected {:.9g}", input.real(i), i, got, right);
    }
    return std::nullopt;
}

std::vector<ArithmeticCase> arithmetic_cases() {
    Cases cases;
    add_special_values(cases);
    add_division(cases);
    add_rounding(cases);
    add_low_precision(cases);
    return std::move(cases.all);
}

}  // namespace tp::toolkit
