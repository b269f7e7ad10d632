#include "runtime/ops/helpers/math.hpp"

namespace tp::ops {
namespace {

/// Returns true where the series for expm1 and log1p, up to x^4, are as accurate as the type.
Expr is_near_zero(const Expr& x) {
    return less(abs(x), x.type() == ElementType::Float64 ? 0x1p-13 : 0x1p-5);
}

}  // namespace

ElementType real_type(ElementType type) {
    return type == ElementType::Float32 || element_size(type) < 4 ? ElementType::Float32 : ElementType::Float64;
}

Expr to_real(const Expr& x) {
    return cast(x, real_type(x.type()));
}

Expr number(const Expr& like, double value) {
    return ir::literal(like.type(), value);
}

Expr abs(const Expr& x) {
    return unary(Op::Abs, x);
}

Expr exp(const Expr& x) {
    return unary(Op::Exp, x);
}

Expr log(const Expr& x) {
    return unary(Op::Log, x);
}

Expr sqrt(const Expr& x) {
    return unary(Op::Sqrt, x);
}

Expr square(const Expr& x) {
    return x * x;
}

// These use series near 0, because the usual corrections need exp and log to be more accurate than a GPU's are.
Expr expm1(const Expr& x) {
    return select(is_near_zero(x), x * (1 + x * (0.5 + x * (1.0 / 6 + x * (1.0 / 24)))), exp(x) - 1);
}

Expr log1p(const Expr& x) {
    return select(is_near_zero(x), x * (1 - x * (0.5 - x * (1.0 / 3 - x * 0.25))), log(1 + x));
}

Expr not_below(const Expr& x, const Expr& bound) {
    return select(less(x, bound), bound, x);
}

Expr not_above(const Expr& x, const Expr& bound) {
    return select(less(bound, x), bound, x);
}

Expr logistic(const Expr& x) {
    return unary(Op::Logistic, x);
}

Expr ramp(const Expr& x, double slope, double offset) {
    return not_above(not_below(x * slope + offset, number(x, 0)), number(x, 1));
}

Expr soft_maximum(const Expr& x) {
    return not_below(x, number(x, 0)) + log1p(exp(-abs(x)));
}

Expr is_extreme(const Expr& x, const Expr& extreme) {
    return is_float(x.type()) ? equal(x, extreme) | unary(Op::IsNan, x) : equal(x, extreme);
}

Value each(ir::Builder& builder, const Value& value, const std::function<Expr(const Expr&)>& function) {
    return builder.map(value.shape, [&](const Coords& at) { return function(load(value, at)); });
}

Value converted(ir::Builder& builder, const Value& value, ElementType type) {
    return value.type == type ? value : each(builder, value, [&](const Expr& x) { return cast(x, type); });
}

Value as_reals(ir::Builder& builder, const Value& value) {
    return converted(builder, value, real_type(value.type));
}

Value filled(ir::Builder& builder, const Sizes& shape, const Expr& element) {
    return builder.map(shape, [&](const Coords&) { return element; });
}

}  // namespace tp::ops
