#pragma once

#include <fmt/format.h>

#include <concepts>
#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "runtime/model/shape.hpp"

// Sizes that may change from run to run. Code computes with them as with integers, and is then right for every run:
//  - Arithmetic gives a polynomial in the symbols, which the host evaluates for each run.
//  - A comparison gives the answer for the lengths that are being planned for. Unless that answer always holds, it
//    becomes a condition of the plan. Ask surely() instead where "no" is a safe answer.
//  - Converting a size to an integer gives its present length, on the condition that it has that length.
namespace tp::ir {

struct Polynomial;

/// Thrown when planning needs to know something that the GPU computes. This is not an error: the plan ends before the
/// operator, and the rest is planned after a readback.
class Undecided : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

/// A whole number that is fixed, or follows from symbols. It must not outlive its Symbols.
class Size {
public:
    constexpr Size(int64_t value = 0) : constant_(value) {}

    bool is_fixed() const { return polynomial_ == nullptr; }
    /// Whether it follows from a count that only the GPU knows.
    bool is_counted() const;
    /// Whether the two are the same polynomial.
    bool is(const Size& other) const { return constant_ == other.constant_ && polynomial_ == other.polynomial_; }

    /// Its value for the lengths that are being planned for. This adds no condition, so it suits only messages and
    /// estimates.
    int64_t length() const { return is_fixed() ? constant_ : symbolic_length(); }
    /// An upper bound for every run of the plan. Memory follows this.
    int64_t capacity() const { return is_fixed() ? constant_ : symbolic_capacity(); }
    /// The capacity, rounded up so far that it seldom changes. The structure of a shader may follow this.
    int64_t ceiling() const;
    /// A value that is usual for it, whatever the lengths and the capacities. The choice of a kernel follows this.
    int64_t typical() const;
    /// A hash of its structure.
    uint64_t key() const;

    operator int64_t() const { return is_fixed() ? constant_ : pinned(); }

    Size operator-() const { return Size(*this) *= -1; }
    Size& operator+=(const Size& other) {
        return *this = is_fixed() && other.is_fixed() ? Size(constant_ + other.constant_) : plus(other);
    }
    Size& operator-=(const Size& other) { return *this += -other; }
    Size& operator*=(const Size& other) {
        return *this = is_fixed() && other.is_fixed() ? Size(constant_ * other.constant_) : times(other);
    }
    /// This rounds toward zero, as it does for integers.
    Size& operator/=(const Size& other);

private:
    friend class Lengths;
    friend class Symbols;

    Size(int64_t constant, Polynomial* polynomial) : constant_(constant), polynomial_(polynomial) {}

    Size plus(const Size& other) const;
    Size times(const Size& other) const;
    int64_t symbolic_length() const;
    int64_t symbolic_capacity() const;
    int64_t pinned() const;

    int64_t constant_;
    /// Its terms other than the constant one.
    Polynomial* polynomial_ = nullptr;
};

/// The result of comparing two sizes: it says that `difference` is at least zero, is zero, or is not zero.
struct Condition {
    enum class Relation : uint8_t { AtLeastZero, Zero, NotZero };

    Size difference;
    Relation relation = Relation::AtLeastZero;

    /// Compares a with b + `margin`.
    Condition(const Size& a, const Size& b, Relation how, int margin = 0);

    bool holds_for(int64_t value) const {
        return relation == Relation::AtLeastZero ? value >= 0 : (value == 0) == (relation == Relation::Zero);
    }

