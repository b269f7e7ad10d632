#include "runtime/ir/expressions/scalar.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <limits>
#include <stdexcept>

#include "runtime/model/array.hpp"

namespace tp::ir {
namespace {

using enum ElementType;

int64_t wrap(uint64_t bits, ElementType type) {
    if (type == Bool) return static_cast<int64_t>(bits & 1);
    const int spare = 64 - 8 * element_size(type);
    return is_signed_integer(type) ? static_cast<int64_t>(bits << spare) >> spare
                                   : static_cast<int64_t>(bits << spare >> spare);
}

double apply_real(Op op, double a, double b) {
    switch (op) {
        case Op::Add: return a + b;
        case Op::Sub: return a - b;
        case Op::Mul: return a * b;
        case Op::Div: return a / b;
        case Op::Rem: return std::fmod(a, b);
        case Op::Pow: return std::pow(a, b);
        case Op::Min: return b < a || std::isnan(b) ? b : a;
        case Op::Max: return b > a || std::isnan(b) ? b : a;
        case Op::Neg: return -a;
        case Op::Abs: return std::abs(a);
        case Op::Floor: return std::floor(a);
        case Op::Round: return std::nearbyint(a);
        case Op::RoundDiv: return std::nearbyint(static_cast<float>(a / b));
        case Op::Sqrt: return std::sqrt(a);
        case Op::Exp: return std::exp(a);
        case Op::Log: return std::log(a);
        case Op::Logistic: return 1 / (1 + std::exp(-a));
        case Op::Tanh: return std::tanh(a);
        case Op::Erf: return std::erf(a);
        case Op::Sin: return std::sin(a);
        case Op::Cos: return std::cos(a);
        case Op::Atan: return std::atan(a);
        default: throw std::logic_error(std::string(name(op)) + " does not take floats");
    }
}

uint64_t integer_power(uint64_t base, uint64_t exponent, bool is_signed) {
    const bool unit = base == 1 || base == ~uint64_t{0};
    if (is_signed && static_cast<int64_t>(exponent) < 0 && !unit) return 0;
    uint64_t result = 1;
    for (; exponent != 0; exponent >>= 1, base *= base) {
        if (exponent & 1) result *= base;
    }
    return result;
}

bool integer_less(int64_t a, int64_t b, ElementType type) {
    return type == Uint64 ? static_cast<uint64_t>(a) < static_cast<uint64_t>(b) : a < b;
}

uint64_t apply_integer(Op op, ElementType type, int64_t signed_a, int64_t signed_b) {
    const auto a = static_cast<uint64_t>(signed_a);
    const auto b = static_cast<uint64_t>(signed_b);
    const bool is_signed = is_signed_integer(type);
    switch (op) {
        case Op::Add: return a + b;
        case Op::Sub: return a - b;
        case Op::Mul: return a * b;
        case Op::Div: return b == 0 ? 0 : !is_signed ? a / b : signed_b == -1 ? 0 - a : signed_a / signed_b;
        case Op::Rem: return b == 0 ? 0 : !is_signed ? a % b : signed_b == -1 ? 0 : signed_a % signed_b;
        case Op::Pow: return integer_power(a, b, is_signed);
        case Op::Min: return integer_less(signed_b, signed_a, type) ? b : a;
        case Op::Max: return integer_less(signed_a, signed_b, type) ? b : a;
        case Op::Neg: return 0 - a;
        case Op::Abs: return is_signed && signed_a < 0 ? 0 - a : a;
        case Op::And: return a & b;
        case Op::Or: return a | b;
        case Op::Xor: return a ^ b;
        case Op::Not: return ~a;
        case Op::ShiftLeft: return b < 64 ? a << b : 0;
        case Op::ShiftRight: return b < 64 ? a >> b : 0;
        default: throw std::logic_error(std::string(name(op)) + " does not take integers");
    }
}

int64_t truncate(double value, ElementType to) {
    if (to == Uint64 && value >= 0x1p63) return value >= 0x1p64 ? -1 : static_cast<int64_t>(value - 0x1p64);
    const int64_t whole = saturate_to_int64(value);
    if (to == Uint64) return std::max<int64_t>(whole, 0);
    if (to == Int64) return whole;
    if (to == Uint32) return std::clamp<int64_t>(whole, 0, UINT32_MAX);
    return wrap(std::clamp<int64_t>(whole, INT32_MIN, INT32_MAX), to);
}

}  // namespace

const char* name(Op op) {
    static constexpr std::array kNames{
        "literal",  "parameter", "length", "coordinate", "load",       "linear", "floor_div",  "floor_mod",
        "clamp",    "at_least",  "cast",   "bit_cast",   "select",     "less",   "less_equal", "equal",
        "add",      "sub",       "mul",    "div",        "rem",        "pow",    "min",        "max",
        "neg",      "abs",       "floor",  "round",      "round_div",  "sqrt",   "exp",        "log",
        "logistic", "tanh",      "erf",    "sin",        "cos",        "atan",   "is_nan",     "and",
        "or",       "xor",       "not",    "shift_left", "shift_right"};
    return kNames.at(static_cast<size_t>(op));
}

Scalar apply(Op op, ElementType type, Scalar a, Scalar b) {
    const bool real = is_float(type);
    switch (op) {
        case Op::Less: return {real ? a.real < b.real : integer_less(a.integer, b.integer, type)};
        case Op::LessEqual: return {real ? a.real <= b.real : !integer_less(b.integer, a.integer, type)};
        case Op::Equal: return {real ? a.real == b.real : a.integer == b.integer};
        case Op::IsNan: return {std::isnan(a.real)};
        default: break;
    }
    if (!real) return {wrap(apply_integer(op, type, a.integer, b.integer), type)};
    const double result = apply_real(op, a.real, b.real);
    return Scalar::of_real(type == Float64 ? result : static_cast<float>(result));
}

Scalar convert(Scalar value, ElementType from, ElementType to) {
    if (to == Bool) return {is_float(from) ? value.real != 0 : value.integer != 0};
    if (!is_float(to)) return {is_float(from) ? truncate(value.real, to) : wrap(value.integer, to)};
    const double real = is_float(from)   ? value.real
                        : from == Uint64 ? static_cast<double>(static_cast<uint64_t>(value.integer))
                                         : static_cast<double>(value.integer);
    if (to == Float16) return Scalar::of_real(half_to_float(half_from_double(real)));
    return Scalar::of_real(to == Float32 ? static_cast<float>(real) : real);
}

Scalar reinterpret(Scalar value, ElementType from, ElementType to) {
    if (from == Float16) return {half_from_double(value.real)};
    if (from == Float32) return {std::bit_cast<uint32_t>(static_cast<float>(value.real))};
    if (from == Float64) return {std::bit_cast<int64_t>(value.real)};
    if (to == Float16) return Scalar::of_real(half_to_float(static_cast<uint16_t>(value.integer)));
    if (to == Float32) return Scalar::of_real(std::bit_cast<float>(static_cast<uint32_t>(value.integer)));
    return Scalar::of_real(std::bit_cast<double>(value.integer));
}

Scalar lowest(ElementType type) {
    if (is_float(type)) return Scalar::of_real(-std::numeric_limits<double>::infinity());
    return {is_signed_integer(type) ? wrap(uint64_t{1} << (8 * element_size(type) - 1), type) : 0};
}

Scalar highest(ElementType type) {
    if (is_float(type)) return Scalar::of_real(std::numeric_limits<double>::infinity());
    return {wrap(~static_cast<uint64_t>(lowest(type).integer), type)};
}

}  // namespace tp::ir
