// Operators that ONNX once had as experiments. Converters from Caffe and Core ML wrote them, and ONNX Runtime runs
// them.
#include "runtime/ops/helpers/axes.hpp"
#include "runtime/ops/helpers/math.hpp"
#include "runtime/ops/table.hpp"

namespace tp::ops {
namespace {

Value image_scaler(Call& c) {
    const Value& x = c.floats(0);
    require_rank(x, 4, 4);
    const std::vector<double> numbers = c.reals("bias");
    if (!numbers.empty()) require_length("'bias'", numbers.size(), x.shape[1]);
    const Value bias = c.builder.constant(Array::from_doubles(x.type, {std::ssize(numbers)}, numbers));
    return c.builder.map(x.shape, [&](const Coords& at) {
        const Expr scaled = load(x, at) * c.real("scale", 1);
        return numbers.empty() ? scaled : scaled + load(bias, {at[1]});
    });
}

/// The border is left, top, right and bottom. 'scale' is the result's height and width, and overrides the last two.
Value crop(Call& c) {
    Value x = c.input(0);
    require_rank(x, 4, 4);
    const Shape border = c.integers("border");
    const Shape size = c.integers("scale");
    require_length("'border'", border.size(), 4);
    if (!size.empty()) require_length("'scale'", size.size(), 2);
    for (const int axis : {2, 3}) {
        const Size start = in_range("a border", border[3 - axis], 0, x.shape[axis]);
        const Size rest = x.shape[axis] - start;
        x = section(c.builder, x, axis, start,
                    size.empty() ? rest - in_range("a border", border[5 - axis], 0, rest)
                                 : in_range("'scale'", size[axis - 2], 0, rest));
    }
    return x;
}

/// Gives alpha * function(beta * x).
template <Expr (*function)(const Expr&)>
Value scaled(Call& c) {
    return each(c.builder, c.floats(0),
                [&](const Expr& x) { return function(x * c.real("beta", 1)) * c.real("alpha", 1); });
}

Expr tanh(const Expr& x) {
    return unary(Op::Tanh, x);
}

Value affine(Call& c) {
    return each(c.builder, c.floats(0), [&](const Expr& x) { return x * c.real("alpha", 1) + c.real("beta"); });
}

Value scale(Call& c) {
    return each(c.builder, c.floats(0), [&](const Expr& x) { return x * c.real("scale", 1); });
}

using namespace attr;

constexpr Row kRows[] = {
    {"ImageScaler", 1, 1, 1, image_scaler, {real("scale"), reals("bias")}},
    {"Crop", 1, 1, 1, crop, {integers("border").required(), integers("scale")}},
    {"Affine", 1, 1, 1, affine, {real("alpha"), real("beta")}},
    {"Scale", 1, 1, 1, scale, {real("scale")}},
    {"ScaledTanh", 1, 1, 1, scaled<tanh>, {real("alpha"), real("beta")}},
    {"ParametricSoftplus", 1, 1, 1, scaled<soft_maximum>, {real("alpha"), real("beta")}},
    {"DynamicSlice",
     1,
     {3, 4},
     1,
     [](Call& c) {
         return c.hand_over("Slice", 10, {c.input(0), c.input(1), c.input(2), c.optional_input(3)});
     }},
};

}  // namespace

Family experimental_family() {
    return {"Once experimental", kRows};
}

}  // namespace tp::ops
