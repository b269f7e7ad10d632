#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "runtime/ir/expressions/scalar.hpp"

// Scalar expressions: immutable graphs that say how one element is computed. They simplify as they are built.
namespace tp::ir {

struct Node;

class Expr {
public:
    /// For expr.cpp and index.cpp; everything else builds expressions with the functions below.
    explicit Expr(Node node);

    const Node* operator->() const { return node_.get(); }
    ElementType type() const;
    /// Equal for expressions of the same structure.
    uint64_t key() const;

private:
    std::shared_ptr<const Node> node_;
};

struct Node {
    Op op = Op::Literal;
    ElementType type = ElementType::Int32;
    /// Literal, Parameter: the value. Coordinate: its number. Load: the value's id. Linear: the constant term.
    /// FloorDiv, FloorMod: the divisor. AtLeast: the threshold.
    Scalar immediate;
    /// A Load has one for each axis.
    std::vector<Expr> args;
    /// Linear: a factor for each argument. Clamp: the two limits.
    std::vector<int64_t> constants;
    /// Inclusive bounds, for an index.
    int64_t low = INT32_MIN;
    int64_t high = INT32_MAX;
    uint64_t key = 0;
};

inline ElementType Expr::type() const {
    return node_->type;
}
inline uint64_t Expr::key() const {
    return node_->key;
}

Expr literal(ElementType type, Scalar value);

/// `value` as a literal of `type`. For float16 it keeps float32's precision.
Expr literal(ElementType type, double value);

/// A float32 that follows from a tensor's extents, such as the count a mean divides by. Unlike a literal it stays out
/// of a shader's text where shapes are free, so that a resize compiles nothing.
Expr parameter(double value);

/// The value, if `expr` is a literal.
std::optional<Scalar> literal_value(const Expr& expr);

/// Operands must have one type, which the operation must take (see Op); otherwise Fault::Type.
Expr unary(Op op, const Expr& a);
Expr binary(Op op, const Expr& a, const Expr& b);

Expr cast(const Expr& value, ElementType type);

/// The same bits as a type of the same size. A bool counts as the byte 0 or 1.
Expr reinterpret(const Expr& value, ElementType type);

/// Both sides are always evaluated; loads out of range are harmless.
Expr select(const Expr& condition, const Expr& if_true, const Expr& if_false);

// A number beside an expression takes the expression's type.
#define TP_EXPR_BINARY(function, op)                     \
    inline Expr function(const Expr& a, const Expr& b) { \
        return binary(op, a, b);                         \
    }                                                    \
    inline Expr function(const Expr& a, double b) {      \
        return binary(op, a, literal(a.type(), b));      \
    }                                                    \
    inline Expr function(double a, const Expr& b) {      \
        return binary(op, literal(b.type(), a), b);      \
    }
TP_EXPR_BINARY(operator+, Op::Add)
TP_EXPR_BINARY(operator-, Op::Sub)
TP_EXPR_BINARY(operator*, Op::Mul)
TP_EXPR_BINARY(operator/, Op::Div)
TP_EXPR_BINARY(operator&, Op::And)
TP_EXPR_BINARY(operator|, Op::Or)
TP_EXPR_BINARY(less, Op::Less)
TP_EXPR_BINARY(less_equal, Op::LessEqual)
TP_EXPR_BINARY(equal, Op::Equal)
TP_EXPR_BINARY(minimum, Op::Min)
TP_EXPR_BINARY(maximum, Op::Max)
#undef TP_EXPR_BINARY

inline Expr operator-(const Expr& a) {
    return unary(Op::Neg, a);
}
inline Expr operator!(const Expr& a) {
    return unary(Op::Not, a);
}

/// Each distinct node under the roots once, arguments first.
std::vector<Expr> post_order(const std::vector<Expr>& roots);

/// True if it does no arithmetic on values, and only picks among loads and literals by their coordinates.
bool only_moves(const Expr& expr);

/// Rebuilds an expression from the leaves up, simplifying again. `replace` sees each leaf (a load with its coordinates
/// already rebuilt), and may give an expression in its place.
Expr rewrite(const Expr& root, const std::function<std::optional<Expr>(const Expr&)>& replace);

}  // namespace tp::ir
