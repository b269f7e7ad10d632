#include "runtime/ops/helpers/contractions.hpp"

#include "runtime/ops/helpers/sliding_window.hpp"

namespace tp::ops {

Value convolve(const Call& c, const Value& x, const Value& weights, bool transposed) {
    const Window window = convolution_window(c, x, weights, transposed);
    return c.builder.conv(x, weights, window.output,
                          {window.strides, window.dilations, window.pads_begin, c.integer("group", 1), transposed});
}

Value with_bias(const Call& c, const Value& y, size_t i) {
    if (!c.has_input(i)) return y;
    const Value& bias = c.input(i);
    require_shape("the bias", bias, {y.shape[1]});
    return c.builder.map(y.shape, [&](const Coords& at) { return load(y, at) + load(bias, {at[1]}); });
}

Value matrix_product(ir::Builder& builder, const Value& a, const Value& b) {
    require_rank(a, 1);
    require_rank(b, 1);
    const Value left = a.rank() == 1 ? reshape(builder, a, {1, a.shape[0]}) : a;
    const Value right = b.rank() == 1 ? reshape(builder, b, {b.shape[0], 1}) : b;
    const Value y = builder.matmul(left, right);
    Sizes shape = y.shape;
    if (a.rank() == 1) shape.erase(shape.end() - 2);
    if (b.rank() == 1) shape.pop_back();
    return reshape(builder, y, shape);
}

}  // namespace tp::ops
