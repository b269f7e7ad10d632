// Decides comparisons of sizes, keeps the conditions that the answers rest on, and learns from them.
#include <algorithm>
#include <numeric>
#include <utility>

#include "runtime/ir/sizes/lengths.hpp"
#include "runtime/ir/sizes/symbols.hpp"

namespace tp::ir {
namespace {

using Kind = Variable::Kind;
using Relation = Condition::Relation;

/// Each search for a bound tries every fact, so only this many are kept.
constexpr size_t kMostFacts = 32;
constexpr int kDeepestDefinition = 16;

[[noreturn]] void wait_for_gpu() {
    throw Undecided("it depends on a size that the GPU decides");
}

}  // namespace

std::optional<bool> Symbols::prove(const Condition& condition) {
    const Size& difference = condition.difference;
    const Range range = range_of(difference, false);
    if (range.high < 0) return condition.holds_for(-1);
    if (range.low > 0 || (range.low == 0 && condition.relation == Relation::AtLeastZero)) return condition.holds_for(1);
    const auto is_it = [&](const Size& zero) { return zero.is(difference) || zero.is(-difference); };
    if ((range.low == 0 && range.high == 0) || std::ranges::any_of(equalities_, is_it)) return condition.holds_for(0);
    return std::nullopt;
}

bool Symbols::decide(const Condition& condition) {
    if (const std::optional<bool> proved = prove(condition)) return *proved;
    const Size& difference = condition.difference;
    if (difference.is_counted()) wait_for_gpu();
    const int64_t length = difference.length();
    if (condition.relation != Relation::AtLeastZero && length == 0) {
        assume(difference == 0);
    } else if (condition.relation == Relation::AtLeastZero || surely(difference >= 0) || surely(difference <= 0)) {
        const int least = condition.relation == Relation::AtLeastZero ? 0 : 1;
        assume(length >= 0 ? difference >= least : difference < 0);
    } else {
        assume(difference != 0);
    }
    return condition.holds_for(length);
}

void Symbols::assume(const Condition& condition) {
    const Size& difference = condition.difference;
    if (!recorded_.insert(key_of(difference, static_cast<int64_t>(condition.relation))).second) return;
    conditions_.push_back(condition);
    if (condition.relation == Relation::NotZero) return;
    assume_at_least_zero(difference);
    if (condition.relation == Relation::Zero) {
        assume_at_least_zero(-difference);
        equalities_.push_back(difference);
    }
    ++version_;
    quotients_.clear();
}

void Symbols::assume_at_least_zero(const Size& size) {
    const Terms& terms = size.polynomial_->terms;
    const auto& [monomial, factor] = *terms.begin();
    const auto is_natural = [&](int index) { return range_of(index, false).low >= 0; };
    if (terms.size() == 1 && monomial.size() == 1) {
        Range& range = variables_[monomial[0]].range;
        const int64_t bound = apply(Kind::Quotient, size.constant_, std::abs(factor));
        factor > 0 ? range.low = std::max(range.low, -bound) : range.high = std::min(range.high, bound);
    } else if (terms.size() == 1 && factor > 0 && size.constant_ < 0 && std::ranges::all_of(monomial, is_natural)) {
        for (const int index : monomial)
            variables_[index].range.low = std::max<int64_t>(variables_[index].range.low, 1);
    } else if (facts_.size() < kMostFacts) {
        facts_.push_back(terms_of(size));
    }
}

// A pin teaches the prover nothing. Shaders then keep their text, and so serve the plans for other lengths too.
int64_t Symbols::pin(const Size& size) {
    if (size.is_counted()) wait_for_gpu();
    const Size difference(-size.polynomial_->length, size.polynomial_);
    if (recorded_.insert(key_of(difference, -1)).second) {
        conditions_.push_back(difference == 0);
        each_variable(size, [&](int index) { variables_[index].pinned = true; });
        if (const Terms& terms = size.polynomial_->terms; terms.size() == 1 && terms.begin()->first.size() == 1) {
            Variable& only = variables_[terms.begin()->first[0]];
            only.capacity = only.length;
            ++version_;
        }
    }
    return size.length();
}

int64_t Symbols::capacity(const Size& size) {
    if (keeps_lengths_) return ir::uncounted(size).length();
    std::optional<int64_t>& known = size.polynomial_->capacity;
    if (!known) known = range_of({0, size.polynomial_}, true).high;
    return *known + size.constant_;
}

void Symbols::forget_capacities() {
    for (auto& [terms, polynomial] : polynomials_) polynomial.capacity.reset();
}

Size Symbols::resolved(const Size& size, int depth) {
    if (size.is_fixed() || definitions_.empty() || depth > kDeepestDefinition) return size;
    const auto of_variable = [&](int index) {
        if (const auto found = definitions_.find(index); found != definitions_.end())
            return resolved(found->second, depth + 1);
        const Variable& variable = variables_[index];
        const Size a = resolved(variable.a, depth + 1);
        const Size b = resolved(variable.b, depth + 1);
        if (a.is(variable.a) && b.is(variable.b)) return size_of(index);
        if (variable.kind == Kind::Quotient) return floor_div(a, b);
        return variable.kind == Kind::Lesser    ? lesser(a, b)
               : variable.kind == Kind::Greater ? greater(a, b)
                                                : size_of(index);
    };
    Size total = size.constant_;
    for (const auto& [monomial, factor] : size.polynomial_->terms) {
        Size term = factor;
        for (const int index : monomial) term *= of_variable(index);
        total += term;
    }
    return total;
}

// Of the variables that the equation can be solved for, this prefers one that becomes a sum of the others, then a
// symbol, and then the latest.
bool Symbols::define_by(const Size& zero) {
    if (zero.is_fixed()) return false;
    std::map<int, int> uses;
    bool all_pinned = true;
    each_variable(zero, [&](int index) {
        ++uses[index];
        all_pinned = all_pinned && variables_[index].pinned;
    });
    int64_t shared = zero.constant_;
    for (const auto& [monomial, factor] : zero.polynomial_->terms) shared = std::gcd(shared, factor);
    std::optional<std::tuple<bool, bool, int>> best;
    Size definition;
    for (const auto& [monomial, factor] : zero.polynomial_->terms) {
        const int index = monomial[0];
        if (all_pinned || monomial.size() > 1 || std::abs(factor) != shared || uses[index] > 1) continue;
        const Size rest = size_of(index) - exact_quotient(zero, factor).value();
        const bool adds = std::ranges::all_of(terms_of(rest), [](const auto& term) { return term.second > 0; });
        const std::tuple rank(adds, variables_[index].kind == Kind::Symbol, index);
        if (best && rank < *best) continue;
        best = rank;
        definition = rest;
    }
    if (!best) return false;
    const int defined = std::get<int>(*best);
    definitions_[defined] = definition;
    // Two symbols that are one get the larger capacity.
    each_variable(definition, [&](int index) {
        if (definition.is(size_of(index)))
            variables_[index].capacity = std::max(variables_[index].capacity, variables_[defined].capacity);
    });
    return true;
}

bool Symbols::unify() {
    // Defining must not simplify by what is about to be forgotten.
    std::vector<Range> ranges;
    ranges.reserve(variables_.size());
    for (Variable& variable : variables_) ranges.push_back(std::exchange(variable.range, variable.natural));
    std::vector<Size> equalities = std::exchange(equalities_, {});
    std::vector<Terms> facts = std::exchange(facts_, {});
    ++version_;
    std::vector<Condition> defining;
    for (const Size& zero : equalities) {
        quotients_.clear();
        if (define_by(resolved(zero))) defining.push_back(zero == 0);
    }
    ++version_;
    quotients_.clear();
    if (defining.empty()) {
        for (size_t i = 0; i < ranges.size(); ++i) variables_[i].range = ranges[i];
        equalities_ = std::move(equalities);
        facts_ = std::move(facts);
        return false;
    }
    conditions_.erase(conditions_.begin() + defining_, conditions_.end());
    conditions_.insert(conditions_.end(), defining.begin(), defining.end());
    defining_ = conditions_.size();
    recorded_.clear();
    forget_capacities();
    for (Variable& variable : variables_) variable.limited = variable.pinned = false;
    return true;
}

}  // namespace tp::ir
