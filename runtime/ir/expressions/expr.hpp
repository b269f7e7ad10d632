#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "runtime/ir/expressions/scalar.hpp"
#include "runtime/ir/sizes/size.hpp"

// Scalar expressions: immutable graphs that say how one element is computed. They simplify as they are built.
namespace tp::ir {

struct Node;

/// A handle to an expression. Copies share their nodes.
class Expr {
public:
    /// Wraps a node without simplifying it. Most code should build expressions with the functions below instead.
    explicit Expr(Node node);

    const Node* operator->() const { return node_.get(); }
    ElementType type() const;
    /// A hash of the structure. Expressions with equal keys are treated as the same expression.
    uint64_t key() const;

private:
    std::shared_ptr<const Node> node_;
};

struct Node {
    Op op = Op::Literal;
    ElementType type = ElementType::Int32;
    /// The value of a Literal or Parameter, the number of a Coordinate, or the ValueId of a Load.
    Scalar immediate;
    /// The operands. A Load has one coordinate for each axis.
    std::vector<Expr> args;
    /// The value of a Length, the constant term of a Linear, the divisor of a FloorDiv or FloorMod, or the threshold of
    /// an AtLeast.
    Size number;
    /// A Linear has a factor for each argument here, and a Clamp has its two limits.
    Sizes constants;
    /// If the node is an index, its value always lies within these inclusive bounds.
    Size low = INT32_MIN;
    Size high = INT32_MAX;
    uint64_t key = 0;
    /// Whether its value, or that of a node under it, depends on a size that is not fixed.
    bool follows_lengths = false;
};

inline ElementType Expr::type() const {
    return node_->type;
}
inline uint64_t Expr::key() const {
    return node_->key;
}

/// A literal whose value is already in the type's range and precision.
Expr literal(ElementType type, Scalar value);

/// Converts `value` to a literal of `type`. A float16 literal keeps float32's precision.
Expr literal(ElementType type, double value);

/// A constant that a shader takes as a uniform, so that layers which differ only in it share a program. It simplifies
/// as a literal does.
Expr parameter(ElementType type, Scalar value);

/// A size as a number of `type`.
Expr length(const Size& size, ElementType type = ElementType::Int32);

/// The value, if `expr` is a literal or a parameter.
std::optional<Scalar> literal_value(const Expr& expr);

/// The size, if `expr` is an int32 or int64 that is one.
std::optional<Size> size_value(const Expr& expr);

/// Applies an operation. It throws Fault::Type unless the operands have one type, which the operation takes (see Op).
Expr unary(Op op, const Expr& a);
Expr binary(Op op, const Expr& a, const Expr& b);

/// Converts to another type, as convert() describes.
Expr cast(const Expr& value, ElementType type);

/// Reads the same bits as another type of the same size. A bool counts as the byte 0 or 1.
Expr reinterpret(const Expr& value, ElementType type);

/// Picks one of two values. Both are always evaluated, which is safe because a load out of range is harmless.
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

/// Lists each distinct node under the roots once, with arguments before the nodes that use them.
std::vector<Expr> post_order(const std::vector<Expr>& roots);

/// Whether the expression only picks among loads and literals by coordinates, and does no arithmetic on elements.
bool only_moves(const Expr& expr);

/// Rebuilds an expression from the leaves up, simplifying again. `replace` is called for each leaf, and may return an
/// expression to put in its place. A load counts as a leaf, and its coordinates have been rebuilt by then.
Expr rewrite(const Expr& root, const std::function<std::optional<Expr>(const Expr&)>& replace);

}  // namespace tp::ir
