// Tests what GLSL leaves to the driver but a model may rely on: the order of operations, NaN, and exact results.
#include <bit>
#include <cmath>
#include <limits>

#include "editor/toolkit/selftest/kernel_cases.hpp"
#include "tests/gpu/against_cpu.hpp"
#include "tests/support/inexact_rig.hpp"

namespace tp::test {
namespace {

using enum ElementType;
using Reals = std::vector<double>;

constexpr double kNan = std::numeric_limits<double>::quiet_NaN();
constexpr double kInfinity = std::numeric_limits<double>::infinity();

/// Builds a model together with the exact values that each of its outputs must have.
class Expectations : public ModelBuilder {
public:
    TensorIndex given(const Reals& values, ElementType type = Float32, const Shape& shape = {}) {
        inputs_.push_back(Array::from_doubles(type, shape.empty() ? Shape{std::ssize(values)} : shape, values));
        return input("x" + std::to_string(inputs_.size()), inputs_.back().shape, type);
    }

    TensorIndex cast(TensorIndex x, ElementType type) { return op("Cast", {x}, {{"to", static_cast<int64_t>(type)}}); }

    void expect(const std::string& name, TensorIndex tensor, const Reals& values) {
        outputs_.push_back(tensor);
        expected_.emplace_back(name, values);
    }

    /// Checks the outputs with both kernel sets.
    void check(const Rig& rig) const {
        const Model model = finish(outputs_);
        for (const tp_kernel_set kernels : {TP_KERNELS_SOFTWARE, TP_KERNELS_HARDWARE}) {
            CAPTURE(kernels);
            tensorpass::Instance instance = instantiate(rig, model, {kernels});
            const std::vector<Array> results = run(instance, model, inputs_);
            for (size_t i = 0; i < results.size(); ++i) {
                INFO(expected_[i].first);
                check_same(results[i], expected_[i].second);
            }
        }
    }

    void check_in_each_direction(InexactRig& rig) const {
        for (const int direction : {0, 1, -1}) {
            CAPTURE(direction);
            rig.direction = direction;
            check(rig);
        }
    }

private:
    static void check_same(const Array& actual, const Reals& expected) {
        REQUIRE(element_count(actual.shape) == std::ssize(expected));
        const Reals values = actual.reals();
        for (size_t i = 0; i < values.size(); ++i) {
            if (values[i] == expected[i] || (std::isnan(values[i]) && std::isnan(expected[i]))) continue;
            FAIL_CHECK("element ", i, " is ", values[i], ", off by ", values[i] - expected[i]);
            return;
        }
    }

