#include "runtime/ir/expressions/index.hpp"

#include <algorithm>

#include "runtime/ir/expressions/extremes.hpp"
#include "runtime/ir/printer.hpp"
#include "tests/support/property.hpp"

namespace tp::test {
namespace {

using ir::Coords;
using ir::Index;

/// An index, together with its value at each position of a shape. The values are computed with plain integers.
struct Tracked {
    Index index;
    std::vector<int64_t> values;
};

int64_t floor_mod(int64_t a, int64_t b) {
    return (a % b + b) % b;
}

std::vector<Tracked> variables(const Shape& space) {
    std::vector<Tracked> result;
    const Shape strides = contiguous_strides(space);
    for (const Index& variable : ir::coordinates(space)) {
        const size_t axis = result.size();
        result.push_back({variable, {}});
        for (int64_t i = 0; i < element_count(space); ++i)
            result[axis].values.push_back(i / strides[axis] % space[axis]);
    }
    return result;
}

Tracked random_step(const Tracked& a, const Tracked& b) {
    const auto tracked = [&](const Index& index, const std::function<int64_t(int64_t, int64_t)>& function) {
        Tracked result{index, {}};
        for (size_t i = 0; i < a.values.size(); ++i) result.values.push_back(function(a.values[i], b.values[i]));
        return result;
    };
    const int64_t k = pick(-6, 8);
    const int64_t d = Shape{1, 2, 2, 3, 4, 4, 6, 8, 12}[pick(0, 8)];
    const Index& x = a.index;
    const Index& y = b.index;
    switch (pick(0, 10)) {
        case 0: return tracked(x + k, [&](int64_t p, int64_t) { return p + k; });
        case 1: return tracked(x * k - y, [&](int64_t p, int64_t q) { return p * k - q; });
        case 2:
        case 3: return tracked(x * d + y, [&](int64_t p, int64_t q) { return p * d + q; });
        case 4:
        case 5: return tracked(x / d, [&](int64_t p, int64_t) { return (p - floor_mod(p, d)) / d; });
        case 6:
        case 7: return tracked(x % d, [&](int64_t p, int64_t) { return floor_mod(p, d); });
        case 8: return tracked(x / d % 3 * d + x % d, [&](int64_t p, int64_t) { return floor_mod(p, 3 * d); });
        case 9: return tracked(clamp(x, k, k + d), [&](int64_t p, int64_t) { return std::clamp(p, k, k + d); });
        default:
            return tracked(choose(inside(x, k, k + d), x, y),
                           [&](int64_t p, int64_t q) { return p >= k && p < k + d ? p : q; });
    }
}

/// Returns the variables of the shape, followed by random expressions that each build on earlier ones.
std::vector<Tracked> random_indices(const Shape& space) {
    std::vector<Tracked> pool = variables(space);
    for (int64_t steps = pick(1, 8); steps > 0; --steps) {
        const int64_t last = std::ssize(pool) - 1;
        const int64_t first = std::max(pick(0, last), pick(0, last));
        pool.push_back(random_step(pool[first], pool[pick(0, last)]));
    }
    return pool;
}

void assert_holds(const Tracked& tracked, const Shape& space) {
    RC_LOG() << to_text(tracked.index.expr()) << " over " << to_string(space) << "\n";
    ir::Builder builder;
    const Array computed = builder.host(builder.map(space, [&](const Coords&) { return tracked.index.expr(); }));
    RC_ASSERT(computed.integers() == tracked.values);
    RC_ASSERT(tracked.index.low() <= std::ranges::min(tracked.values));
    RC_ASSERT(tracked.index.high() >= std::ranges::max(tracked.values));
}

}  // namespace

TEST_CASE("extremes bound every value that an index takes over a range") {
    check_property(300, [] {
        const Shape space{pick(2, 60), pick(1, 3)};
        std::vector<Tracked> pool = variables(space);
        for (int step = 0; step < 5; ++step)
            pool.push_back(random_step(pool.back(), pool[pick(0, std::ssize(pool) - 1)]));
        const int64_t first = pick(0, space[0] - 1);
        const int64_t end = pick(first + 1, space[0]);
        const auto [least, most] = std::minmax_element(pool.back().values.begin() + first * space[1],
                                                       pool.back().values.begin() + end * space[1]);
        const ir::Extremes extremes({pool.back().index});
        RC_ASSERT(extremes.least(first, end) <= *least);
        RC_ASSERT(extremes.greatest(first, end) >= *most);
    });
}

TEST_CASE("extremes are tight across the end of a row") {
    const Index item = ir::coordinate(0, 1000000);
    const ir::Extremes extremes({item / 1000 * 4096 + item % 1000});
    CHECK(extremes.least(5990, 700010) == 5 * 4096 + 990);
    CHECK(extremes.greatest(5990, 700010) == 700 * 4096 + 9);
}

TEST_CASE("simplified indices keep their values and lie within their bounds") {
    check_property(2000, [] {
        const Shape space = pick_shape(pick(1, 3), 1, 7);
        for (const Tracked& tracked : random_indices(space)) assert_holds(tracked, space);
    });
}

TEST_CASE("substitution composes indices") {
    check_property(2000, [] {
        const Shape outer_space = pick_shape(2, 2, 12);
        const Shape space = pick_shape(2, 1, 8);
        const Tracked outer = random_indices(outer_space).back();
        const std::vector<Tracked> inner{random_indices(space).back(), random_indices(space).back()};
        const Coords at{inner[0].index % outer_space[0], inner[1].index % outer_space[1]};
        Tracked composed{Index(substitute(outer.index.expr(), at)), {}};
        for (int64_t i = 0; i < element_count(space); ++i) {
            const int64_t row = floor_mod(inner[0].values[i], outer_space[0]);
            composed.values.push_back(
                outer.values[row * outer_space[1] + floor_mod(inner[1].values[i], outer_space[1])]);
        }
        assert_holds(composed, space);
    });
}

TEST_CASE("flattening and unflattening cancel") {
    check_property(500, [] {
        const Shape shape = pick_shape(pick(1, 5), 1, 6);
        const Index position = ir::coordinate(0, element_count(shape));
        RC_ASSERT(to_text(flatten(unflatten(position, shape), shape).expr()) == to_text(position.expr()));
        const Coords at = ir::coordinates(shape);
        const Coords again = unflatten(flatten(at, shape), shape);
        for (size_t i = 0; i < at.size(); ++i) RC_ASSERT(to_text(again[i].expr()) == to_text(at[i].expr()));
    });
}

TEST_CASE("a reshape and its inverse cancel") {
    check_property(500, [] {
        const Shape shape = pick_shape(pick(1, 4), 1, 6);
        const Shape other(shape.rbegin(), shape.rend());
        const Index position = flatten(ir::coordinates(shape), shape);
        const Index again = flatten(unflatten(position, other), other);
        RC_LOG() << to_text(position.expr()) << " became " << to_text(again.expr()) << "\n";
        RC_ASSERT(again.expr().key() == position.expr().key());
    });
}

TEST_CASE("a computed integer saturates before it becomes an index") {
    ir::Builder builder;
    const ir::Value given =
        builder.constant(Array::from_integers(ElementType::Int64, {4}, {INT64_MIN, -2, (int64_t{1} << 32) + 1, 3}));
    const ir::Value clamped =
        builder.map({4}, [&](const Coords& at) { return ir::to_index(load(given, at), -5, 5).expr(); });
    CHECK(builder.host(clamped).integers() == Shape{-5, -2, 5, 3});
}

}  // namespace tp::test
