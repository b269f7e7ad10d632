// Arithmetic, comparisons, logic, mathematical functions and conversions.
#include <numbers>

#include "runtime/ops/helpers/math.hpp"
#include "runtime/ops/table.hpp"

namespace tp::ops {
namespace {

using Elements = std::vector<Expr>;
using Input = const Value& (Call::*)(size_t) const;

template <Op op, Input input = &Call::input>
Value unary_op(Call& c) {
    return each(c.builder, (c.*input)(0), [](const Expr& x) { return unary(op, x); });
}

template <Expr (*function)(const Expr&), Input input = &Call::floats>
Value function_of(Call& c) {
    return each(c.builder, (c.*input)(0), function);
}

/// Returns the second input, aligned for broadcasting. Before opset 7, 'axis' says where its axes begin among the first
/// input's.
Value second_operand(Call& c) {
    const Value& b = c.input(1);
    if (!c.flag("broadcast") || !c.has("axis") || b.count() == 1) return b;
    const int rank = c.input(0).rank();
    const int64_t trailing = rank - b.rank() - in_range("'axis'", c.axis(rank, 0), 0, rank - b.rank());
    return reshape(c.builder, b, joined(b.shape, Sizes(trailing, 1)));
}

Value pairwise(Call& c, const std::function<Expr(const Expr&, const Expr&)>& function) {
    return c.builder.elementwise({c.input(0), second_operand(c)},
                                 [&](const Elements& x) { return function(x[0], x[1]); });
}

template <Op op, Input input = &Call::input>
Value binary_op(Call& c) {
    (c.*input)(0);
    return pairwise(c, [](const Expr& a, const Expr& b) { return binary(op, a, b); });
}

template <Op op>
Value swapped(Call& c) {
    return pairwise(c, [](const Expr& a, const Expr& b) { return binary(op, b, a); });
}

Expr power(const Expr& base, const Expr& exponent) {
    const ElementType type = base.type();
    if (type == exponent.type()) return binary(Op::Pow, base, exponent);
    if (is_integer(type) && is_integer(exponent.type())) return binary(Op::Pow, base, cast(exponent, type));
    const ElementType real = exponent.type() == ElementType::Float64 ? exponent.type() : real_type(type);
    Expr result = cast(binary(Op::Pow, cast(base, real), cast(exponent, real)), type);
    if (is_float(type)) return result;
    // A whole power of an integer may have more digits than the real type holds, so it is computed in integers.
    return select(equal(unary(Op::Floor, exponent), exponent), binary(Op::Pow, base, cast(exponent, type)), result);
}

Value pow(Call& c) {
    const Value& base = c.numbers(0);
    const Value& exponent = c.numbers(1);
    if (exponent.count() != 1 || exponent.rank() > base.rank()) return pairwise(c, power);
    return each(c.builder, base, [&](const Expr& x) { return power(x, c.scalar(1)); });
}

Value mod(Call& c) {
    return pairwise(c, [&](const Expr& a, const Expr& b) {
        Expr rest = binary(Op::Rem, a, b);
        if (c.flag("fmod") || is_unsigned_integer(a.type())) return rest;
        return select((less(rest, 0) & less(0, b)) | (less(0, rest) & less(b, 0)), rest + b, rest);
    });
}

Value bit_shift(Call& c) {
    const Op op = c.text("direction") == "LEFT" ? Op::ShiftLeft : Op::ShiftRight;
    const ElementType type = c.indices(0).type;
    require_same_type(c.input(0), c.input(1));
    const ElementType bits = element_size(type) == 8 ? ElementType::Uint64 : ElementType::Uint32;
    return pairwise(c, [&](const Expr& a, const Expr& b) {
        if (is_unsigned_integer(type)) return binary(op, a, b);
        // The shift is done unsigned, so a negative count acts as one larger than the width. A right shift of a
        // negative number must fill with ones, so it shifts the complement.
        const auto shifted = [&](const Expr& x) { return cast(binary(op, cast(x, bits), cast(b, bits)), type); };
        if (op == Op::ShiftLeft) return shifted(a);
        return select(less(a, 0), unary(Op::Not, shifted(unary(Op::Not, a))), shifted(a));
    });
}

/// Combines all the inputs with `op`, in a chain of maps if there are many. Partial results of float16 are kept in
/// float32.
Value fold_inputs(Call& c, Op op, bool average) {
    const std::vector<Value> inputs = c.inputs();
    const ElementType type = c.numbers(0).type;
    const ElementType working = is_float(type) ? real_type(type) : type;
    if (inputs.size() == 1) return inputs[0];
    std::vector<Value> group;
    for (size_t i = 0; i < inputs.size(); ++i) {
        group.push_back(inputs[i]);
        const bool last = i + 1 == inputs.size();
        if (!last && group.size() < ir::kMaxOperands) continue;
        group = {c.builder.elementwise(group, [&](const Elements& x) {
            Expr total = cast(x[0], working);
            for (size_t k = 1; k < x.size(); ++k) total = binary(op, total, cast(x[k], working));
            return last ? cast(average ? total / static_cast<double>(inputs.size()) : total, type) : total;
        })};
    }
    return group[0];
}

template <Op op>
Value variadic(Call& c) {
    return fold_inputs(c, op, false);
}

Value mean(Call& c) {
    c.floats(0);
    return fold_inputs(c, Op::Add, true);
}

Value where(Call& c) {
    return c.builder.elementwise({c.booleans(0), c.input(1), c.input(2)},
                                 [](const Elements& x) { return select(x[0], x[1], x[2]); });
}

/// Rounds a float32 to the nearest bfloat16, with ties to even. That is its upper half.
Expr rounded_to_bfloat16(const Expr& x) {
    const Expr bits = reinterpret(x, ElementType::Uint32);
    const Expr odd = binary(Op::ShiftRight, bits, number(bits, 16)) & 1;
    return select(unary(Op::IsNan, x), x, reinterpret((bits + odd + 0x7FFF) & 0xFFFF0000, x.type()));
}

Value cast_to(Call& c) {
    const Value y = converted(c.builder, c.input(0), c.type("to", ElementType::Undefined));
    return c.integer("to") == static_cast<int64_t>(ElementType::Bfloat16) ? each(c.builder, y, rounded_to_bfloat16) : y;
}

Value bit_cast(Call& c) {
    return each(c.builder, c.input(0), [&](const Expr& x) { return reinterpret(x, c.type("to", x.type())); });
}

Value cast_like(Call& c) {
    return converted(c.builder, c.input(0), c.input(1).type);
}

Value is_inf(Call& c) {
    return each(c.builder, c.floats(0), [&](const Expr& x) {
        const auto detects = [&](const char* name, ir::Scalar infinity) {
            return ir::literal(ElementType::Bool, c.flag(name, true) ? 1.0 : 0.0) &
                   equal(x, literal(x.type(), infinity));
        };
        return detects("detect_negative", ir::lowest(x.type())) | detects("detect_positive", ir::highest(x.type()));
    });
}

Expr ceil(const Expr& x) {
    return -unary(Op::Floor, -x);
}

Expr reciprocal(const Expr& x) {
    return 1 / x;
}

Expr sign(const Expr& x) {
    return select(less(0, x), number(x, 1), select(less(x, 0), number(x, -1), x));
}

Expr with_sign_of(const Expr& x, const Expr& magnitude) {
    return select(less(x, 0), -magnitude, magnitude);
}

Expr tan(const Expr& x) {
    return unary(Op::Sin, x) / unary(Op::Cos, x);
}

// The half-angle forms keep the argument of atan within [-1, 1].
Expr asin(const Expr& x) {
    return 2 * unary(Op::Atan, x / (1 + sqrt((1 - x) * (1 + x))));
}

Expr acos(const Expr& x) {
    const Expr angle = 2 * unary(Op::Atan, sqrt((1 - abs(x)) / (1 + abs(x))));
    return select(less(x, 0), std::numbers::pi - angle, angle);
}

/// Returns (exp(|x|) + sign * exp(-|x|)) / 2, which stays finite for slightly larger |x| than exp(|x|) does.
Expr hyperbolic(const Expr& x, double sign) {
    const Expr root = exp(abs(x) * 0.5);
    return root * 0.5 * root + sign * 0.5 / square(root);
}

Expr sinh(const Expr& x) {
    return select(less(abs(x), 1), (expm1(x) - expm1(-x)) * 0.5, with_sign_of(x, hyperbolic(x, -1)));
}

Expr cosh(const Expr& x) {
    return hyperbolic(x, 1);
}

/// Returns log(2x) for large x, and otherwise `nearer`. There asinh and acosh both equal log(2x), and x squared could
/// overflow.
Expr or_far_logarithm(const Expr& x, const Expr& nearer) {
    return select(less(1e8, x), log(x) + std::numbers::ln2, nearer);
}

Expr asinh(const Expr& x) {
    return with_sign_of(x, or_far_logarithm(abs(x), log1p(abs(x) + square(x) / (1 + sqrt(1 + square(x))))));
}

Expr acosh(const Expr& x) {
    return or_far_logarithm(x, log1p(x - 1 + sqrt(x - 1) * sqrt(x + 1)));
}

Expr atanh(const Expr& x) {
    return (log1p(x) - log1p(-x)) * 0.5;
}

constexpr AttributeRule kBroadcast = attr::flag("broadcast").before(7);
constexpr AttributeRule kAxis = attr::integer("axis").before(7);
// These two matter only to 8-bit floats, which are refused by type.
constexpr AttributeRule kSaturate = attr::flag("saturate").from(19);
constexpr AttributeRule kRoundMode = attr::text("round_mode", "up|down|nearest").from(24);

constexpr Row kRows[] = {
    {"Add", 1, 2, 1, binary_op<Op::Add>, {kBroadcast, kAxis}},
    {"Sub", 1, 2, 1, binary_op<Op::Sub>, {kBroadcast, kAxis}},
    {"Mul", 1, 2, 1, binary_op<Op::Mul>, {kBroadcast, kAxis}},
    {"Div", 1, 2, 1, binary_op<Op::Div>, {kBroadcast, kAxis}},
    {"Pow", 1, 2, 1, pow, {kBroadcast, kAxis}},
    {"Mod", 10, 2, 1, mod, {attr::flag("fmod")}},
    {"Sum", 1, {1, kUnlimited}, 1, variadic<Op::Add>},
    {"Min", 1, {1, kUnlimited}, 1, variadic<Op::Min>},
    {"Max", 1, {1, kUnlimited}, 1, variadic<Op::Max>},
    {"Mean", 1, {1, kUnlimited}, 1, mean},

    {"Equal", 1, 2, 1, binary_op<Op::Equal>, {kBroadcast, kAxis}},
    {"Less", 1, 2, 1, binary_op<Op::Less>, {kBroadcast, kAxis}},
    {"Greater", 1, 2, 1, swapped<Op::Less>, {kBroadcast, kAxis}},
    {"LessOrEqual", 12, 2, 1, binary_op<Op::LessEqual>},
    {"GreaterOrEqual", 12, 2, 1, swapped<Op::LessEqual>},
    {"IsNaN", 9, 1, 1, unary_op<Op::IsNan>},
    {"IsInf", 10, 1, 1, is_inf, {attr::flag("detect_negative"), attr::flag("detect_positive")}},
    {"Where", 9, 3, 1, where},

    {"And", 1, 2, 1, binary_op<Op::And, &Call::booleans>, {kBroadcast, kAxis}},
    {"Or", 1, 2, 1, binary_op<Op::Or, &Call::booleans>, {kBroadcast, kAxis}},
    {"Xor", 1, 2, 1, binary_op<Op::Xor, &Call::booleans>, {kBroadcast, kAxis}},
    {"Not", 1, 1, 1, unary_op<Op::Not, &Call::booleans>},
    {"BitwiseAnd", 18, 2, 1, binary_op<Op::And, &Call::indices>},
    {"BitwiseOr", 18, 2, 1, binary_op<Op::Or, &Call::indices>},
    {"BitwiseXor", 18, 2, 1, binary_op<Op::Xor, &Call::indices>},
    {"BitwiseNot", 18, 1, 1, unary_op<Op::Not, &Call::indices>},
    {"BitShift", 11, 2, 1, bit_shift, {attr::text("direction", "LEFT|RIGHT").required()}},

    {"Abs", 1, 1, 1, unary_op<Op::Abs>},
    {"Neg", 1, 1, 1, unary_op<Op::Neg>},
    {"Sign", 9, 1, 1, function_of<sign, &Call::numbers>},
    {"Floor", 1, 1, 1, unary_op<Op::Floor>},
    {"Ceil", 1, 1, 1, function_of<ceil>},
    {"Round", 11, 1, 1, unary_op<Op::Round>},
    {"Reciprocal", 1, 1, 1, function_of<reciprocal>},
    {"Sqrt", 1, 1, 1, unary_op<Op::Sqrt>},
    {"Exp", 1, 1, 1, unary_op<Op::Exp>},
    {"Log", 1, 1, 1, unary_op<Op::Log>},
    {"Erf", 9, 1, 1, unary_op<Op::Erf>},
    {"Sin", 7, 1, 1, unary_op<Op::Sin>},
    {"Cos", 7, 1, 1, unary_op<Op::Cos>},
    {"Tan", 7, 1, 1, function_of<tan>},
    {"Asin", 7, 1, 1, function_of<asin>},
    {"Acos", 7, 1, 1, function_of<acos>},
    {"Atan", 7, 1, 1, unary_op<Op::Atan>},
    {"Sinh", 9, 1, 1, function_of<sinh>},
    {"Cosh", 9, 1, 1, function_of<cosh>},
    {"Tanh", 1, 1, 1, unary_op<Op::Tanh>},
    {"Asinh", 9, 1, 1, function_of<asinh>},
    {"Acosh", 9, 1, 1, function_of<acosh>},
    {"Atanh", 9, 1, 1, function_of<atanh>},

    {"Cast", 6, 1, 1, cast_to, {attr::element_type("to").required(), kSaturate, kRoundMode}},
    {"BitCast", 26, 1, 1, bit_cast, {attr::element_type("to").required()}},
    {"CastLike", 15, 2, 1, cast_like, {kSaturate, kRoundMode}},
};

}  // namespace

Family elementwise_family() {
    return {"Elementwise", kRows};
}

}  // namespace tp::ops
