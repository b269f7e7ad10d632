#include "runtime/ir/expressions/expr.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <memory_resource>
#include <unordered_map>
#include <unordered_set>

#include "runtime/ir/expressions/index.hpp"
#include "runtime/ir/hash.hpp"
#include "runtime/model/error.hpp"

namespace tp::ir {
namespace {

/// Stack memory for the hash tables of one traversal. Allocating their entries on the heap makes long graphs slow.
struct Scratch {
    std::array<std::byte, 8192> room;
    std::pmr::monotonic_buffer_resource arena{room.data(), room.size()};
};

uint64_t key_of(const Node& node) {
    uint64_t key = mix(static_cast<uint64_t>(node.op), static_cast<uint64_t>(node.type));
    key = mix(key, std::bit_cast<uint64_t>(node.immediate));
    if (node.op == Op::Coordinate) return mix(key, node.high.key());
    key = mix(key, node.number.key());
    if (node.op == Op::Linear) {
        // Terms keep the order they came in, which keeps shader text stable, but that order is no part of the key.
        uint64_t terms = 0;
        for (size_t i = 0; i < node.args.size(); ++i) terms += mix(node.args[i].key(), node.constants[i].key());
        return mix(key, terms);
    }
    for (const Expr& arg : node.args) key = mix(key, arg.key());
    for (const Size& constant : node.constants) key = mix(key, constant.key());
    return key;
}

/// Whether the operation is defined for the type. This relies on the order of the groups in Op.
bool takes(Op op, ElementType type) {
    if (op >= Op::ShiftLeft) return is_unsigned_integer(type);
    if (op >= Op::And) return !is_float(type);
    if (op == Op::RoundDiv) return type == ElementType::Float32;
    if (op >= Op::Floor) return is_float(type);
    if (op >= Op::Add) return type != ElementType::Bool || op == Op::Min || op == Op::Max;
    return true;
}

bool is_number(const Expr& expr, int number) {
    const auto value = literal_value(expr);
    return value && (is_float(expr.type()) ? value->real == number : value->integer == number);
}

/// Whether adding or subtracting `term` changes nothing. Of floats, -0 + 0 is +0, and so is -0 - -0.
bool is_neutral_term(Op op, const Expr& term) {
    return is_number(term, 0) && (!is_float(term.type()) || std::signbit(term->immediate.real) == (op == Op::Add));
}

/// A float whose reciprocal is exact, and a normal float32.
bool is_power_of_two(const Expr& expr) {
    if (!literal_value(expr) || !is_float(expr.type())) return false;
    int exponent = 0;
    return std::abs(std::frexp(expr->immediate.real, &exponent)) == 0.5 && std::abs(exponent) < 126;
}

void require_same_type(const Expr& a, const Expr& b) {
    if (a.type() == b.type()) return;
    fail(Fault::Type, "its operands are {} and {}, but must have one type", to_string(a.type()), to_string(b.type()));
}

/// The result of computing with constants, which is a parameter if one of them is.
Expr computed(ElementType type, Scalar value, const Expr& a, const Expr& b) {
    return a->op == Op::Parameter || b->op == Op::Parameter ? parameter(type, value) : literal(type, value);
}

/// Whether a size is far enough within int32 that arithmetic on it is the same in every integer type.
bool is_moderate(const Size& size) {
    return std::abs(size.length()) <= kMaxElements && (size.is_fixed() || std::abs(size.typical()) < INT64_C(1) << 40);
}

/// Computes an operation on sizes, unless that would take a condition.
std::optional<Expr> on_sizes(Op op, ElementType type, const Size& a, const Size& b) {
    const auto known = [](const Condition& yes, const Condition& no) -> std::optional<Expr> {
        if (!surely(yes) && !surely(no)) return std::nullopt;
        return literal(ElementType::Bool, Scalar{surely(yes)});
    };
    const auto result = [&](const Size& size) {
        return is_moderate(size) ? std::optional(length(size, type)) : std::nullopt;
    };
    switch (op) {
        case Op::Less: return known(a < b, a >= b);
        case Op::LessEqual: return known(a <= b, a > b);
        case Op::Equal: return known(a == b, a != b);
        case Op::Min: return result(lesser(a, b));
        case Op::Max: return result(greater(a, b));
        default: break;
    }
    if (!is_moderate(a) || !is_moderate(b)) return std::nullopt;
    const bool divides = (op == Op::Div || op == Op::Rem) && surely(a >= 0) && surely(b >= 1);
    switch (op) {
        case Op::Add: return result(a + b);
        case Op::Sub: return result(a - b);
        case Op::Mul: return result(a * b);
        case Op::Neg: return result(-a);
        case Op::Div: return divides ? result(a / b) : std::nullopt;
        case Op::Rem: return divides ? result(a % b) : std::nullopt;
        default: return std::nullopt;
    }
}

/// Builds an operation, or computes it at once if its arguments are literals or sizes.
Expr operation(Op op, std::vector<Expr> args) {
    const ElementType type = args[0].type();
    if (!takes(op, type)) fail(Fault::Type, "the operation '{}' does not take {}", name(op), to_string(type));
    const bool tests = op == Op::Less || op == Op::LessEqual || op == Op::Equal || op == Op::IsNan;
    const ElementType result = tests ? ElementType::Bool : type;
    const auto first = literal_value(args.front());
    const auto last = literal_value(args.back());
    if (first && last) return computed(result, apply(op, type, *first, *last), args.front(), args.back());
    if (const auto a = size_value(args.front()), b = size_value(args.back()); a && b) {
        if (std::optional<Expr> known = on_sizes(op, type, *a, *b)) return *std::move(known);
    }
    return Expr({.op = op, .type = result, .args = std::move(args)});
}

/// These keep every result, NaN and the sign of zero included. Only a cube is rounded twice, as in ONNX Runtime.
std::optional<Expr> shortcut(Op op, const Expr& a, const Expr& b) {
    if (a.type() == ElementType::Bool && (op == Op::And || op == Op::Or)) {
        const int neutral = op == Op::And ? 1 : 0;
        if (literal_value(a)) return is_number(a, neutral) ? b : a;
        if (literal_value(b)) return is_number(b, neutral) ? a : b;
    }
    if ((op == Op::Add || op == Op::Sub) && is_neutral_term(op, b)) return a;
    if ((op == Op::Mul || op == Op::Div || op == Op::Pow) && is_number(b, 1)) return a;
    if ((op == Op::Add && is_neutral_term(op, a)) || (op == Op::Mul && is_number(a, 1))) return b;
    if (op == Op::Div && is_power_of_two(b))
        return a * computed(b.type(), Scalar::of_real(1 / b->immediate.real), b, b);
    if (op == Op::Pow && is_number(b, 2)) return a * a;
    if (op == Op::Pow && is_number(b, 3)) return a * a * a;
    return std::nullopt;
}

/// Applies a node's operation to new arguments, and simplifies the result.
Expr rebuild(const Expr& old, std::vector<Expr> args) {
    switch (old->op) {
        case Op::Load: return Expr({Op::Load, old.type(), old->immediate, std::move(args)});
        case Op::Linear: return linear(args, old->constants, old->number).expr();
        case Op::FloorDiv: return (Index(args[0]) / old->number).expr();
        case Op::FloorMod: return (Index(args[0]) % old->number).expr();
        case Op::Clamp: return clamp(Index(args[0]), old->constants[0], old->constants[1]).expr();
        case Op::AtLeast: return at_least(Index(args[0]), old->number);
        case Op::Cast: return cast(args[0], old.type());
        case Op::BitCast: return reinterpret(args[0], old.type());
        case Op::Select: return select(args[0], args[1], args[2]);
        default: return args.size() == 1 ? unary(old->op, args[0]) : binary(old->op, args[0], args[1]);
    }
}

}  // namespace

Expr::Expr(Node node) {
    node.key = key_of(node);
    node.follows_lengths = !node.number.is_fixed() || !node.constants.is_fixed() ||
                           std::ranges::any_of(node.args, [](const Expr& arg) { return arg->follows_lengths; });
    node_ = std::make_shared<const Node>(std::move(node));
}

Expr literal(ElementType type, Scalar value) {
    Node node{Op::Literal, type, value};
    if (type == ElementType::Int32) node.low = node.high = value.integer;
    return Expr(std::move(node));
}

Expr literal(ElementType type, double value) {
    const ElementType precision = type == ElementType::Float16 ? ElementType::Float32 : type;
    return literal(type, convert(Scalar::of_real(value), ElementType::Float64, precision));
}

Expr parameter(ElementType type, Scalar value) {
    if (type == ElementType::Bool || (is_float(type) && !std::isnormal(value.real))) return literal(type, value);
    Node node{Op::Parameter, type, value};
    if (type == ElementType::Int32) node.low = node.high = value.integer;
    return Expr(std::move(node));
}

Expr length(const Size& size, ElementType type) {
    if (size.is_fixed()) return cast(literal(ElementType::Int64, Scalar{size}), type);
    return cast(Expr({.op = Op::Length, .number = size, .low = size, .high = size}), type);
}

std::optional<Scalar> literal_value(const Expr& expr) {
    if (expr->op > Op::Parameter) return std::nullopt;
    return expr->immediate;
}

std::optional<Size> size_value(const Expr& expr) {
    if (expr.type() != ElementType::Int32 && expr.type() != ElementType::Int64) return std::nullopt;
    const Expr& inner = expr->op == Op::Cast ? expr->args[0] : expr;
    if (inner->op == Op::Length) return inner->number;
    return literal_value(expr) ? std::optional<Size>(expr->immediate.integer) : std::nullopt;
}

Expr unary(Op op, const Expr& a) {
    return operation(op, {a});
}

Expr binary(Op op, const Expr& a, const Expr& b) {
    require_same_type(a, b);
    if (auto result = shortcut(op, a, b)) return *result;
    return operation(op, {a, b});
}

Expr cast(const Expr& value, ElementType type) {
    if (value.type() == type) return value;
    if (const auto known = literal_value(value))
        return computed(type, convert(*known, value.type(), type), value, value);
    if (value->op == Op::Cast && size_value(value)) return cast(value->args[0], type);
    return Expr({.op = Op::Cast, .type = type, .args = {value}});
}

Expr reinterpret(const Expr& value, ElementType type) {
    const ElementType from = value.type();
    const int size = element_size(type);
    if (element_size(from) != size) {
        fail(Fault::Type, "{} cannot be read as {}, which has another size", to_string(from), to_string(type));
    }
    if (is_float(from) == is_float(type)) return cast(value, type);
    const ElementType bits = size == 2 ? ElementType::Uint16 : size == 4 ? ElementType::Uint32 : ElementType::Uint64;
    const Expr source = is_float(from) ? value : cast(value, bits);
    const ElementType target = is_float(from) ? bits : type;
    if (const auto known = literal_value(source)) {
        return cast(literal(target, reinterpret(*known, source.type(), target)), type);
    }
    return cast(Expr({.op = Op::BitCast, .type = target, .args = {source}}), type);
}

Expr select(const Expr& condition, const Expr& if_true, const Expr& if_false) {
    if (condition.type() != ElementType::Bool) {
        fail(Fault::Type, "its condition is {}, but must be bool", to_string(condition.type()));
    }
    require_same_type(if_true, if_false);
    if (const auto known = literal_value(condition)) return known->integer ? if_true : if_false;
    if (if_true.key() == if_false.key()) return if_true;
    return Expr({.op = Op::Select,
                 .type = if_true.type(),
                 .args = {condition, if_true, if_false},
                 .low = lesser(if_true->low, if_false->low),
                 .high = greater(if_true->high, if_false->high)});
}

std::vector<Expr> post_order(const std::vector<Expr>& roots) {
    std::vector<Expr> order;
    Scratch scratch;
    std::pmr::unordered_set<uint64_t> seen(&scratch.arena);
    std::pmr::vector<std::pair<const Expr*, size_t>> stack(&scratch.arena);
    for (const Expr& root : roots) {
        if (seen.insert(root.key()).second) stack.emplace_back(&root, 0);
        while (!stack.empty()) {
            const Expr& top = *stack.back().first;
            const size_t next = stack.back().second++;
            if (next == top->args.size()) {
                order.push_back(top);
                stack.pop_back();
            } else if (seen.insert(top->args[next].key()).second) {
                stack.emplace_back(&top->args[next], 0);
            }
        }
    }
    return order;
}

bool only_moves(const Expr& expr) {
    return std::ranges::all_of(post_order({expr}), [](const Expr& node) {
        const bool logic = node.type() == ElementType::Bool && node->op >= Op::And;
        return node->op < Op::Cast || node->op == Op::Select || logic;
    });
}

Expr rewrite(const Expr& root, const std::function<std::optional<Expr>(const Expr&)>& replace) {
    Scratch scratch;
    std::pmr::unordered_map<uint64_t, Expr> done(&scratch.arena);
    for (const Expr& node : post_order({root})) {
        std::vector<Expr> args;
        bool changed = false;
        for (const Expr& arg : node->args) {
            args.push_back(done.at(arg.key()));
            changed = changed || args.back().key() != arg.key();
        }
        Expr result = changed ? rebuild(node, std::move(args)) : node;
        if (node->op <= Op::Load) result = replace(result).value_or(result);
        done.emplace(node.key(), std::move(result));
    }
    return done.at(root.key());
}

}  // namespace tp::ir
