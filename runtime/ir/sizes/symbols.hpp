#pragma once

#include <array>
#include <deque>
#include <functional>
#include <map>
#include <set>
#include <string>
#include <tuple>
#include <vector>

#include "runtime/ir/sizes/size.hpp"
#include "runtime/ir/sizes/terms.hpp"

namespace tp::ir {

class Symbols;

/// An inclusive range. An end of kUnbounded, with either sign, is no bound at all.
struct Range {
    static constexpr int64_t kUnbounded = int64_t{1} << 61;

    int64_t low = -kUnbounded;
    int64_t high = kUnbounded;
};

/// A variable of the polynomials. It is a symbol, or an operation on sizes that no polynomial expresses.
struct Variable {
    enum class Kind : uint8_t {
        /// The host gives its length for each run.
        Symbol,
        /// The GPU computes it. It lies from 0 to `a`, and `b` is its number among the counts.
        Count,
        /// It is always `a`, but shaders take it as a uniform, and no proof relies on that.
        Opaque,
        /// floor_div(), lesser() and greater() of `a` and `b`.
        Quotient,
        Lesser,
        Greater,
    };

    Kind kind = Kind::Symbol;
    Size a;
    Size b;
    std::string name;
    int64_t length = 0;
    int64_t typical = 0;
    int64_t capacity = 0;
    /// The range that it has by nature, and the one to which the conditions have narrowed that.
    Range natural;
    Range range;
    uint64_t key = 0;
    /// The number of variables in its formula.
    int64_t weight = 1;
    bool counted = false;
    /// For a symbol: whether the plan relies on its capacity, and whether a size with it was converted to an integer.
    bool limited = false;
    bool pinned = false;
};

/// The part of a Size that is not constant. Equal ones exist once.
struct Polynomial {
    Symbols* symbols = nullptr;
    Terms terms;
    int64_t length = 0;
    int64_t typical = 0;
    uint64_t key = 0;
    int64_t weight = 0;
    bool counted = false;

    /// Its range without and with the capacities, and the version of the conditions for which each was found.
    std::array<Range, 2> ranges;
    std::array<uint64_t, 2> versions{};
    std::optional<int64_t> capacity;
};

/// Owns the symbols of one plan, all sizes that follow from them, and the conditions on which the plan is right. Once
/// the plan is made, any thread may evaluate its sizes with Lengths, but none may compute with them.
class Symbols {
public:
    Symbols() = default;
    Symbols(const Symbols&) = delete;
    Symbols& operator=(const Symbols&) = delete;

    /// Adds a symbol for an extent. Symbols are numbered in the order in which they are added, and come before any
    /// arithmetic.
    Size add_extent(std::string name, int64_t length, int64_t capacity, int64_t typical);
    /// Adds a symbol for a value that the host writes. It may be negative, and its capacity applies only if memory
    /// follows from it.
    Size add_value(std::string name, int64_t length, int64_t capacity);
    /// The size that the GPU computes as the program's count with this number.
    Size count(size_t number, const Size& limit);
    /// A size that is `value` in this plan, and may be another in the next plan that has the same shaders.
    Size opaque(int64_t value) { return derived(Variable::Kind::Opaque, value, 0); }

    /// Turns the equalities that lowering has found into definitions, as when a mask must be as long as the past and
    /// the new tokens together. If that gives any, it forgets the other conditions and returns true: lowering should
    /// start again with resolved() sizes, after which equal sizes are the same polynomial.
    bool unify();
    /// Rewrites a size by the definitions.
    Size resolved(const Size& size) { return resolved(size, 0); }

    /// Makes capacity() give tighter bounds, if the conditions so far allow. Otherwise each size keeps its first one.
    void forget_capacities();
    /// Makes the plan serve only the present lengths, which become the capacities. Its shaders still take uniforms.
    void keep_lengths() { keeps_lengths_ = true; }
    bool keeps_lengths() const { return keeps_lengths_; }

    const std::vector<Condition>& conditions() const { return conditions_; }
    const std::deque<Variable>& variables() const { return variables_; }

    /// Writes a size with the operators + and *, and the functions floor_div, min and max. `leaf` may give the text
    /// of a variable instead, and must for symbols and counts.
    using Leaf = std::function<std::optional<std::string>(const Variable& variable, const Size& as_size)>;
    static std::string spell(const Size& size, const Leaf& leaf);

    // These implement the functions of size.hpp. At least one argument must not be fixed.
    static Symbols& of(const Size& a, const Size& b = 0);
    Size sum(const Size& a, const Size& b);
    Size product(const Size& a, const Size& b);
    Size quotient(const Size& a, const Size& divisor);
    std::optional<Size> exact_quotient(const Size& a, const Size& divisor);
    Size divided_terms(const Size& a, const Size& divisor);
    Size extreme(Variable::Kind kind, const Size& a, const Size& b);
    /// The least and the most that a size can be, in terms of what the host knows.
    std::pair<Size, Size> uncounted(const Size& size);
    std::optional<bool> prove(const Condition& condition);
    bool decide(const Condition& condition);
    int64_t pin(const Size& size);
    int64_t capacity(const Size& size);

private:
    using Key = std::tuple<int64_t, Polynomial*, int64_t, Polynomial*>;

    static Key key_of(const Size& a, const Size& b) { return {a.constant_, a.polynomial_, b.constant_, b.polynomial_}; }
    static Terms terms_of(const Size& size);
    /// Gives nothing for terms that are too large.
    std::optional<Size> intern(std::optional<Terms> terms);
    Size size_of(int variable) { return intern(Terms{{{variable}, 1}}).value(); }
    Size add_symbol(Variable symbol);
    /// Finds or adds the variable for an operation, or gives its definition if it has one.
    Size derived(Variable::Kind kind, const Size& a, const Size& b, int depth = 0);
    Size fixed_quotient(const Size& rest, int64_t divisor);
    /// Calls `visit` for each variable that a size depends on.
    void each_variable(const Size& size, const std::function<void(int variable)>& visit) const;

    // conditions.cpp
    void assume(const Condition& condition);
    void assume_at_least_zero(const Size& size);
    bool define_by(const Size& zero);
    Size resolved(const Size& size, int depth);

    // bounds.cpp
    Range range_of(const Size& size, bool capacities);
    Range range_of(int index, bool capacities);
    int64_t least_by_intervals(const Terms& terms, bool capacities);
    int64_t least_by_elimination(const Terms& terms, bool capacities, int depth);
    int64_t least_by_facts(const Terms& terms, bool capacities);

    std::deque<Variable> variables_;
    std::map<Terms, Polynomial> polynomials_;
    std::map<std::pair<Variable::Kind, Key>, int> derived_;
    std::map<Key, Size> sums_;
    std::map<Key, Size> products_;
    std::map<Key, std::optional<Size>> exact_quotients_;
    std::map<Key, Size> quotients_;

    std::vector<Condition> conditions_;
    /// How many of the conditions, at the start, are the equalities behind the definitions.
    size_t defining_ = 0;
    std::set<Key> recorded_;
    std::vector<Size> equalities_;
    std::map<int, Size> definitions_;
    /// Polynomials that the conditions keep from being negative, and that no variable's range accounts for.
    std::vector<Terms> facts_;
    uint64_t version_ = 1;
    /// How many more steps the search for bounds may take. After that, bounds are looser.
    int64_t steps_left_ = 1 << 21;
    bool keeps_lengths_ = false;
};

}  // namespace tp::ir
