#include "runtime/ir/expressions/index.hpp"

#include <algorithm>
#include <numeric>

namespace tp::ir {
namespace {

using enum ElementType;

/// A linear combination of expressions that are not themselves linear.
struct Sum {
    std::vector<Expr> terms;
    Sizes factors;
    Size constant;

    Sum() = default;
    explicit Sum(const Expr& expr) { add(expr, 1); }

    void add(const Expr& expr, const Size& factor) {
        if (expr->op <= Op::Length || expr->op == Op::Linear) {
            constant += factor * (expr->op == Op::Linear ? expr->number : expr->low);
            for (size_t i = 0; i < expr->args.size(); ++i) add(expr->args[i], factor * expr->constants[i]);
            return;
        }
        const size_t at = std::ranges::find(terms, expr.key(), &Expr::key) - terms.begin();
        if (at == terms.size()) {
            terms.push_back(expr);
            factors.push_back(0);
        }
        factors[at] += factor;
        if (factors[at].is(0)) {
            terms.erase(terms.begin() + at);
            factors.erase(factors.begin() + at);
        }
    }

    std::pair<Size, Size> bounds() const {
        Size low = constant;
        Size high = constant;
        for (size_t i = 0; i < terms.size(); ++i) {
            const Size first = factors[i] * terms[i]->low;
            const Size last = factors[i] * terms[i]->high;
            const bool rises = surely(factors[i] >= 0);
            const bool falls = !rises && surely(factors[i] <= 0);
            low += rises ? first : falls ? last : lesser(first, last);
            high += rises ? last : falls ? first : greater(first, last);
        }
        return {low, high};
    }

    Size width() const { return bounds().second - bounds().first; }

    bool is_one_term() const { return terms.size() == 1 && factors[0].is(1); }

    int64_t divisions() const {
        return std::ranges::count_if(terms,
                                     [](const Expr& t) { return t->op == Op::FloorDiv || t->op == Op::FloorMod; });
    }

    Index index() const {
        const auto [low, high] = bounds();
        if (low.is(high)) return low;
        if (is_one_term() && constant.is(0)) return Index(terms[0]);
        return Index(Expr({Op::Linear, Int32, {}, terms, constant, factors, low, high}));
    }
};

/// Writes a sum as divisor * quotient + rest, such that `rest` is never negative. With fixed sizes, its least value is
/// below the divisor.
struct Split {
    Sum quotient;
    Sum rest;
    /// Whether `rest` always stays below the divisor. If so, the two parts are the true quotient and remainder.
    bool exact = false;

    Split(const Sum& sum, const Size& divisor) {
        for (size_t i = 0; i < sum.terms.size(); ++i) {
            const std::optional<Size> factor = exact_quotient(sum.factors[i], divisor);
            (factor ? quotient : rest).add(sum.terms[i], factor.value_or(sum.factors[i]));
        }
        rest.constant = sum.constant;
        const auto [low, high] = rest.bounds();
        const bool needs_no_shift = !(low.is_fixed() && divisor.is_fixed()) && surely(low >= 0);
        quotient.constant = needs_no_shift ? whole_part(low, divisor) : floor_div(low, divisor);
        rest.constant -= quotient.constant * divisor;
        exact = surely(high - quotient.constant * divisor < divisor);
    }

