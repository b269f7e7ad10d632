#include "runtime/ir/expressions/index.hpp"

#include <algorithm>
#include <numeric>

namespace tp::ir {
namespace {

using enum ElementType;

int64_t floor_div(int64_t a, int64_t b) {
    return a / b - (a % b < 0 ? 1 : 0);
}

/// A linear combination of expressions that are not themselves linear.
struct Sum {
    std::vector<Expr> terms;
    std::vector<int64_t> factors;
    int64_t constant = 0;

    Sum() = default;
    explicit Sum(const Expr& expr) { add(expr, 1); }

    void add(const Expr& expr, int64_t factor) {
        if (expr->op == Op::Literal || expr->op == Op::Linear) {
            constant += factor * expr->immediate.integer;
            for (size_t i = 0; i < expr->args.size(); ++i) add(expr->args[i], factor * expr->constants[i]);
            return;
        }
        const size_t at = std::ranges::find(terms, expr.key(), &Expr::key) - terms.begin();
        if (at == terms.size()) {
            terms.push_back(expr);
            factors.push_back(0);
        }
        factors[at] += factor;
        if (factors[at] == 0) {
            terms.erase(terms.begin() + at);
            factors.erase(factors.begin() + at);
        }
    }

    std::pair<int64_t, int64_t> bounds() const {
        int64_t low = constant;
        int64_t high = constant;
        for (size_t i = 0; i < terms.size(); ++i) {
            low += factors[i] * (factors[i] > 0 ? terms[i]->low : terms[i]->high);
            high += factors[i] * (factors[i] > 0 ? terms[i]->high : terms[i]->low);
        }
        return {low, high};
    }

    int64_t width() const { return bounds().second - bounds().first; }

    int64_t divisions() const {
        return std::ranges::count_if(terms,
                                     [](const Expr& t) { return t->op == Op::FloorDiv || t->op == Op::FloorMod; });
    }

    Index index() const {
        const auto [low, high] = bounds();
        if (low == high) return low;
        if (terms.size() == 1 && factors[0] == 1 && constant == 0) return Index(terms[0]);
        return Index(Expr({Op::Linear, Int32, {constant}, terms, factors, low, high}));
    }
};

/// Writes a sum as divisor * quotient + rest, such that the least value of `rest` lies in [0, divisor).
struct Split {
    Sum quotient;
    Sum rest;
    /// Whether `rest` always stays below the divisor. If so, the two parts are the true quotient and remainder.
    bool exact = false;

