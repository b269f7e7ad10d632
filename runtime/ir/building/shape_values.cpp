#include "runtime/ir/building/shape_values.hpp"

#include <algorithm>
#include <cmath>

#include "runtime/ir/building/builder.hpp"
#include "runtime/ir/evaluation/interpreter.hpp"
#include "runtime/ir/primitives/input.hpp"

namespace tp::ir {
namespace {

using enum ElementType;

/// An element with more nodes than this is not followed further.
constexpr size_t kMostNodes = 64;

/// A float32 holds a quotient of whole numbers below this closely enough to round it to the right whole number.
constexpr int64_t kLargestInFloat = 1 << 22;
constexpr int64_t kLargestDenominator = 1 << 10;

bool is_small(const Sizes& shape) {
    return shape.is_fixed() && element_count(shape) <= ShapeValues::kMostElements;
}

/// The value of an expression, as numerator / denominator. Exporters scale a size as a float, and round it again.
struct Fraction {
    Size numerator;
    int64_t denominator = 1;

    /// Whether the float is exactly this fraction, and so may be computed with further.
    bool is_exact() const { return (denominator & (denominator - 1)) == 0; }
};

/// Computes an element for the present lengths, which become conditions.
Scalar pinned_value(const Expr& element) {
    const Expr known = rewrite(element, [](const Expr& leaf) -> std::optional<Expr> {
        return leaf->op == Op::Length ? std::optional(length(int64_t{leaf->number})) : std::nullopt;
    });
    return literal_value(known).value();
}

std::optional<Fraction> fraction_of(const Expr& element);

std::optional<Fraction> constant_fraction(double value) {
    for (int64_t denominator = 1; denominator <= kLargestDenominator; denominator *= 2) {
        const double scaled = value * static_cast<double>(denominator);
        if (std::abs(scaled) < kLargestInFloat && scaled == std::floor(scaled))
            return Fraction{static_cast<int64_t>(scaled), denominator};
    }
    return std::nullopt;
}

std::optional<Fraction> combined(Op op, const Fraction& a, const Fraction& b) {
    if (op == Op::Floor) return Fraction{floor_div(a.numerator, a.denominator)};
    if (op == Op::Neg) return Fraction{-a.numerator, a.denominator};
    if (!a.is_exact() || !b.is_exact()) return std::nullopt;
    const Size left = a.numerator * b.denominator;
    const Size right = b.numerator * a.denominator;
    const int64_t both = a.denominator * b.denominator;
    switch (op) {
        case Op::Add: return Fraction{left + right, both};
        case Op::Sub: return Fraction{left - right, both};
        case Op::Mul: return Fraction{a.numerator * b.numerator, both};
        case Op::Min: return Fraction{lesser(left, right), both};
        case Op::Max: return Fraction{greater(left, right), both};
        case Op::Div: return right.is_fixed() && right > 0 ? std::optional(Fraction{left, right}) : std::nullopt;
        default: return std::nullopt;
    }
}

std::optional<Fraction> fraction_of(const Expr& element) {
    if (!is_float(element.type())) return Fraction{decided_size(element)};
    if (const auto known = literal_value(element)) return constant_fraction(known->real);
    if (element.type() == Float16) return std::nullopt;
    if (element->op == Op::Select) return fraction_of(element->args[decided_size(element->args[0]) != 0 ? 1 : 2]);
    std::optional<Fraction> result = fraction_of(element->args.front());
    if (result && element->op != Op::Cast) {
        const std::optional<Fraction> other = element->args.size() == 1 ? result : fraction_of(element->args.back());
        result = other ? combined(element->op, *result, *other) : std::nullopt;
    }
    const bool fits = result && result->denominator <= kLargestDenominator &&
                      std::max(result->numerator.capacity(), -result->numerator.length()) < kLargestInFloat;
    return fits ? result : std::nullopt;
}

std::optional<Size> compared(Op op, const Expr& left, const Expr& right) {
    const std::optional<Fraction> a = fraction_of(left);
    const std::optional<Fraction> b = a ? fraction_of(right) : std::nullopt;
    if (!b || !a->is_exact() || !b->is_exact() || left.type() == Uint64) return std::nullopt;
    const Size x = a->numerator * b->denominator;
    const Size y = b->numerator * a->denominator;
    return (op == Op::Less ? x < y : op == Op::LessEqual ? x <= y : x == y) ? 1 : 0;
}

std::optional<Size> converted(const Expr& from, ElementType type) {
    const std::optional<Fraction> value = from.type() == Uint64 ? std::nullopt : fraction_of(from);
    if (!value) return std::nullopt;
    if (type == Bool) return value->numerator != 0 ? 1 : 0;
    if (type == Int32 && !(value->numerator <= INT32_MAX && value->numerator >= INT32_MIN)) return std::nullopt;
    return value->numerator / value->denominator;
}

std::optional<Size> computed(const Expr& element) {
    const std::vector<Expr>& args = element->args;
    const Op op = element->op;
    if (op == Op::Select) return decided_size(args[decided_size(args[0]) != 0 ? 1 : 2]);
    if (op == Op::Less || op == Op::LessEqual || op == Op::Equal) return compared(op, args[0], args[1]);
    if (element.type() != Bool && element.type() != Int32 && element.type() != Int64) return std::nullopt;
    if (op == Op::Cast) return converted(args[0], element.type());
    if (op < Op::Add || args[0].type() != element.type()) return std::nullopt;
    const Size a = decided_size(args.front());
    if (element.type() == Bool && a.is(op == Op::And ? 0 : op == Op::Or ? 1 : -1)) return a;
    const Size b = args.size() == 1 ? a : decided_size(args.back());
    if (a.is_fixed() && b.is_fixed()) return apply(op, element.type(), {a}, {b}).integer;
    if (op == Op::Abs) return a >= 0 ? a : -a;
    if ((op == Op::Div || op == Op::Rem) && b >= 1) return op == Op::Div ? a / b : a % b;
    const auto as_expr = [&](const Size& size) { return length(size, element.type()); };
    return size_value(args.size() == 1 ? unary(op, as_expr(a)) : binary(op, as_expr(a), as_expr(b)));
}

}  // namespace

Size decided_size(const Expr& element) {
    if (const std::optional<Size> size = size_value(element)) return *size;
    if (const std::optional<Scalar> known = literal_value(element)) return known->integer;
    const std::optional<Size> size = computed(element);
    return size ? *size : Size(pinned_value(element).integer);
}

std::optional<Size> whole_number(const Expr& element) {
    const std::optional<Fraction> value = fraction_of(element);
    if (!value || value->numerator.length() > kMaxElements || value->numerator.length() < -kMaxElements)
        return std::nullopt;
    return value->is_exact() ? exact_quotient(value->numerator, value->denominator) : std::nullopt;
}

std::optional<Expr> ShapeValues::loaded(const Expr& load) {
    const Value source = builder_.program().value(load->immediate.integer);
    const auto position = literal_value(flatten(Coords(load->args.begin(), load->args.end()), source.shape).expr());
    if (!position) return std::nullopt;
    const int64_t index = std::clamp<int64_t>(position->integer, 0, source.count() - 1);
    if (!builder_.is_constant(source)) return known_.at(source.id).value()[index];
    return builder_.is_cheap(source) ? std::optional(literal(source.type, element(builder_.host(source), index)))
                                     : std::nullopt;
}

std::optional<std::vector<Expr>> ShapeValues::follow(ValueId id) {
    const Definition definition = builder_.program().definitions[id];
    const Value& value = definition.value;
    std::vector<Expr> result;
    if (const auto* input = definition.as<Input>()) {
        if (input->elements.empty()) return std::nullopt;
        inputs_used_.insert(id);
        for (const Size& size : input->elements) result.push_back(length(size, value.type));
        return result;
    }
    const auto is_known = [&](ValueId operand) {
        return builder_.is_constant(builder_.program().value(operand)) || known_.at(operand);
    };
    if (!std::ranges::all_of(operands(definition), is_known)) return std::nullopt;
    const std::optional<ElementExpression> expression = element_expression(builder_.program(), definition);
    if (!expression || !is_small(expression->extents)) return std::nullopt;
    const int64_t terms = element_count(expression->extents);
    builder_.budget().spend_work(work_to_expand(definition) + value.count() * terms * work_to_build(definition));
    bool failed = false;
    for (int64_t i = 0; i < value.count() * terms && !failed; ++i) {
        Coords at = unflatten(i / terms, value.shape);
        std::ranges::copy(unflatten(i % terms, expression->extents), std::back_inserter(at));
        const Expr term = rewrite(substitute(expression->body, at), [&](const Expr& leaf) -> std::optional<Expr> {
            std::optional<Expr> element = leaf->op == Op::Load ? loaded(leaf) : leaf;
            failed = failed || !element;
            return element;
        });
        if (i % terms == 0) {
            result.push_back(term);
        } else {
            result.back() = binary(expression->op, result.back(), term);
        }
        failed = failed || post_order({result.back()}).size() > kMostNodes;
    }
    return failed ? std::nullopt : std::optional(std::move(result));
}

std::optional<std::vector<Expr>> ShapeValues::elements(const Value& value) {
    // A chain may be as long as the graph, so this keeps its own stack instead of recursing.
    for (std::vector<ValueId> pending{value.id}; !pending.empty();) {
        const ValueId id = pending.back();
        const Definition& definition = builder_.program().definitions[id];
        if (!is_small(definition.value.shape)) known_.try_emplace(id);
        const size_t before = pending.size();
        for (const ValueId operand : known_.contains(id) ? std::vector<ValueId>{} : operands(definition)) {
            if (!known_.contains(operand) && !builder_.is_constant(builder_.program().value(operand)))
                pending.push_back(operand);
        }
        if (pending.size() > before) continue;
        if (!known_.contains(id)) known_.emplace(id, follow(id));
        pending.pop_back();
    }
    return known_.at(value.id);
}

bool ShapeValues::follows_sizes(const Value& value) {
    while (follows_sizes_.size() <= value.id) {
        const Definition& definition = builder_.program().definitions[follows_sizes_.size()];
        const auto is_known = [&](ValueId id) {
            return follows_sizes_[id] || builder_.is_constant(builder_.program().value(id));
        };
        const bool is_plain =
            definition.primitive->is_foldable() || definition.primitive->stored_expression() != nullptr;
        follows_sizes_.push_back(!builder_.is_constant(definition.value) && is_plain &&
                                 is_small(definition.value.shape) &&
                                 std::ranges::all_of(operands(definition), is_known));
    }
    return follows_sizes_[value.id];
}

}  // namespace tp::ir