    std::vector<Array> inputs_;
    Tensors outputs_;
    std::vector<std::pair<std::string, Reals>> expected_;
};

Reals tabulated(int count, const std::function<double(int)>& function) {
    Reals values(count);
    for (int i = 0; i < count; ++i) values[i] = function(i);
    return values;
}

/// Applies a 1x1 convolution that changes nothing, so that the operators after it become its epilogue.
TensorIndex through_product(Expectations& m, TensorIndex x) {
    return m.op("Conv", {x, m.constant(floats({1, 1, 1, 1}, {1}))});
}

}  // namespace

TEST_CASE("a model's arithmetic keeps its order wherever it is fused") {
    Expectations m;
    const TensorIndex x = m.given({1, 0.25, 3, -2}, Float32, {1, 1, 1, 4});
    const TensorIndex large = m.scalar(0x1p23 * 1.5);
    const auto rounded = [&](TensorIndex t) { return m.op("Sub", {m.op("Add", {t, large}), large}); };
    m.expect("a map", rounded(x), {1, 0, 3, -2});
    m.expect("an epilogue", rounded(through_product(m, x)), {1, 0, 3, -2});
    m.expect("a prologue", through_product(m, rounded(x)), {1, 0, 3, -2});
    m.expect("a reduction's elements", m.op("ReduceSum", {rounded(x)}), {2});
    m.expect("a reduction's epilogue", rounded(m.op("ReduceSum", {x})), {2});
    m.expect("a function's argument", m.op("Abs", {rounded(x)}), {1, 0, 3, 2});
    m.expect("a condition", m.op("Equal", {rounded(x), x}), {1, 0, 1, 1});
    m.expect("1 - x + epsilon", m.op("Add", {m.op("Sub", {m.scalar(1), x}), m.scalar(0x1p-40)}),
             {0x1p-40, 0.75, -2, 3});
    m.expect("overflow on the way", m.op("Mul", {m.op("Mul", {x, m.scalar(0x1p127)}), m.scalar(0x1p-126)}),
             {2, 0.5, kInfinity, -kInfinity});

    const TensorIndex near_one = m.given({1 + 0x1p-12});
    m.expect("a product is rounded", m.op("Sub", {m.op("Mul", {near_one, near_one}), m.scalar(1)}), {0x1p-11});
    m.expect("a cast is rounded", m.cast(m.cast(m.given({1 + 0x1p-40}, Float64), Float32), Float64), {1});
    m.expect("adding 0 to -0", m.op("Reciprocal", {m.op("Add", {m.given({-0.0}), m.scalar(0)})}), {kInfinity});
    m.check(Rig());
}

TEST_CASE("nothing is simplified as if NaN and infinity did not exist") {
    Expectations m;
    const TensorIndex x = m.given({kNan, kInfinity, -1, 2});
    const TensorIndex zero = m.scalar(0);
    m.expect("x - x == 0", m.op("Equal", {m.op("Sub", {x, x}), zero}), {0, 0, 1, 1});
    m.expect("x * 0", m.op("Mul", {x, zero}), {kNan, kNan, 0, 0});
    m.expect("0 / x", m.op("Div", {zero, m.given({kNan, 0, 2})}), {kNan, kNan, 0});
    m.expect("x / 0", m.op("Div", {x, zero}), {kNan, kInfinity, -kInfinity, kInfinity});
    m.expect("x * infinity", m.op("Mul", {m.given({0, 1}), m.scalar(kInfinity)}), {kNan, kInfinity});
    m.expect("x < infinity", m.op("Less", {x, m.scalar(kInfinity)}), {0, 0, 1, 1});
    m.expect("|x| >= 0", m.op("GreaterOrEqual", {m.op("Abs", {x}), zero}), {0, 1, 1, 1});
    m.expect("x / x", m.op("Div", {x, x}), {kNan, kNan, 1, 1});
    m.expect("x == x", m.op("Equal", {x, x}), {0, 1, 1, 1});
    m.expect("not x < 0", m.op("Not", {m.op("Less", {x, zero})}), {1, 1, 0, 1});
    m.expect("a choice", m.op("Where", {m.op("Less", {x, zero}), zero, x}), {kNan, kInfinity, 0, 2});
    m.expect("a mask", m.op("Mul", {x, m.cast(m.op("Less", {x, zero}), Float32)}), {kNan, kNan, -1, 0});
    m.expect("a cast to bool", m.cast(x, Bool), {1, 1, 1, 1});
    m.check(Rig());
}

TEST_CASE("NaN of either sign passes through activations, extremes and functions") {
    Expectations m;
    const TensorIndex x = m.given({kNan, -kNan}, Float32, {1, 1, 1, 2});
    const TensorIndex zero = m.scalar(0);
    const TensorIndex one = m.scalar(1);
    for (const char* type : {"Relu",      "LeakyRelu",  "Elu",      "Selu", "Celu",  "Sigmoid", "HardSigmoid",
                             "HardSwish", "Softplus",   "Softsign", "Mish", "Gelu",  "Sign",    "Tanh",
                             "Erf",       "Abs",        "Floor",    "Ceil", "Round", "Sqrt",    "Exp",
                             "Log",       "Reciprocal", "Sin",      "Atan", "Asin",  "Sinh",    "Asinh"}) {
        m.expect(type, m.op(type, {x}), {kNan, kNan});
    }
    for (const char* type : {"Max", "Min", "PRelu", "Pow"})
        m.expect(type, m.op(type, {x, m.scalar(0.5)}), {kNan, kNan});
    for (const char* type : {"Max", "Min"}) m.expect(type, m.op(type, {zero, x}), {kNan, kNan});
    m.expect("Clip", m.op("Clip", {x, zero, one}), {kNan, kNan});
    m.expect("Relu as an epilogue", m.op("Relu", {through_product(m, x)}), {kNan, kNan});
    m.expect("Clip as an epilogue", m.op("Clip", {through_product(m, x), zero, m.scalar(6)}), {kNan, kNan});
    m.expect("Relu of float64", m.op("Relu", {m.cast(x, Float64)}), {kNan, kNan});
    m.expect("Relu of float16", m.op("Relu", {m.cast(x, Float16)}), {kNan, kNan});
    // ONNX defines these two by comparisons, which NaN fails.
    m.expect("ThresholdedRelu", m.op("ThresholdedRelu", {x}), {0, 0});
    m.expect("Shrink", m.op("Shrink", {x}), {0, 0});

    const TensorIndex rows = m.given({kNan, 1, 1, -kNan}, Float32, {1, 1, 2, 2});
    m.expect("MaxPool", m.op("MaxPool", {rows}, {{"kernel_shape", Shape{1, 2}}}), {kNan, kNan});
    for (const char* type : {"ReduceMax", "ReduceMin"}) m.expect(type, m.op(type, {rows, m.ints({3})}), {kNan, kNan});
    for (const char* type : {"Softmax", "LogSoftmax"}) m.expect(type, m.op(type, {rows}), Reals(4, kNan));
    m.check(Rig());
}

TEST_CASE("the inexact rig moves the driver's own results, both ways") {
    InexactRig rig;
    // Tanh, Exp and Log each use a built-in function with no correction.
    for (const char* type : {"Tanh", "Exp", "Log"}) {
        ModelBuilder m;
        const Model model = m.finish({m.op(type, {m.input("x", {1})})});
        tensorpass::Instance instance = rig.instantiate(model);
        const auto result = [&](int direction) {
            rig.direction = direction;
            return run(instance, model, {floats({1}, {0.25})})[0].real(0);
        };
        CHECK((result(1) - result(0)) * (result(-1) - result(0)) < 0);
    }

    const GLuint numbers = rig.buffer(floats({3}, {49, 0, 0}).bytes.span());
    const GLuint program = rig.program(R"(
        #define TP_QUOTIENT(a, b) ((a) / (b))
        layout(local_size_x = 1) in;
        layout(binding = 0, std430) buffer Numbers { float square, quotient, root; };
        void main() { quotient = TP_QUOTIENT(square, 7.0); root = sqrt(square); })");
    for (const int direction : {1, -1}) {
        rig.direction = direction;
        rig.gl.MemoryBarrier(GL_SHADER_STORAGE_BARRIER_BIT);
        rig.gl.UseProgram(program);
        rig.gl.BindBufferBase(GL_SHADER_STORAGE_BUFFER, 0, numbers);
        rig.gl.DispatchCompute(1, 1, 1);
        rig.gl.MemoryBarrier(GL_ALL_BARRIER_BITS);
        const Array results = rig.read_buffer(numbers, 4, Float32, {2});
        CHECK((results.real(0) - 7) * direction > 0);
        CHECK((results.real(1) - 7) * direction > 0);
    }
}

TEST_CASE("a float division that the inexact rig cannot reach is noticed") {
    const Rig rig;
    const auto accepts = [](const std::string& statement) {
        return divides_floats_only_by_macro("#version 430 core\nlayout(local_size_x = 1) in; float x; int n;\n" +
                                            ("void main() { " + statement + "; }"));
    };
    CHECK(accepts("n = n / 3; x *= 1.0 / 3.0"));
    for (const char* statement : {"x = x / 3.0", "x = 1.0 / x", "x = n / x", "x /= 3", "x = (vec2(x) / x).y"}) {
        CHECK_FALSE_MESSAGE(accepts(statement), std::string(statement));
    }
}

TEST_CASE("quotients and square roots are the nearest numbers") {
    Expectations m;
    constexpr int kCount = 1000;
    const Reals counting = tabulated(kCount, [](int i) { return i + 1; });
    const TensorIndex k = m.given(counting);
    const auto times = [&](double factor) {
        return m.given(tabulated(kCount, [=](int i) { return (i + 1) * factor; }));
    };
    const auto in_float32 = [](double (*function)(double)) {
        return tabulated(kCount, [=](int i) { return static_cast<float>(function(i + 1)); });
    };
    m.expect("k / k", m.op("Floor", {m.op("Div", {k, times(1)})}), Reals(kCount, 1));
    m.expect("by a constant", m.op("Div", {times(49), m.scalar(49)}), counting);
    m.expect("by a small constant", m.op("Div", {times(0.375), m.scalar(0.375)}), counting);
    m.expect("rounded", m.op("Div", {k, m.scalar(255)}), in_float32([](double x) { return x / 255; }));
    m.expect("Reciprocal", m.op("Reciprocal", {k}), in_float32([](double x) { return 1 / x; }));
    m.expect("Sqrt", m.op("Sqrt", {k}), in_float32([](double x) { return std::sqrt(x); }));
    m.expect("Sqrt of squares", m.op("Sqrt", {m.op("Mul", {k, k})}), counting);
    m.expect("huge", m.op("Div", {times(0x3p116), times(0x1p118)}), Reals(kCount, 0.75));
    m.expect("tiny", m.op("Div", {times(0x7p-126), times(0x1p-126)}), Reals(kCount, 7));
    m.expect("Sqrt at the ends", m.op("Sqrt", {m.given({0x9p-126, 0x9p124})}), {0x3p-63, 0x3p62});
    m.expect("Mod", m.op("Mod", {times(7), k}, {{"fmod", int64_t{1}}}), Reals(kCount, 0));
    const TensorIndex wide = m.cast(k, Float64);
    m.expect("float64", m.op("Reciprocal", {wide}), tabulated(kCount, [](int i) { return 1.0 / (i + 1); }));
    m.expect("Sqrt of float64", m.op("Sqrt", {m.op("Mul", {wide, wide})}), counting);
    InexactRig rig;
    m.check_in_each_direction(rig);
}

TEST_CASE("quantising rounds the nearest float32 quotient, however near a tie that is") {
    Reals values;
    Reals scales;
    Reals expected;
    const auto add = [&](float value, float scale) {
        values.push_back(value);
        scales.push_back(scale);
        expected.push_back(std::clamp(std::nearbyint(value / scale), -32768.0F, 32767.0F));
    };
    std::mt19937 random;
    for (int i = 0; i < 20000; ++i) {
        const int64_t below = static_cast<int64_t>(random() % 65536) >> random() % 17;
        const double tie = (static_cast<double>(below) + 0.5) * (random() % 2 == 0 ? 1 : -1);
        // Short significands give true ties. Those just above or below a short one give quotients that are as near as
        // can be to the boundary between the tie and the next float32.
        uint32_t significand = 0x800000 | (random() & 0x7fffff);
        if (i % 2 == 0) significand = (significand & ~0U << random() % 24) + random() % 3 - 1;
        const int exponent = i % 3 == 0 ? static_cast<int>(random() % 234) - 147 : -30;
        const float scale = std::ldexp(static_cast<float>(significand), exponent) * (i % 7 == 0 ? -1.0F : 1.0F);
        auto value = static_cast<float>(tie * scale);
        for (int step = 0; step < 2; ++step) value = std::nextafter(value, 0.0F);
        for (int step = 0; step < 5; ++step, value = std::nextafter(value, 2 * value)) add(value, scale);
    }
    for (const float scale : {0x1p-126F, 1.0F, 0x1.fffffep127F}) {
        for (const float value : {0.0F, 0x1p-126F, 3e6F, 0x1p127F, 0x1.fffffep127F, HUGE_VALF}) {
            add(value, scale);
            add(-value, scale);
        }
    }
    add(1, 0);
    add(-1, 0);
    add(1, HUGE_VALF);

    Expectations m;
    m.expect("QuantizeLinear",
             m.op("QuantizeLinear", {m.given(values), m.given(scales), m.given(Reals(values.size(), 0), Int16)},
                  {{"axis", int64_t{0}}}),
             expected);
    InexactRig rig;
    m.check_in_each_direction(rig);
}

TEST_CASE("float64 quotients and roots are correctly rounded at every size") {
    std::mt19937_64 random;
    const auto any = [&](int) { return std::bit_cast<double>(random()); };
    const Reals a = tabulated(8000, any);
    const Reals b = tabulated(8000, any);
    Expectations m;
    const TensorIndex x = m.given(a, Float64);
    m.expect("Div", m.op("Div", {x, m.given(b, Float64)}), tabulated(8000, [&](int i) { return a[i] / b[i]; }));
    m.expect("Sqrt", m.op("Sqrt", {x}), tabulated(8000, [&](int i) { return std::sqrt(a[i]); }));
    m.check(Rig());
}

TEST_CASE("every float16 converts to float32 exactly") {
    Expectations m;
    const Reals halves = tabulated(65536, [](int bits) { return half_to_float(static_cast<uint16_t>(bits)); });
    m.expect("Cast", m.cast(m.given(halves, Float16), Float32), halves);
    m.check(Rig());
}

TEST_CASE("quantising and 64-bit integers put no float64 in a shader") {
    ModelBuilder m;
    const TensorIndex x = m.input("x", {8});
    const TensorIndex wide = m.input("wide", {8}, Int64);
    const Model model = m.finish({m.op("QuantizeLinear", {x, m.input("scale", {})}), m.op("DynamicQuantizeLinear", {x}),
                                  m.op("Cast", {m.op("Mul", {wide, wide})}, {{"to", static_cast<int64_t>(Float32)}})});
    const Rig rig;
    tensorpass::Instance instance = rig.instantiate(model);
    const std::string report = plan_report(instance, TP_REPORT_GLSL);
    CHECK(contains(report, "tp_to_float("));
    CHECK_FALSE(contains(report, "double"));
}

TEST_CASE("operators that divide inside give exact results") {
    Expectations m;
    const TensorIndex sevens = m.given(Reals(49, 7), Float32, {1, 1, 7, 7});
    m.expect("ReduceMean", m.op("ReduceMean", {sevens}), {7});
    m.expect("GlobalAveragePool", m.op("GlobalAveragePool", {sevens}), {7});
    m.expect("AveragePool", m.op("AveragePool", {sevens}, {{"kernel_shape", Shape{3, 3}}, {"pads", Shape{1, 1, 1, 1}}}),
             Reals(49, 7));
    m.expect("Mean", m.op("Mean", {sevens, sevens, sevens}), Reals(49, 7));
    m.expect("ReduceL2", m.op("ReduceL2", {sevens}), {49});
    m.expect("Softmax", m.op("Softmax", {m.given({0, 200, 0, 5, 5, -200}, Float32, {2, 3})}), {0, 1, 0, 0.5, 0.5, 0});
    m.expect("QuantizeLinear's ties", m.op("QuantizeLinear", {m.given({1.5, 4.5, 7.5, 10.5}), m.given({3})}),
             {0, 2, 2, 4});

    const TensorIndex ends = m.given({-kInfinity, -200, 0, 200, kInfinity});
    m.expect("Sigmoid", m.op("Sigmoid", {ends}), {0, 0, 0.5, 1, 1});
    m.expect("Tanh", m.op("Tanh", {ends}), {-1, -1, 0, 1, 1});
    m.expect("Erf", m.op("Erf", {ends}), {-1, -1, 0, 1, 1});
    m.expect("Exp", m.op("Exp", {ends}), {0, 0, 1, kInfinity, kInfinity});
    m.expect("Log", m.op("Log", {m.given({1})}), {0});
    m.expect("Cos", m.op("Cos", {m.given({0, 2 * 3.141592653589793, 3.141592653589793})}), {1, 1, -1});
    m.expect("a cast to int64", m.cast(m.given({0x1p32, 0x3p32}), Int64), {0x1p32, 0x3p32});

    // The boxes share exactly a half of their union, which is not more than the threshold.
    const TensorIndex boxes = m.given({0, 0, 7, 7, 0, 0, 7, 14}, Float32, {1, 2, 4});
    const TensorIndex scores = m.given({0.9, 0.8}, Float32, {1, 1, 2});
    m.expect("NonMaxSuppression", m.op("NonMaxSuppression", {boxes, scores, m.ints({2}), m.reals({0.5})}),
             {0, 0, 0, 0, 0, 1});
    InexactRig rig;
    m.check_in_each_direction(rig);
}

TEST_CASE("a power that its type can hold is exact") {
    Expectations m;
    for (const ElementType type : {Float32, Float64}) {
        Reals bases{2, 2, 0.25, 65536, -2, 0x1p-100};
        Reals exponents{127, -126, -1.5, 0.0625, -3, 0.25};
        Reals powers{0x1p127, 0x1p-126, 8, 2, -0.125, 0x1p-25};
        const auto add = [&](double base, double exponent, double power) {
            bases.push_back(base);
            exponents.push_back(exponent);
            powers.push_back(power);
        };
        for (int root = 2; root < 300; ++root) {
            for (int64_t n = 1, whole = root; whole < int64_t{1} << (type == Float32 ? 24 : 53); ++n, whole *= root) {
                const auto power = static_cast<double>(whole);
                add(root, n, power);
                add(-root, n, n % 2 == 0 ? power : -power);
                add(root * root, n * 0.5, power);
                add(root * 0x1p-4, n, std::ldexp(power, -4 * n));
            }
        }
        m.expect(to_string(type), m.op("Pow", {m.given(bases, type), m.given(exponents, type)}), powers);
    }
    const TensorIndex x = m.given({4, 9, 169});
    m.expect("a constant root", m.op("Pow", {x, m.scalar(0.5)}), {2, 3, 13});
    m.expect("a constant base", m.op("Pow", {m.scalar(10), m.given({0, 1, 2, 10})}), {1, 10, 100, 1e10});
    m.expect("a constant exponent", m.op("Pow", {m.given({-3, 10}), m.scalar(5)}), {-243, 1e5});
    m.expect("an integer exponent", m.op("Pow", {x, m.given({5, 4, 3}, Int64)}), {1024, 6561, 4826809});
    m.expect("an integer base", m.op("Pow", {m.cast(x, Int32), m.given({1.5, 2.5, 0.5})}), {8, 243, 13});
    InexactRig rig;
    m.check_in_each_direction(rig);
}

TEST_SUITE("slow") {
    TEST_CASE("kernels agree with the CPU with inexact built-ins") {
        InexactRig rig;
        for (const toolkit::KernelCase& each : toolkit::kernel_cases()) {
            INFO(each.name);
            check_against_cpu(rig, each.model, {kTwoVariants[1]}, "", each.tolerance);
        }
    }
}

}  // namespace tp::test
