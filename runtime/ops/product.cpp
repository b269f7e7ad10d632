// Convolutions and matrix products.
#include <cmath>

#include "runtime/ops/window.hpp"

namespace tp::ops {
namespace {

template <bool transposed>
Value convolution(Call& c) {
    const Value& x = c.input(0);
    const Value& weights = c.input(1);
    require_rank(x, 3);
    require_rank(weights, x.rank(), x.rank());
    const Shape kernel = part(weights.shape, 2);
    require_shape("the tensor of weights", weights,
                  joined(part(weights.shape, 0, 2), c.integers("kernel_shape", kernel)));
    const Window window = transposed ? transposed_window(c, x, kernel) : sliding_window(c, x, kernel);
    Value y = c.builder.conv(x, weights, window.output,
                             {window.strides, window.dilations, window.pads_begin, c.integer("group", 1), transposed});
    if (!c.has_input(2)) return y;
    const Value& bias = c.input(2);
    require_shape("the bias", bias, {y.shape[1]});
    return c.builder.map(y.shape, [&](const Coords& at) { return load(y, at) + load(bias, {at[1]}); });
}

/// A vector counts as a row on the left and as a column on the right, and that axis is dropped again.
Value matmul(Call& c) {
    const Value& a = c.input(0);
    const Value& b = c.input(1);
    require_rank(a, 1);
    require_rank(b, 1);
    const Value left = a.rank() == 1 ? reshape(c.builder, a, {1, a.shape[0]}) : a;
    const Value right = b.rank() == 1 ? reshape(c.builder, b, {b.shape[0], 1}) : b;
    const Value y = c.builder.matmul(left, right);
    Shape shape = y.shape;
    if (a.rank() == 1) shape.erase(shape.end() - 2);
    if (b.rank() == 1) shape.pop_back();
    return reshape(c.builder, y, shape);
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
