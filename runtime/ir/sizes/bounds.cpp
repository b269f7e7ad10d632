// Finds bounds on sizes, which is how comparisons are proved. A bound is always safe, but need not be tight.
#include <algorithm>
#include <cmath>
#include <utility>

#include "runtime/ir/sizes/lengths.hpp"
#include "runtime/ir/sizes/symbols.hpp"

namespace tp::ir {
namespace {

using Kind = Variable::Kind;

constexpr int64_t kUnbounded = Range::kUnbounded;
constexpr int kDeepestElimination = 6;

bool is_unbounded(int64_t bound) {
    return std::abs(bound) >= kUnbounded;
}

int64_t saturated_product(int64_t a, int64_t b) {
    if (a == 0 || b == 0) return 0;
    const bool fits = std::abs(static_cast<double>(a) * static_cast<double>(b)) < static_cast<double>(kUnbounded) / 2;
    return fits ? a * b : (a < 0) == (b < 0) ? kUnbounded : -kUnbounded;
}

/// Adds to a lower bound. A bound that is too high to represent stays below kUnbounded, so that it is still true.
int64_t lower_sum(int64_t a, int64_t b) {
    if (a <= -kUnbounded || b <= -kUnbounded) return -kUnbounded;
    return std::clamp(std::min(a, kUnbounded / 2) + std::min(b, kUnbounded / 2), -kUnbounded, kUnbounded / 2);
}

Terms negated(Terms terms) {
    for (auto& [monomial, factor] : terms) factor = -factor;
    return terms;
}

}  // namespace

Range Symbols::range_of(const Size& size, bool capacities) {
    const int64_t constant = std::clamp(size.constant_, -kUnbounded, kUnbounded);
    if (size.is_fixed()) return {constant, constant};
    Polynomial& polynomial = *size.polynomial_;
    Range& range = polynomial.ranges[capacities ? 1 : 0];
    if (std::exchange(polynomial.versions[capacities ? 1 : 0], version_) != version_) {
        range = {};
        range = {least_by_facts(polynomial.terms, capacities), -least_by_facts(negated(polynomial.terms), capacities)};
    }
    return {lower_sum(range.low, constant), -lower_sum(-range.high, -constant)};
}

Range Symbols::range_of(int index, bool capacities) {
    Variable& variable = variables_[index];
    const Range a = range_of(variable.a, capacities);
    const Range b = range_of(variable.b, capacities);
    const auto over = [](int64_t bound, int64_t divisor) {
        return is_unbounded(bound) ? bound : apply(Kind::Quotient, bound, divisor);
    };
    Range found;
    switch (variable.kind) {
        case Kind::Symbol:
            if (capacities) found.high = variable.capacity;
            variable.limited = variable.limited || capacities;
            break;
        case Kind::Opaque: found = {0, capacities ? a.high : kMaxElements}; break;
        case Kind::Count: found = {0, a.high}; break;
        case Kind::Quotient:
            found = {over(a.low, a.low < 0 ? b.low : b.high), over(a.high, a.high < 0 ? b.high : b.low)};
            break;
        case Kind::Lesser: found = {std::min(a.low, b.low), std::min(a.high, b.high)}; break;
        case Kind::Greater: found = {std::max(a.low, b.low), std::max(a.high, b.high)}; break;
    }
    return {std::max(found.low, variable.range.low), std::min(found.high, variable.range.high)};
}

int64_t Symbols::least_by_intervals(const Terms& terms, bool capacities) {
    int64_t total = 0;
    for (const auto& [monomial, factor] : terms) {
        Range term{factor, factor};
        for (const int index : monomial) {
            const Range next = range_of(index, capacities);
            const auto [low, high] =
                std::minmax({saturated_product(term.low, next.low), saturated_product(term.low, next.high),
                             saturated_product(term.high, next.low), saturated_product(term.high, next.high)});
            term = {low, high};
        }
        total = lower_sum(total, term.low);
    }
    return total;
}

// Intervals treat a variable that occurs twice as two. So this writes the polynomial as slope * v + rest for its latest
// variable v and, if the slope has a known sign, puts a bound on v in its place.
int64_t Symbols::least_by_elimination(const Terms& terms, bool capacities, int depth) {
    int64_t best = least_by_intervals(terms, capacities);
    int latest = -1;
    for (const auto& [monomial, factor] : terms) latest = std::max(latest, monomial.empty() ? -1 : monomial.back());
    if (terms.size() - terms.count({}) < 2 || depth == kDeepestElimination || --steps_left_ < 0) return best;

    const auto [slope, rest] = divide(terms, {{{latest}, 1}});
    if (std::ranges::any_of(slope, [&](const auto& term) { return std::ranges::count(term.first, latest) > 0; }))
        return best;
    const bool rises = least_by_elimination(slope, capacities, depth + 1) >= 0;
    if (!rises && least_by_elimination(negated(slope), capacities, depth + 1) < 0) return best;

    // The least of (factor * bound) / scale + rest.
    const auto with = [&, &rest = rest](const Terms& factor, const Size& bound, int64_t scale = 1) {
        std::optional<Terms> scaled = multiply_add({}, rest, constant_terms(scale));
        if (scaled) scaled = multiply_add(*std::move(scaled), factor, terms_of(bound));
        const int64_t least = scaled ? least_by_elimination(*scaled, capacities, depth + 1) : -kUnbounded;
        return is_unbounded(least) ? least : -apply(Kind::Quotient, -least, scale);
    };
    const Variable& variable = variables_[latest];
    const Range range = range_of(latest, capacities);
    if (const int64_t end = rises ? range.low : range.high; !is_unbounded(end)) best = std::max(best, with(slope, end));

    if (variable.kind == Kind::Count && !rises) return std::max(best, with(slope, variable.a));
    if (variable.kind == Kind::Lesser || variable.kind == Kind::Greater) {
        const auto [low, high] = std::minmax({with(slope, variable.a), with(slope, variable.b)});
        return std::max(best, (variable.kind == Kind::Lesser) == rises ? low : high);
    }
    if (variable.kind != Kind::Quotient) return best;
    const Size multiple = rises ? variable.a - variable.b + 1 : variable.a;
    if (variable.b.is_fixed()) return std::max(best, with(slope, multiple, variable.b));
    const Division division = divide(slope, terms_of(variable.b));
    const bool divides = division.remainder.empty() && range_of(variable.b, capacities).low >= 1;
    return divides ? std::max(best, with(division.quotient, multiple)) : best;
}

// Subtracting a multiple of a fact can only lower the polynomial, and may cancel what intervals cannot.
int64_t Symbols::least_by_facts(const Terms& terms, bool capacities) {
    int64_t best = least_by_elimination(terms, capacities, 0);
    for (size_t i = 0; i < facts_.size() && steps_left_ > 0; ++i) {
        const Division division = divide(terms, facts_[i]);
        --steps_left_;
        if (!division.quotient.empty() && least_by_intervals(division.quotient, capacities) >= 0)
            best = std::max(best, least_by_elimination(division.remainder, capacities, 0));
    }
    return best;
}

}  // namespace tp::ir
