// Compares the shader library with ir::apply() and ir::convert(), on awkward values.
#include <fmt/format.h>

#include <cfloat>
#include <cmath>
#include <limits>
#include <set>

#include "runtime/ir/expressions/scalar.hpp"
#include "tests/gpu/against_cpu.hpp"
#include "tests/support/inexact_rig.hpp"

namespace tp::test {
namespace {

using enum ElementType;
using ir::Op;
using ir::Scalar;
using Scalars = std::vector<Scalar>;

constexpr std::array kTypes{Float32, Float16, Float64, Int8, Uint8, Int16, Uint16, Int32, Uint32, Int64, Uint64, Bool};
constexpr double kInfinity = std::numeric_limits<double>::infinity();

/// Sine and cosine subtract multiples of pi / 2 exactly up to this angle, and lose digits beyond it.
constexpr double kLargestAngle = 65536;

/// Subnormals of float32 and float64 are left out: OpenGL lets a driver flush them.
Scalars awkward_values(ElementType type) {
    Scalars values;
    if (type == Bool) return {{0}, {1}};
    if (is_integer(type)) {
        for (const int64_t magnitude : std::initializer_list<int64_t>{0,
                                                                      1,
                                                                      2,
                                                                      3,
                                                                      7,
                                                                      8,
                                                                      16,
                                                                      31,
                                                                      32,
                                                                      33,
                                                                      63,
                                                                      64,
                                                                      255,
                                                                      2049,
                                                                      65520,
                                                                      16777217,
                                                                      0x7fffffff,
                                                                      0x80000000,
                                                                      0x100000001,
                                                                      0x20000000000001,
                                                                      0x123456789abcdef}) {
            for (const int64_t value : {magnitude, -magnitude}) values.push_back(ir::convert({value}, Int64, type));
        }
        values.insert(values.end(), {ir::lowest(type), ir::highest(type)});
        return values;
    }
    const double largest = type == Float16 ? 65504 : type == Float32 ? FLT_MAX : DBL_MAX;
    for (const double magnitude :
         {0.0,         0x1p-25, 0x1p-24,    0x3p-25, 0x3ffp-24, 0x1p-14, 1e-20,  0.1,    0.5,     0.999,    1.0,
          1 + 0x1p-11, 1.03,    1.5,        2.0,     2.5,       3.0,     11.0,   88.5,   127.5,   256.0,    2049.0,
          65519.0,     65520.0, 0x1p23 + 1, 0x1p31,  0x1p32,    1e15,    0x1p63, 0x1p64, largest, kInfinity}) {
        for (const double value : {magnitude, -magnitude}) {
            values.push_back(ir::convert(Scalar::of_real(value), Float64, type));
        }
    }
    values.push_back(Scalar::of_real(std::nan("")));
    return values;
}

Array to_array(ElementType type, const Scalars& values) {
    std::vector<double> reals;
    std::vector<int64_t> integers;
    for (const Scalar value : values) is_float(type) ? reals.push_back(value.real) : integers.push_back(value.integer);
    const Shape shape{std::ssize(values)};
    return is_float(type) ? Array::from_doubles(type, shape, reals) : Array::from_integers(type, shape, integers);
}

std::string text_of(ElementType type, Scalar value) {
    return is_float(type) ? fmt::format("{}", value.real) : fmt::format("{}", value.integer);
}

/// One row of results that a model should give.
struct Row {
    std::string name;
    TensorIndex tensor = 0;
    Scalars expected;
    /// The relative tolerance, which is 0 where the result must be exact.
    double tolerance = 0;
    std::vector<std::string> operands;
    /// Positions whose results need only lie between -1 and 1.
    std::set<size_t> only_bounded;
};

bool agrees(const Array& actual, int64_t index, Scalar expected, double tolerance) {
    if (!is_float(actual.type)) return actual.integer(index) == expected.integer;
    const double value = actual.real(index);
    if (value == expected.real || (std::isnan(value) && std::isnan(expected.real))) return true;
    const double floor = actual.type == Float64   ? DBL_MIN
                         : actual.type == Float32 ? FLT_MIN
                         : tolerance > 0          ? 0x1p-24
                                                  : 0;
    return std::isfinite(expected.real) &&
           std::abs(value - expected.real) <= floor + tolerance * std::abs(expected.real);
}

/// The rows of each group are joined into one output, so that a few programs compute them all.
void check_rows(const Rig& rig, ModelBuilder& m, const std::vector<std::vector<Row>>& groups,
                const std::vector<Array>& inputs) {
    ModelBuilder::Tensors outputs;
    for (const std::vector<Row>& rows : groups) {
        ModelBuilder::Tensors tensors;
        for (const Row& row : rows) tensors.push_back(row.tensor);
        outputs.push_back(m.op("Concat", tensors, {{"axis", int64_t{0}}}));
    }
    const Model model = m.finish(outputs);
    // The hardware kernels compute one vec4 in each invocation, so they compile faster.
    tensorpass::Instance instance = instantiate(rig, model, {TP_KERNELS_HARDWARE});
    const std::vector<Array> results = run(instance, model, inputs);
    for (size_t group = 0; group < groups.size(); ++group) {
        const Array& actual = results[group];
        int64_t index = 0;
        for (const Row& row : groups[group]) {
            std::string wrong;
            for (size_t i = 0; i < row.expected.size(); ++i, ++index) {
                if (row.only_bounded.contains(i) && std::abs(actual.real(index)) <= 1) continue;
                if (agrees(actual, index, row.expected[i], row.tolerance) || wrong.size() > 400) continue;
                const Scalar got =
                    is_float(actual.type) ? Scalar::of_real(actual.real(index)) : Scalar{actual.integer(index)};
                wrong += fmt::format("\n{}({}) gives {}, not {}", row.name, row.operands[i], text_of(actual.type, got),
                                     text_of(actual.type, row.expected[i]));
            }
            CHECK_MESSAGE(wrong.empty(), wrong);
        }
    }
}

struct Operation {
    Op op;
    const char* onnx;
    int operands;
    bool exact = true;
    std::vector<Attribute> attributes;
};

std::vector<Operation> operations_of(ElementType type) {
    if (type == Bool)
        return {
            {Op::And, "And", 2}, {Op::Or, "Or", 2}, {Op::Xor, "Xor", 2}, {Op::Not, "Not", 1}, {Op::Equal, "Equal", 2}};
    std::vector<Operation> all{{Op::Less, "Less", 2},      {Op::LessEqual, "LessOrEqual", 2},
                               {Op::Equal, "Equal", 2},    {Op::Add, "Add", 2},
                               {Op::Sub, "Sub", 2},        {Op::Mul, "Mul", 2},
                               {Op::Div, "Div", 2},        {Op::Rem, "Mod", 2, true, {{"fmod", int64_t{1}}}},
                               {Op::Pow, "Pow", 2, false}, {Op::Min, "Min", 2},
                               {Op::Max, "Max", 2},        {Op::Neg, "Neg", 1},
                               {Op::Abs, "Abs", 1}};
    if (is_float(type)) {
        all.insert(all.end(), {{Op::IsNan, "IsNaN", 1},
                               {Op::Floor, "Floor", 1},
                               {Op::Round, "Round", 1},
                               {Op::Sqrt, "Sqrt", 1},
                               {Op::Exp, "Exp", 1, false},
                               {Op::Log, "Log", 1, false},
                               {Op::Logistic, "Sigmoid", 1, false},
                               {Op::Tanh, "Tanh", 1, false},
                               {Op::Erf, "Erf", 1, false},
                               {Op::Sin, "Sin", 1, false},
                               {Op::Cos, "Cos", 1, false},
                               {Op::Atan, "Atan", 1, false}});
    } else {
        all.insert(all.end(), {{Op::And, "BitwiseAnd", 2},
                               {Op::Or, "BitwiseOr", 2},
                               {Op::Xor, "BitwiseXor", 2},
                               {Op::Not, "BitwiseNot", 1}});
    }
    if (is_unsigned_integer(type)) {
        all.push_back({Op::ShiftLeft, "BitShift", 2, true, {{"direction", std::string("LEFT")}}});
        all.push_back({Op::ShiftRight, "BitShift", 2, true, {{"direction", std::string("RIGHT")}}});
    }
    return all;
}

/// Checks every operation of the type on every pair of awkward values. With an inexact driver, a quotient or root that
/// is very near a tie may round either way.
void check_operations(const Rig& rig, ElementType type, bool inexact_driver = false) {
    INFO(to_string(type));
    const Scalars values = awkward_values(type);
    Scalars left;
    Scalars right;
    for (const Scalar b : values) {
        left.insert(left.end(), values.begin(), values.end());
        right.insert(right.end(), values.size(), b);
    }
    ModelBuilder m;
    const TensorIndex x = m.input("x", {std::ssize(values)}, type);
    const ModelBuilder::Tensors pair{m.input("a", {std::ssize(left)}, type), m.input("b", {std::ssize(left)}, type)};
    const double rounding = type == Float16 ? 0x1p-10 : type == Float32 ? 2e-5 : 1e-12;
    std::vector<std::vector<Row>> groups(2);
    for (const Operation& operation : operations_of(type)) {
        const Op op = operation.op;
        const bool unary = operation.operands == 1;
        const bool tests = op <= Op::Equal || op == Op::IsNan;
        Row row{ir::name(op), m.op(operation.onnx, unary ? ModelBuilder::Tensors{x} : pair, operation.attributes)};
        row.tolerance = operation.exact ? 0 : rounding;
        if (inexact_driver && (op == Op::Div || op == Op::Sqrt))
            row.tolerance = type == Float32 ? FLT_EPSILON : DBL_EPSILON;
        for (size_t i = 0; i < (unary ? values : left).size(); ++i) {
            const Scalar result = ir::apply(op, type, left[i], right[i]);
            if ((op == Op::Sin || op == Op::Cos) && std::isfinite(left[i].real) &&
                std::abs(left[i].real) > kLargestAngle) {
                row.only_bounded.insert(i);
            }
            row.expected.push_back(tests ? result : ir::convert(result, type, type));
            row.operands.push_back(text_of(type, left[i]) + (unary ? "" : ", " + text_of(type, right[i])));
        }
        groups[tests ? 1 : 0].push_back(std::move(row));
    }
    check_rows(rig, m, groups, {to_array(type, values), to_array(type, left), to_array(type, right)});
}

}  // namespace

TEST_CASE("operations on the common types agree with the CPU") {
    for (const ElementType type : {Float32, Int32, Bool}) check_operations(Rig(), type);
}

TEST_SUITE("slow") {
    TEST_CASE("operations on the other types agree with the CPU") {
        for (const ElementType type : {Float16, Float64, Int8, Uint8, Int16, Uint16, Uint32, Int64, Uint64}) {
            check_operations(Rig(), type);
        }
    }

    TEST_CASE("operations on floats agree with the CPU with inexact built-ins") {
        InexactRig rig;
        for (const int direction : {1, -1}) {
            CAPTURE(direction);
            rig.direction = direction;
            for (const ElementType type : {Float32, Float64}) check_operations(rig, type, true);
        }
    }

    TEST_CASE("every cast agrees with the CPU") {
        ModelBuilder m;
        std::vector<Array> inputs;
        std::vector<std::vector<Row>> groups(kTypes.size());
        for (const ElementType from : kTypes) {
            const Scalars values = awkward_values(from);
            inputs.push_back(to_array(from, values));
            const TensorIndex x = m.input(to_string(from), inputs.back().shape, from);
            for (size_t i = 0; i < kTypes.size(); ++i) {
                const ElementType to = kTypes[i];
                Row row{to_string(from) + " to " + to_string(to),
                        m.op("Cast", {x}, {{"to", static_cast<int64_t>(to)}})};
                for (const Scalar value : values) {
                    row.expected.push_back(ir::convert(value, from, to));
                    row.operands.push_back(text_of(from, value));
                }
                groups[i].push_back(std::move(row));
            }
        }
        check_rows(Rig(), m, groups, inputs);
    }
}

}  // namespace tp::test
