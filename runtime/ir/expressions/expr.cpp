#include "runtime/ir/expressions/expr.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <memory_resource>
#include <unordered_map>
#include <unordered_set>

#include "runtime/ir/expressions/index.hpp"
#include "runtime/model/error.hpp"

namespace tp::ir {
namespace {

/// Stack memory for the hash tables of one traversal. Allocating their entries on the heap makes long graphs slow.
struct Scratch {
    std::array<std::byte, 8192> room;
    std::pmr::monotonic_buffer_resource arena{room.data(), room.size()};
};

/// Adds a word to a hash, with SplitMix64's finaliser.
uint64_t mix(uint64_t key, uint64_t word) {
    uint64_t x = std::rotl(key, 23) * 0x9e3779b97f4a7c15 + word + 1;
    x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9;
    x = (x ^ x >> 27) * 0x94d049bb133111eb;
    return x ^ x >> 31;
}

uint64_t key_of(const Node& node) {
    uint64_t key = mix(static_cast<uint64_t>(node.op), static_cast<uint64_t>(node.type));
    key = mix(key, std::bit_cast<uint64_t>(node.immediate));
    if (node.op == Op::Coordinate) return mix(key, node.high);
    if (node.op == Op::Linear) {
        // Terms keep the order they came in, which keeps shader text stable, but that order is no part of the key.
        uint64_t terms = 0;
        for (size_t i = 0; i < node.args.size(); ++i) terms += mix(node.args[i].key(), node.constants[i]);
        return mix(key, terms);
    }
    for (const Expr& arg : node.args) key = mix(key, arg.key());
    for (const int64_t constant : node.constants) key = mix(key, constant);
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

/// Builds an operation, or computes it at once if its arguments are literals.
Expr operation(Op op, std::vector<Expr> args) {
    const ElementType type = args[0].type();
    if (!takes(op, type)) fail(Fault::Type, "the operation '{}' does not take {}", name(op), to_string(type));
    const bool tests = op == Op::Less || op == Op::LessEqual || op == Op::Equal || op == Op::IsNan;
    const ElementType result = tests ? ElementType::Bool : type;
    const auto first = literal_value(args.front());
    const auto last = literal_value(args.back());
    if (first && last) return literal(result, apply(op, type, *first, *last));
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
    if (op == Op::Div && is_power_of_two(b)) return a * (1 / b->immediate.real);
    if (op == Op::Pow && is_number(b, 2)) return a * a;
    if (op == Op::Pow && is_number(b, 3)) return a * a * a;
    return std::nullopt;
}

/// Applies a node's operation to new arguments, and simplifies the result.
Expr rebuild(const Expr& old, std::vector<Expr> args) {
    switch (old->op) {
        case Op::Load: return Expr({Op::Load, old.type(), old->immediate, std::move(args)});
        case Op::Linear: return linear(args, old->constants, old->immediate.integer).expr();
        case Op::FloorDiv: return (Index(args[0]) / old->immediate.integer).expr();
        case Op::FloorMod: return (Index(args[0]) % old->immediate.integer).expr();
        case Op::Clamp: return clamp(Index(args[0]), old->constants[0], old->constants[1]).expr();
        case Op::AtLeast: return at_least(Index(args[0]), old->immediate.integer);
        case Op::Cast: return cast(args[0], old.type());
        case Op::BitCast: return reinterpret(args[0], old.type());
        case Op::Select: return select(args[0], args[1], args[2]);
        default: return args.size() == 1 ? unary(old->op, args[0]) : binary(old->op, args[0], args[1]);
    }
}

}  // namespace

Expr::Expr(Node node) {
    node.key = key_of(node);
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

Expr parameter(double value) {
    return Expr({Op::Parameter, ElementType::Float32, Scalar::of_real(static_cast<float>(value))});
}

std::optional<Scalar> literal_value(const Expr& expr) {
    if (expr->op != Op::Literal) return std::nullopt;
    return expr->immediate;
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
    if (const auto known = literal_value(value)) return literal(type, convert(*known, value.type(), type));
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
                 .low = std::min(if_true->low, if_false->low),
                 .high = std::max(if_true->high, if_false->high)});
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