    /// How often the divisor goes into a size that is not negative, as far as that takes no new variable.
    static Size whole_part(const Size& size, const Size& divisor) {
        const Size whole = divided_terms(size, divisor);
        return surely(size >= whole * divisor) ? whole : Size(0);
    }
};

/// The largest proper factor of `divisor` by which `sum` splits exactly, or 1.
Size common_factor(const Sum& sum, const Size& divisor) {
    Size best = 1;
    for (const Size& factor : sum.factors) {
        const Size candidate = common_divisor(factor, divisor);
        if (candidate.typical() > best.typical() && !candidate.is(divisor) && Split(sum, candidate).exact)
            best = candidate;
    }
    return best;
}

/// Merges one pair of terms that are neighbouring digits of the same number, and returns whether it found any. The
/// rules are that k * (x / k) + x % k is x, and that k * (x / k % m) + x % k is x % (k * m).
bool recombine(Sum& sum) {
    if (sum.divisions() < 2) return false;
    for (size_t i = 0; i < sum.terms.size(); ++i) {
        const Expr digit = sum.terms[i];
        if (digit->op != Op::FloorMod) continue;
        const Index whole(digit->args[0]);
        const Size base = digit->number;
        const Size factor = sum.factors[i];
        const Index upper = whole / base;
        const auto accept = [&](const Index& higher, const Index& joined) {
            Sum trial = sum;
            trial.add(digit, -factor);
            trial.add(higher.expr(), -factor * base);
            trial.add(joined.expr(), factor);
            // If the terms only look like neighbouring digits, merging them widens the bounds and may overflow.
            const bool simpler = trial.divisions() < sum.divisions() && surely(trial.width() <= sum.width());
            if (simpler) sum = trial;
            return simpler;
        };
        if (accept(upper, whole)) return true;
        for (size_t j = 0; j < sum.terms.size(); ++j) {
            if (sum.terms[j]->op != Op::FloorMod || !sum.factors[j].is(factor * base)) continue;
            const Size next_base = sum.terms[j]->number;
            if (accept(upper % next_base, whole % (base * next_base))) return true;
        }
    }
    return false;
}

Index simplified(Sum sum) {
    while (recombine(sum)) {
    }
    return sum.index();
}

/// Divides a sum that is never negative and has no term that the divisor divides.
Index divide_rest(const Sum& rest, const Size& divisor) {
    if (const Size factor = common_factor(rest, divisor); !factor.is(1)) {
        return Split(rest, factor).quotient.index() / (divisor / factor);
    }
    // (y + x / k) / m is (k * y + x) / (k * m). Always using the second form lets recombine() match digits.
    for (size_t i = 0; i < rest.terms.size(); ++i) {
        const Expr& term = rest.terms[i];
        if (term->op != Op::FloorDiv || !rest.factors[i].is(1)) continue;
        const Size inner = term->number;
        if (std::max(((rest.bounds().second + 1) * inner).capacity(), (divisor * inner).capacity()) > INT32_MAX)
            continue;
        Sum merged(term->args[0]);
        merged.add(rest.index().expr(), inner);
        merged.add(term, -inner);
        return merged.index() / (inner * divisor);
    }
    if (rest.is_one_term()) {
        const Expr& term = rest.terms[0];
        if (term->op == Op::FloorMod && rest.constant.is(0) && exact_quotient(term->number, divisor)) {
            return Index(term->args[0]) / divisor % (term->number / divisor);
        }
    }
    const Index dividend = rest.index();
    return Index(
        Expr({Op::FloorDiv, Int32, {}, {dividend.expr()}, divisor, {}, 0, floor_div(dividend.high(), divisor)}));
}

}  // namespace

Index::Index(int64_t value) : expr_(literal(Int32, Scalar{value})) {}

Index::Index(const Size& value) : expr_(value.is_fixed() ? literal(Int32, Scalar{value}) : length(value)) {}

Index coordinate(int64_t number, const Size& extent) {
    if (extent.is_fixed() && extent <= 1) return 0;
    return Index(Expr({.op = Op::Coordinate, .immediate = {number}, .low = 0, .high = extent - 1}));
}

Expr variable(int64_t number, ElementType type) {
    return Expr({Op::Coordinate, type, {number}});
}

Coords coordinates(const Sizes& shape, int64_t first) {
    Coords coords;
    for (const Size& extent : shape) coords.push_back(coordinate(first++, extent));
    return coords;
}

Index linear(const std::vector<Expr>& terms, const Sizes& factors, const Size& constant) {
    Sum sum;
    sum.constant = constant;
    for (size_t i = 0; i < terms.size(); ++i) sum.add(terms[i], factors[i]);
    return simplified(std::move(sum));
}

Index operator+(const Index& a, const Index& b) {
    return linear({a.expr(), b.expr()}, {1, 1}, 0);
}

Index operator-(const Index& a, const Index& b) {
    return linear({a.expr(), b.expr()}, {1, -1}, 0);
}

Index operator*(const Index& a, const Size& factor) {
    return linear({a.expr()}, {factor}, 0);
}

Index operator/(const Index& a, const Size& divisor) {
    if (divisor.is_fixed() && divisor <= 1) return a;
    Split split(Sum(a.expr()), divisor);
    if (!split.exact) split.quotient.add(divide_rest(split.rest, divisor).expr(), 1);
    return split.quotient.index();
}

Index operator%(const Index& a, const Size& divisor) {
    if (divisor.is_fixed() && divisor <= 1) return 0;
    const Split split(Sum(a.expr()), divisor);
    const Sum& rest = split.rest;
    if (split.exact) return rest.index();
    if (const Size factor = common_factor(rest, divisor); !factor.is(1)) {
        Split inner(rest, factor);
        inner.rest.add((inner.quotient.index() % (divisor / factor)).expr(), factor);
        return inner.rest.index();
    }
    if (rest.is_one_term()) {
        const Expr& term = rest.terms[0];
        if (term->op == Op::FloorMod && exact_quotient(term->number, divisor)) {
            return (Index(term->args[0]) + rest.constant) % divisor;
        }
    }
    return Index(Expr({Op::FloorMod, Int32, {}, {rest.index().expr()}, divisor, {}, 0, divisor - 1}));
}

Index clamp(const Index& a, const Size& low, const Size& high) {
    const bool above = surely(a.low() >= low);
    const bool below = surely(a.high() <= high);
    if (above && below) return a;
    const Size top = greater(low, high);
    if (surely(a.high() <= low)) return low;
    if (surely(a.low() >= top)) return top;
    const Size least = above && surely(a.low() <= top) ? a.low() : low;
    const Size most = below && surely(a.high() >= low) ? a.high() : top;
    if (least.is(most)) return least;
    return Index(Expr({Op::Clamp, Int32, {}, {a.expr()}, {}, {low, top}, least, most}));
}

Index to_index(const Expr& value, const Size& low, const Size& high) {
    Expr saturated = value;
    if (value.type() == Uint32 || element_size(value.type()) == 8) {
        saturated = minimum(saturated, INT32_MAX);
        if (value.type() == Int64) saturated = maximum(saturated, INT32_MIN);
    }
    return clamp(Index(cast(saturated, Int32)), low, high);
}

Expr at_least(const Index& a, const Size& threshold) {
    if (surely(a.low() >= threshold)) return literal(Bool, 1.0);
    if (surely(a.high() < threshold)) return literal(Bool, 0.0);
    // Dividing by the common divisor of the factors lets the four lanes of a vec4 share one test.
    Sum sum(a.expr());
    int64_t shared = 0;
    for (const Size& factor : sum.factors) shared = std::gcd(shared, factor.length());
    shared = sum.factors.is_fixed() ? std::max<int64_t>(shared, 1) : 1;
    for (Size& factor : sum.factors) factor /= shared;
    const Size reduced = ceil_div(threshold - sum.constant, shared);
    sum.constant = 0;
    return Expr({Op::AtLeast, Bool, {}, {sum.index().expr()}, reduced});
}

Expr inside(const Index& a, const Size& begin, const Size& end) {
    return at_least(a, begin) & !at_least(a, end);
}

Index choose(const Expr& condition, const Index& if_true, const Index& if_false) {
    return Index(select(condition, if_true.expr(), if_false.expr()));
}

Expr pick(const std::vector<Expr>& options, const Index& which) {
    Expr result = options[0];
    for (int64_t i = 1; i < std::ssize(options); ++i) result = select(at_least(which, i), options[i], result);
    return result;
}

Index flatten(const Coords& coords, const Sizes& shape) {
    std::vector<Expr> terms;
    for (const Index& coord : coords) terms.push_back(coord.expr());
    return linear(terms, contiguous_strides(shape), 0);
}

Coords unflatten(const Index& position, const Sizes& shape) {
    const Sizes strides = contiguous_strides(shape);
    Coords coords;
    bool outermost = true;
    for (size_t axis = 0; axis < shape.size(); ++axis) {
        if (shape[axis].is(0) || shape[axis].is(1)) {
            coords.emplace_back(0);
            continue;
        }
        const Index quotient = position / strides[axis];
        coords.push_back(outermost ? quotient : quotient % shape[axis]);
        outermost = false;
    }
    return coords;
}

Expr substitute(const Expr& expr, const Coords& coords) {
    return rewrite(expr, [&](const Expr& leaf) -> std::optional<Expr> {
        if (leaf->op != Op::Coordinate) return std::nullopt;
        return coords.at(leaf->immediate.integer).expr();
    });
}

}  // namespace tp::ir
