// Convolutions and matrix products.
#include <cmath>

#include "runtime/ops/helpers/contractions.hpp"
#include "runtime/ops/helpers/sliding_window.hpp"

namespace tp::ops {
namespace {

template <bool transposed>
Value convolution(Call& c) {
    const Value& x = c.input(0);
    return with_bias(c, convolve(c, x, c.input(1), transposed), 2);
}

Value matmul(Call& c) {
    const Value& a = c.input(0);
    return matrix_product(c.builder, a, c.input(1));
}

/// Each element of the image is the sum of the blocks that cover it.
Value col2im(Call& c) {
    const Value& x = c.numbers(0);
    require_rank(x, 3, 3);
    const Sizes image = c.host_integers(1, kMaxRank - 2);
    const Shape block = c.host_integers(2);
    element_count(image);
    const Window window = sliding_window(c, {0, x.type, joined({1, 1}, image)}, block);
    const int64_t taps = element_count(block);
    require_shape("the tensor of columns", x, {x.shape[0], x.shape[1] / taps * taps, element_count(window.output)});
    const Sizes shape = joined({x.shape[0], x.shape[1] / taps}, image);
    return c.builder.reduce(Op::Add, shape, block, [&](const Coords& at, const Coords& over) {
        Coords column;
        Expr covers = ir::literal(ElementType::Bool, 1.0);
        for (size_t axis = 0; axis < block.size(); ++axis) {
            const Index start = at[axis + 2] + window.pads_begin[axis] - over[axis] * window.dilations[axis];
            const Index nth = start / window.strides[axis];
            covers = covers & inside(nth, 0, window.output[axis]) & !at_least(start % window.strides[axis], 1);
            column.push_back(clamp(nth, 0, window.output[axis] - 1));
        }
        return select(covers, load(x, {at[0], at[1] * taps + flatten(over, block), flatten(column, window.output)}),
                      ir::literal(x.type, 0.0));
    });
}

Value gemm(Call& c) {
    const auto matrix = [&](size_t i, const char* transposed) {
        require_rank(c.input(i), 2, 2);
        return c.flag(transposed) ? transpose(c.builder, c.input(i), {1, 0}) : c.input(i);
    };
    const Value a = matrix(0, "transA");
    Value y = c.builder.matmul(a, matrix(1, "transB"));
    const double alpha = c.real("alpha", 1);
    const double beta = c.has_input(2) ? c.real("beta", 1) : 0;
    for (const double factor : {alpha, beta}) {
        if (is_float(y.type) || (std::floor(factor) == factor && (factor >= 0 || is_signed_integer(y.type)))) continue;
        fail(Fault::Unsupported, "a factor of {} is not supported for {}; cast to float32", factor, to_string(y.type));
    }
    if (c.has_input(2)) require_broadcasts_to("the input C", c.input(2), y.shape);
    if (alpha == 1 && beta == 0) return y;
    return c.builder.map(y.shape, [&](const Coords& at) {
        const Expr product = load(y, at) * alpha;
        return beta == 0 ? product : product + load_broadcast(c.input(2), at) * beta;
    });
}

using namespace attr;

constexpr Row kRows[] = {
    {"Conv", 1, {2, 3}, 1, convolution<false>, {kAutoPad, kKernelShape, kStrides, kDilations, kPads, integer("group")}},
    {"ConvTranspose",
     1,
     {2, 3},
     1,
     convolution<true>,
     {kAutoPad, kKernelShape, kStrides, kDilations, kPads, integer("group"), integers("output_padding"),
      integers("output_shape")}},
    {"Col2Im", 18, 3, 1, col2im, {kStrides, kDilations, kPads}},
    {"MatMul", 1, 2, 1, matmul},
    {"Gemm",
     1,
     {2, 3},
     1,
     gemm,
     {real("alpha"), real("beta"), integer("transA"), integer("transB"), flag("broadcast").before(7)}},
};

}  // namespace

Family product_family() {
    return {"Convolution and matrix products", kRows};
}

}  // namespace tp::ops
