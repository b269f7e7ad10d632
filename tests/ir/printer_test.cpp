#include "runtime/ir/printer.hpp"

#include <doctest/doctest.h>

#include "runtime/ir/building/movement.hpp"

namespace tp::test {

using ir::Coords;
using ir::Value;

TEST_CASE("an expression prints a shared part once") {
    const ir::Index i = ir::coordinate(0, 10);
    const ir::Expr x = load(Value{3, ElementType::Float32, {5, 4}}, {i / 2, clamp(i * 2 - 1, 0, 3)});
    CHECK(to_text(x * x + 0.5) == "t0 = %3[(i0 / 2), clamp((2*i0 + -1), 0, 3)]; add(mul(t0, t0), 0.5)");
}

TEST_CASE("a program prints what its outputs depend on, with names escaped") {
    ir::Builder builder;
    const Value x = builder.input("x\n", ElementType::Float32, {2, 3});
    builder.map({2, 3}, [&](const Coords& at) { return -load(x, at); });
    const Value product = builder.matmul(x, transpose(builder, x, {1, 0}));
    const Value largest = builder.reduce(ir::Op::Max, {2}, {2}, [&](const Coords& at, const Coords& over) {
        return load(product, {at[0], over[0]});
    });
    CHECK(to_text(builder.finish({largest})) ==
          "%0 float32 2x3 = input  # 'x\\n'\n"
          "%2 float32 3x2 = view {3x2 of %0 at 0 by [1, 3] to 0 by [2, 1]}\n"
          "%3 float32 2x2 = matmul %0 %2\n"
          "%4 float32 2 = reduce max over 2: %3[i0, i1]\n"
          "outputs %4\n");
}

}  // namespace tp::test
