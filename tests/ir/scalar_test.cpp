#include "runtime/ir/expressions/scalar.hpp"

#include <doctest/doctest.h>

#include <cmath>

namespace tp::test {

using enum ElementType;
using ir::Op;
using ir::Scalar;

TEST_CASE("every half survives a round trip, and ties between neighbours go to the even one") {
    int wrong = 0;
    for (const int sign : {0, 0x8000}) {
        for (int bits = sign; bits < sign + 0x7bff; ++bits) {
            const double low = half_to_float(bits);
            const double high = half_to_float(bits + 1);
            const double tie = (low + high) / 2;
            wrong += half_from_double(low) != bits || half_from_double(tie) != bits + bits % 2 ||
                     half_from_double(std::nextafter(tie, low)) != bits ||
                     half_from_double(std::nextafter(tie, high)) != bits + 1;
        }
    }
    CHECK(wrong == 0);
}

TEST_CASE("halves have IEEE 754's values") {
    CHECK(half_to_float(0x0001) == 0x1p-24);
    CHECK(half_to_float(0x3c00) == 1);
    CHECK(half_to_float(0xc100) == -2.5);
    CHECK(half_to_float(0x7bff) == 65504);
    CHECK(half_from_double(65519.9) == 0x7bff);
    CHECK(half_from_double(65520) == 0x7c00);
    CHECK(half_from_double(-1e300) == 0xfc00);
    CHECK(std::isnan(half_to_float(half_from_double(NAN))));
}

TEST_CASE("integer arithmetic wraps and never traps") {
    const auto result = [](Op op, ElementType type, int64_t a, int64_t b) { return apply(op, type, {a}, {b}).integer; };
    CHECK(result(Op::Add, Int8, 127, 1) == -128);
    CHECK(result(Op::Sub, Uint8, 0, 1) == 255);
    CHECK(result(Op::Div, Int32, -7, 2) == -3);
    CHECK(result(Op::Div, Int32, 7, 0) == 0);
    CHECK(result(Op::Div, Int64, INT64_MIN, -1) == INT64_MIN);
    CHECK(result(Op::Rem, Int64, INT64_MIN, -1) == 0);
    CHECK(result(Op::Pow, Int32, -1, -3) == -1);
    CHECK(result(Op::Pow, Int32, 2, -1) == 0);
    CHECK(result(Op::Less, Uint64, 1, -1) == 1);
    CHECK(result(Op::ShiftLeft, Uint8, 1, 8) == 0);
    CHECK(result(Op::ShiftRight, Uint64, -1, 64) == 0);
    CHECK(result(Op::Not, Bool, 1, 0) == 0);
}

TEST_CASE("floats become integers by truncation, and saturate") {
    const auto result = [](double value, ElementType to) {
        return convert(Scalar::of_real(value), Float64, to).integer;
    };
    CHECK(result(-2.9, Int32) == -2);
    CHECK(result(1e20, Int32) == INT32_MAX);
    CHECK(result(-1e20, Int64) == INT64_MIN);
    CHECK(result(0x1.8p63, Uint64) == static_cast<int64_t>(uint64_t{3} << 62));
    CHECK(result(257, Uint8) == 1);
    CHECK(result(NAN, Int32) == 0);
    CHECK(result(0.5, Bool) == 1);
}

TEST_CASE("minimum and maximum propagate NaN from either side") {
    for (const Op op : {Op::Min, Op::Max}) {
        CHECK(std::isnan(apply(op, Float32, Scalar::of_real(NAN), Scalar::of_real(1)).real));
        CHECK(std::isnan(apply(op, Float32, Scalar::of_real(1), Scalar::of_real(NAN)).real));
    }
}

}  // namespace tp::test
