#include "runtime/model/element_type.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

namespace tp {

using enum ElementType;

bool is_supported(ElementType type) {
    return element_size(type) > 0;
}

bool is_float(ElementType type) {
    return type == Float16 || type == Float32 || type == Float64;
}

bool is_signed_integer(ElementType type) {
    return type == Int8 || type == Int16 || type == Int32 || type == Int64;
}

bool is_unsigned_integer(ElementType type) {
    return type == Uint8 || type == Uint16 || type == Uint32 || type == Uint64;
}

bool is_integer(ElementType type) {
    return is_signed_integer(type) || is_unsigned_integer(type);
}

int element_size(ElementType type) {
    switch (type) {
        case Bool:
        case Int8:
        case Uint8: return 1;
        case Float16:
        case Int16:
        case Uint16: return 2;
        case Float32:
        case Int32:
        case Uint32: return 4;
        case Float64:
        case Int64:
        case Uint64: return 8;
        default: return 0;
    }
}

std::string to_string(ElementType type) {
    static constexpr std::array kNames{
        "undefined", "float32",    "uint8",      "int8",         "uint16",         "int16",      "int32",
        "int64",     "string",     "bool",       "float16",      "float64",        "uint32",     "uint64",
        "complex64", "complex128", "bfloat16",   "float8e4m3fn", "float8e4m3fnuz", "float8e5m2", "float8e5m2fnuz",
        "uint4",     "int4",       "float4e2m1", "float8e8m0",   "uint2",          "int2"};
    const auto number = static_cast<uint32_t>(type);
    return number < kNames.size() ? kNames[number] : "type " + std::to_string(number);
}

float half_to_float(uint16_t bits) {
    const int exponent = bits >> 10 & 31;
    const int fraction = bits & 1023;
    float magnitude = std::ldexp(static_cast<float>(exponent ? fraction + 1024 : fraction), std::max(exponent, 1) - 25);
    if (exponent == 31) {
        magnitude = fraction ? std::numeric_limits<float>::quiet_NaN() : std::numeric_limits<float>::infinity();
    }
    return bits & 0x8000 ? -magnitude : magnitude;
}

uint16_t half_from_double(double value) {
    const int sign = std::signbit(value) ? 0x8000 : 0;
    const double magnitude = std::abs(value);
    if (std::isnan(value)) return sign | 0x7e00;
    if (magnitude >= 65520) return sign | 0x7c00;
    const int exponent = magnitude < 0x1p-14 ? -14 : std::ilogb(magnitude);
    // The significand includes the leading one, so rounding up carries into the exponent by itself.
    const auto significand = static_cast<int>(std::nearbyint(std::ldexp(magnitude, 10 - exponent)));
    return sign | (((exponent + 14) << 10) + significand);
}

}  // namespace tp