    /// Whether it holds for the lengths that are being planned for. The plan then serves only runs with that answer.
    operator bool() const;
};

/// Whether a condition is known to hold in every run of the plan.
bool surely(const Condition& condition);

/// The operands of an operator on sizes, one of which may be a plain integer.
template <typename A, typename B>
concept SizeOperands = (std::same_as<A, Size> && (std::same_as<B, Size> || std::integral<B>)) ||
                       (std::integral<A> && std::same_as<B, Size>);

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are a type and a name.
#define TP_SIZE_FUNCTION(Result, name, expression)                           \
    template <typename A, typename B>                                        \
    requires SizeOperands<A, B> Result name(const A& left, const B& right) { \
        Size a(left);                                                        \
        const Size b(right);                                                 \
        return expression;                                                   \
    }
// NOLINTEND(bugprone-macro-parentheses)
TP_SIZE_FUNCTION(Size, operator+, a += b)
TP_SIZE_FUNCTION(Size, operator-, a -= b)
TP_SIZE_FUNCTION(Size, operator*, a *= b)
TP_SIZE_FUNCTION(Size, operator/, a /= b)
TP_SIZE_FUNCTION(Size, operator%, a -= (Size(a) /= b) *= b)
TP_SIZE_FUNCTION(Condition, operator==, Condition(a, b, Condition::Relation::Zero))
TP_SIZE_FUNCTION(Condition, operator!=, Condition(a, b, Condition::Relation::NotZero))
TP_SIZE_FUNCTION(Condition, operator>=, Condition(a, b, Condition::Relation::AtLeastZero))
TP_SIZE_FUNCTION(Condition, operator<=, Condition(b, a, Condition::Relation::AtLeastZero))
TP_SIZE_FUNCTION(Condition, operator>, Condition(a, b, Condition::Relation::AtLeastZero, 1))
TP_SIZE_FUNCTION(Condition, operator<, Condition(b, a, Condition::Relation::AtLeastZero, 1))

/// Divides and rounds down. A divisor of 0 counts as 1, so that code for empty tensors needs no case of its own.
Size floor_div(const Size& a, const Size& divisor);

using tp::ceil_div;
using tp::round_up;
TP_SIZE_FUNCTION(Size, ceil_div, floor_div(a += b - 1, b))
TP_SIZE_FUNCTION(Size, round_up, floor_div(a += b - 1, b) * b)
#undef TP_SIZE_FUNCTION

/// The quotient, if the divisor divides `a` for all lengths.
std::optional<Size> exact_quotient(const Size& a, const Size& divisor);

/// The quotient of those terms of `a` that the divisor divides.
Size divided_terms(const Size& a, const Size& divisor);

/// A size that divides both. It is the greatest if they are fixed, or if one divides the other.
Size common_divisor(const Size& a, const Size& b);

/// Unlike std::min() and std::max(), these add no condition.
Size lesser(const Size& a, const Size& b);
Size greater(const Size& a, const Size& b);

/// An upper bound that the host can evaluate: the size itself, unless it is counted.
Size uncounted(const Size& size);

/// Writes a size in terms of its symbols, such as "past + 1".
std::string formula(const Size& size);
std::string formula(const Condition& condition);

/// Extents that may change from run to run, outermost first.
class Sizes : public std::vector<Size> {
public:
    using vector::vector;
    Sizes(const Shape& shape) : vector(shape.begin(), shape.end()) {}

    /// Converts each size to an integer.
    operator Shape() const { return {begin(), end()}; }

    bool is_fixed() const;
    bool is(const Sizes& other) const;
    Shape lengths() const;
    Shape capacities() const;

    /// These compare each size, and so may add conditions.
    friend bool operator==(const Sizes& a, const Sizes& b) { return a.equals(b); }
    friend bool operator==(const Sizes& a, const Shape& b) { return a.equals(b); }

    // The same as for a Shape. They are friends so that they do not hide those functions.
    friend Size element_count(const Sizes& sizes) { return sizes.count(); }
    friend Sizes contiguous_strides(const Sizes& sizes) { return sizes.strides(); }
    friend std::string to_string(const Sizes& sizes) { return tp::to_string(sizes.lengths()); }

private:
    bool equals(const Sizes& other) const;
    Size count() const;
    Sizes strides() const;
};

/// Writes sizes as to_string() does, but in terms of their symbols if they have any.
std::string formula(const Sizes& sizes);

}  // namespace tp::ir

/// A message shows a size's present length.
template <>
struct fmt::formatter<tp::ir::Size> : fmt::formatter<int64_t> {
    auto format(const tp::ir::Size& size, fmt::format_context& context) const {
        return fmt::formatter<int64_t>::format(size.length(), context);
    }
};