    Split(const Sum& sum, int64_t divisor) {
        for (size_t i = 0; i < sum.terms.size(); ++i) {
            const bool divides = sum.factors[i] % divisor == 0;
            (divides ? quotient : rest).add(sum.terms[i], divides ? sum.factors[i] / divisor : sum.factors[i]);
        }
        rest.constant = sum.constant;
        quotient.constant = floor_div(rest.bounds().first, divisor);
        rest.constant -= quotient.constant * divisor;
        exact = rest.bounds().second < divisor;
    }
};

/// The largest proper factor of `divisor` by which `sum` splits exactly, or 1.
int64_t common_factor(const Sum& sum, int64_t divisor) {
    int64_t best = 1;
    for (const int64_t factor : sum.factors) {
        const int64_t candidate = std::gcd(factor, divisor);
        if (candidate > best && candidate < divisor && Split(sum, candidate).exact) best = candidate;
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
        const int64_t base = digit->immediate.integer;
        const int64_t factor = sum.factors[i];
        const Index upper = whole / base;
        const auto accept = [&](const Index& higher, const Index& joined) {
            Sum trial = sum;
            trial.add(digit, -factor);
            trial.add(higher.expr(), -factor * base);
            trial.add(joined.expr(), factor);
            // If the terms only look like neighbouring digits, merging them widens the bounds and may overflow.
            const bool simpler = trial.divisions() < sum.divisions() && trial.width() <= sum.width();
            if (simpler) sum = trial;
            return simpler;
        };
        if (accept(upper, whole)) return true;
        for (size_t j = 0; j < sum.terms.size(); ++j) {
            if (sum.terms[j]->op != Op::FloorMod || sum.factors[j] != factor * base) continue;
            const int64_t next_base = sum.terms[j]->immediate.integer;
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
Index divide_rest(const Sum& rest, int64_t divisor) {
    if (const int64_t factor = common_factor(rest, divisor); factor > 1) {
        return Split(rest, factor).quotient.index() / (divisor / factor);
    }
    // (y + x / k) / m is (k * y + x) / (k * m). Always using the second form lets recombine() match digits.
    for (size_t i = 0; i < rest.terms.size(); ++i) {
        const Expr& term = rest.terms[i];
        if (term->op != Op::FloorDiv || rest.factors[i] != 1) continue;
        const int64_t inner = term->immediate.integer;
        if (std::max(rest.bounds().second + 1, divisor) * inner > INT32_MAX) continue;
        Sum merged(term->args[0]);
        merged.add(rest.index().expr(), inner);
        merged.add(term, -inner);
        return merged.index() / (inner * divisor);
    }
    if (rest.terms.size() == 1 && rest.factors[0] == 1) {
        const Expr& term = rest.terms[0];
        const int64_t inner = term->immediate.integer;
        if (term->op == Op::FloorMod && rest.constant == 0 && inner % divisor == 0) {
            return Index(term->args[0]) / divisor % (inner / divisor);
        }
    }
    const Index dividend = rest.index();
    return Index(Expr({Op::FloorDiv, Int32, {divisor}, {dividend.expr()}, {}, 0, dividend.high() / divisor}));
}

}  // namespace

Index::Index(int64_t value) : expr_(literal(Int32, Scalar{value})) {}

Index coordinate(int64_t number, int64_t extent) {
    if (extent <= 1) return 0;
    return Index(Expr({.op = Op::Coordinate, .immediate = {number}, .low = 0, .high = extent - 1}));
}

Expr variable(int64_t number, ElementType type) {
    return Expr({Op::Coordinate, type, {number}});
}

Coords coordinates(const Shape& shape, int64_t first) {
    Coords coords;
    for (const int64_t extent : shape) coords.push_back(coordinate(first++, extent));
    return coords;
}

Index linear(const std::vector<Expr>& terms, const std::vector<int64_t>& factors, int64_t constant) {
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

Index operator*(const Index& a, int64_t factor) {
    return linear({a.expr()}, {factor}, 0);
}

Index operator/(const Index& a, int64_t divisor) {
    if (divisor <= 1) return a;
    Split split(Sum(a.expr()), divisor);
    if (!split.exact) split.quotient.add(divide_rest(split.rest, divisor).expr(), 1);
    return split.quotient.index();
}

Index operator%(const Index& a, int64_t divisor) {
    if (divisor <= 1) return 0;
    const Split split(Sum(a.expr()), divisor);
    const Sum& rest = split.rest;
    if (split.exact) return rest.index();
    if (const int64_t factor = common_factor(rest, divisor); factor > 1) {
        Split inner(rest, factor);
        inner.rest.add((inner.quotient.index() % (divisor / factor)).expr(), factor);
        return inner.rest.index();
    }
    if (rest.terms.size() == 1 && rest.factors[0] == 1) {
        const Expr& term = rest.terms[0];
        if (term->op == Op::FloorMod && term->immediate.integer % divisor == 0) {
            return (Index(term->args[0]) + rest.constant) % divisor;
        }
    }
    return Index(Expr({Op::FloorMod, Int32, {divisor}, {rest.index().expr()}, {}, 0, divisor - 1}));
}

Index clamp(const Index& a, int64_t low, int64_t high) {
    if (a.low() >= low && a.high() <= high) return a;
    high = std::max(low, high);
    const int64_t least = std::clamp(a.low(), low, high);
    const int64_t most = std::clamp(a.high(), low, high);
    if (least == most) return least;
    return Index(Expr({Op::Clamp, Int32, {}, {a.expr()}, {low, high}, least, most}));
}

Index to_index(const Expr& value, int64_t low, int64_t high) {
    Expr saturated = value;
    if (value.type() == Uint32 || element_size(value.type()) == 8) {
        saturated = minimum(saturated, INT32_MAX);
        if (value.type() == Int64) saturated = maximum(saturated, INT32_MIN);
    }
    return clamp(Index(cast(saturated, Int32)), low, high);
}

Expr at_least(const Index& a, int64_t threshold) {
    if (a.low() >= threshold || a.high() < threshold) return literal(Bool, Scalar{a.low() >= threshold});
    // Dividing by the common divisor of the factors lets the four lanes of a vec4 share one test.
    Sum sum(a.expr());
    int64_t shared = 0;
    for (const int64_t factor : sum.factors) shared = std::gcd(shared, factor);
    for (int64_t& factor : sum.factors) factor /= shared;
    const int64_t reduced = -floor_div(sum.constant - threshold, shared);
    sum.constant = 0;
    return Expr({Op::AtLeast, Bool, {reduced}, {sum.index().expr()}});
}

Expr inside(const Index& a, int64_t begin, int64_t end) {
    return at_least(a, begin) & !at_least(a, end);
}

Index choose(const Expr& condition, const Index& if_true, const Index& if_false) {
    return Index(select(condition, if_true.expr(), if_false.expr()));
}

Index flatten(const Coords& coords, const Shape& shape) {
    std::vector<Expr> terms;
    for (const Index& coord : coords) terms.push_back(coord.expr());
    return linear(terms, contiguous_strides(shape), 0);
}

Coords unflatten(const Index& position, const Shape& shape) {
    const Shape strides = contiguous_strides(shape);
    Coords coords;
    bool outermost = true;
    for (size_t axis = 0; axis < shape.size(); ++axis) {
        if (shape[axis] <= 1) {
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
