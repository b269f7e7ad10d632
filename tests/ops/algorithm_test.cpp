// Compares operators that lower to an algorithm with plain loops, at sizes that the public suites leave out.
#include <algorithm>
#include <cmath>
#include <complex>
#include <numbers>
#include <numeric>

#include "tests/ops/single_operator.hpp"

namespace tp::test {
namespace {

using enum ElementType;
using namespace std::string_literals;

std::vector<Array> at_run_time(const Single& single) {
    return evaluate(single.open_model(), single.inputs);
}

}  // namespace

TEST_CASE("TopK is a stable sort, of any length") {
    for (const int64_t length : {1, 2, 3, 17, 64, 1001}) {
        const Array x = random_array({length}, 1, Int32);
        for (const int64_t largest : {0, 1}) {
            Shape order(length);
            std::iota(order.begin(), order.end(), 0);
            std::ranges::stable_sort(order, {}, [&](int64_t i) { return largest ? -x.integer(i) : x.integer(i); });
            for (const int64_t k : {int64_t{0}, int64_t{1}, (length + 2) / 3, length}) {
                INFO(k, " of ", length);
                CHECK(Single{21, "TopK", {x, int64s({k})}, {{"largest", largest}}, 2}.result(1).integers() ==
                      Shape(order.begin(), order.begin() + k));
            }
        }
    }
    CHECK(Single{9, "TopK", {row({1, NAN, INFINITY})}, {{"k", int64_t{2}}}, 2}.values(1) == Values{1, 2});
}

TEST_CASE("CumSum carries across its passes") {
    const Array x = random_array({1000}, 1, Int64);
    Shape sums = x.integers();
    std::exclusive_scan(sums.rbegin(), sums.rend(), sums.rbegin(), int64_t{0});
    const Single single{21, "CumSum", {x, int64s({0})}, {{"exclusive", int64_t{1}}, {"reverse", int64_t{1}}}};
    CHECK(single.result().integers() == sums);
}

TEST_CASE("a scatter keeps the last update or combines all, and drops those out of range") {
    constexpr int64_t kLength = 70;
    const Array x = random_array({kLength}, 1, Int32);
    const Array indices = random_array({999}, 2, Int64);
    const Array updates = random_array({999}, 3, Int32);
    for (const std::string reduction : {"none", "add", "min"}) {
        Shape expected = x.integers();
        for (int64_t i = 0; i < indices.count(); ++i) {
            if (indices.integer(i) < -kLength || indices.integer(i) >= kLength) continue;
            int64_t& target = expected[(indices.integer(i) + kLength) % kLength];
            const int64_t update = updates.integer(i);
            target = reduction == "none" ? update : reduction == "add" ? target + update : std::min(target, update);
        }
        CHECK(at_run_time({21, "ScatterElements", {x, indices, updates}, {{"reduction", reduction}}})[0].integers() ==
              expected);
    }
    const Array far = Array::from_integers(Int64, {3, 2}, {0, 2, INT64_MIN, 0, int64_t{1} << 32, 1});
    CHECK(at_run_time({21, "ScatterND", {floats({2, 2}, {1, 2, 3, 4}), far, row({7, 8, 9})}})[0].reals() ==
          Values{1, 2, 3, 4});
    CHECK(Single{21, "ScatterElements", {row({1, 2, 3}), int64s({-1, 2}), row({7, 8})}}.values() == Values{1, 2, 8});
}

TEST_CASE("sorts, scans and scatters of millions lower to few primitives") {
    const int64_t n = int64_t{1} << 22;
    ModelBuilder m;
    const TensorIndex x = m.input("x", {n});
    const TensorIndex order = m.op("TopK", {m.op("CumSum", {x, m.ints({0})}), m.ints({n})}, {}, 2)[1];
    const ir::Program program = ops::lower(m.finish({m.op("ScatterElements", {x, order, x})}), {{{n}}});
    CHECK(program.definitions.size() < 100);
    for (const ir::Definition& definition : program.definitions) {
        const auto* reduce = definition.as<ir::Reduce>();
        CHECK(definition.value.count() * (reduce != nullptr ? element_count(reduce->extents.lengths()) : 1) <= n);
    }
}

TEST_CASE("integer products are exact at any depth") {
    for (const int64_t depth : {257, 258, 259, 4112, 4113, 16448, 16449}) {
        const Array a = Array::from_integers(Uint8, {1, depth}, Shape(depth, 255));
        const Array b = Array::from_integers(Int8, {depth, 1}, Shape(depth, -128));
        const Single single{21, "MatMulInteger", {a, b, kOmitted, Array::from_integers(Int8, {}, {127})}};
        CHECK(single.result().integer(0) == -255 * depth * 255);
    }
}

TEST_CASE("quantising takes ties to even before the zero point, and saturates") {
    const Array zero = Array::from_integers(Int8, {}, {1});
    CHECK(Single{21, "QuantizeLinear", {row({1.5, 4.5, -1.5, 1e30, -INFINITY}), floats({}, {3}), zero}}.values() ==
          Values{1, 3, 1, 127, -128});
}

TEST_CASE("a transform split by factors equals the plain sum") {
    for (const int64_t length : {1, 67, 400, 67 * 3}) {
        const Array x = random_array({1, length, 2});
        const Values y = Single{21, "DFT", {x}}.values();
        double worst = 0;
        for (int64_t k = 0; k < length; ++k) {
            std::complex<double> error(y[2 * k], y[2 * k + 1]);
            for (int64_t j = 0; j < length; ++j) {
                const double angle = -2 * std::numbers::pi * static_cast<double>(j * k) / static_cast<double>(length);
                error -= std::complex(x.real(2 * j), x.real(2 * j + 1)) * std::polar(1.0, angle);
            }
            worst = std::max(worst, std::abs(error));
        }
        CHECK(worst < 2e-5);
    }
    check_mentions(refusal([] { Single{21, "DFT", {random_array({1, 1031, 1})}}.result(); }), "prime factor");
}

TEST_CASE("a recurrence runs each sequence to its own length, in both directions") {
    // With these weights and Relu, each direction keeps a running sum.
    const Array ones = floats({2, 1, 1}, {1, 1});
    const Single single{
        21,
        "RNN",
        {floats({2, 3, 1}, {1, 2, 4, 8, 16, 32}), ones, ones, kOmitted, Array::from_integers(Int32, {2}, {3, 2})},
        {{"direction", "bidirectional"s}, {"layout", int64_t{1}}, {"activations", std::vector{"Relu"s, "Relu"s}}},
        2};
    CHECK(single.values(0) == Values{1, 7, 3, 6, 7, 4, 8, 24, 24, 16, 0, 0});
    CHECK(single.values(1) == Values{7, 7, 24, 24});
}

TEST_CASE("Einsum contracts by matrix products, and checks its equation") {
    const auto einsum = [](const std::string& equation) {
        const Array square = floats({2, 2}, {1, 2, 3, 4});
        return Single{21, "Einsum", {square, square, row({1, 10})}, {{"equation", equation}}};
    };
    CHECK(einsum("ij,jk,k").values() == Values{107, 235});
    CHECK(einsum("ii,...k,k->...").values() == Values{105, 215});
    CHECK(multiply_adds(einsum("ij,jk,k").program()) == 12);
    for (const char* bad : {"ij,jk", "ij,jk,kl", "ij,jk,k->z", "ij,jk,k->ii", "i.,jk,k", "ijkl...,jk,k"}) {
        check_mentions(refusal([&] { einsum(bad).result(); }), "Einsum");
    }
}

TEST_CASE("Det pivots") {
    CHECK(Single{21, "Det", {floats({3, 3}, {0, 2, 0, 0, 0, 4, 8, 1, 1})}}.values() == Values{64});
    CHECK(Single{21, "Det", {floats({2, 2}, {0, 1, 0, 2})}}.values() == Values{0});
}

TEST_CASE("BitCast keeps the bits of a float16") {
    const Array halves = Array::from_doubles(Float16, {2}, {1, -2});
    const Array bits = Single{26, "BitCast", {halves}, {{"to", static_cast<int64_t>(Int16)}}}.result();
    CHECK(bits.integers() == Shape{0x3c00, -0x4000});
    CHECK(Single{26, "BitCast", {bits}, {{"to", static_cast<int64_t>(Float16)}}}.values() == Values{1, -2});
    check_mentions(refusal([&] { Single{26, "BitCast", {bits}, {{"to", int64_t{1}}}}.result(); }), "another size");
}

}  // namespace tp::test
