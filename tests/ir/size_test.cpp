// Checks sizes against plain integers: wherever a plan's conditions hold, each size has the value that integers give.
#include <doctest/doctest.h>

#include <functional>
#include <random>

#include "runtime/ir/sizes/lengths.hpp"

namespace tp::test {
namespace {

using ir::Size;
using Values = std::array<int64_t, 2>;

constexpr int64_t kCapacity = 9;

/// A size, and the same calculation on integers.
struct Both {
    Size size;
    std::function<int64_t(const Values&)> value;
};

int64_t rounded_down(int64_t a, int64_t b) {
    return a / b - (a % b < 0 ? 1 : 0);
}

Both random_size(std::mt19937& random, const std::array<Size, 2>& symbols, int depth) {
    const auto number = static_cast<int64_t>(random() % 5) + 1;
    if (depth == 0) {
        if (random() % 3 == 0) return {number, [=](const Values&) { return number; }};
        return {symbols.at(number % 2), [=](const Values& v) { return v.at(number % 2); }};
    }
    const Both a = random_size(random, symbols, depth - 1);
    const Both b = random_size(random, symbols, static_cast<int>(random() % depth));
    switch (random() % 10) {
        case 0: return {a.size + b.size, [=](const Values& v) { return a.value(v) + b.value(v); }};
        case 1: return {a.size - b.size, [=](const Values& v) { return a.value(v) - b.value(v); }};
        case 2: return {a.size * b.size, [=](const Values& v) { return a.value(v) * b.value(v); }};
        case 3: return {a.size / number, [=](const Values& v) { return a.value(v) / number; }};
        case 4: return {a.size % number, [=](const Values& v) { return a.value(v) % number; }};
        case 5:
            return {ir::floor_div(a.size, number), [=](const Values& v) { return rounded_down(a.value(v), number); }};
        case 6: return {lesser(a.size, b.size), [=](const Values& v) { return std::min(a.value(v), b.value(v)); }};
        case 7: return {greater(a.size, b.size), [=](const Values& v) { return std::max(a.value(v), b.value(v)); }};
        case 8:
            return {a.size < b.size ? a.size : Size(number),
                    [=](const Values& v) { return a.value(v) < b.value(v) ? a.value(v) : number; }};
        default:
            return {a.size == b.size ? Size(number) : b.size,
                    [=](const Values& v) { return a.value(v) == b.value(v) ? number : b.value(v); }};
    }
}

bool serves(const ir::Symbols& symbols, const std::vector<int64_t>& values) {
    return ir::Lengths().set(symbols, [&](size_t symbol) { return values[symbol]; });
}

}  // namespace

TEST_CASE("a size has the value that integers give, and keeps within its capacity, wherever the conditions hold") {
    std::mt19937 random(1);
    int64_t served = 0;
    for (int trial = 0; trial < 3000; ++trial) {
        ir::Symbols symbols;
        const Values planned{static_cast<int64_t>(random() % kCapacity), static_cast<int64_t>(random() % kCapacity)};
        const std::array sizes{symbols.add_extent("a", planned[0], kCapacity, 4),
                               symbols.add_extent("b", planned[1], kCapacity, 4)};
        const Both both = random_size(random, sizes, 4);
        const int64_t capacity = both.size.capacity();
        const bool positive = surely(both.size > 0);
        INFO(formula(both.size));
        REQUIRE(both.size.length() == both.value(planned));
        REQUIRE(serves(symbols, {planned[0], planned[1]}));
        for (int64_t i = 0; i < (kCapacity + 1) * (kCapacity + 1); ++i) {
            const Values values{i / (kCapacity + 1), i % (kCapacity + 1)};
            ir::Lengths lengths;
            if (!lengths.set(symbols, [&](size_t symbol) { return values.at(symbol); })) continue;
            const int64_t expected = both.value(values);
            if (lengths(both.size) != expected || expected > capacity || (positive && expected <= 0))
                FAIL("at a = ", values[0], " and b = ", values[1], " it is ", lengths(both.size), ", not ", expected);
            ++served;
        }
    }
    CHECK(served > 100000);
}

TEST_CASE("arithmetic adds no condition, a comparison adds one, and a conversion fixes the length") {
    ir::Symbols symbols;
    const Size n = symbols.add_extent("n", 6, 100, 16);
    CHECK(formula((2 * n + 4) / 2 - 2) == "n");
    CHECK(static_cast<bool>(n + 1 > 0));
    CHECK(symbols.conditions().empty());
    CHECK(static_cast<bool>(n > 3));
    CHECK(serves(symbols, {4}));
    CHECK_FALSE(serves(symbols, {3}));
    CHECK(static_cast<int64_t>(n) == 6);
    CHECK(serves(symbols, {6}));
    CHECK_FALSE(serves(symbols, {7}));
}

TEST_CASE("a capacity limits the lengths only once memory follows it") {
    ir::Symbols symbols;
    const Size n = symbols.add_extent("n", 6, 100, 16);
    CHECK(serves(symbols, {101}));
    CHECK((3 * n).capacity() == 300);
    CHECK(serves(symbols, {100}));
    CHECK_FALSE(serves(symbols, {101}));
}

TEST_CASE("sizes that must be equal become the same polynomial") {
    ir::Symbols symbols;
    const Size fresh = symbols.add_extent("new", 1, 8, 8);
    const Size past = symbols.add_extent("past", 5, 64, 16);
    const Size total = symbols.add_extent("total", 6, 72, 16);
    CHECK(static_cast<bool>(total == past + fresh));
    REQUIRE(symbols.unify());
    CHECK(symbols.resolved(total).is(symbols.resolved(past + fresh)));
    CHECK(serves(symbols, {2, 9, 11}));
    CHECK_FALSE(serves(symbols, {2, 9, 12}));
}

}  // namespace tp::test
