// The arithmetic of sizes. Whatever would pass a bound on the polynomials is computed from the present lengths instead.
#include "runtime/ir/sizes/symbols.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "runtime/ir/hash.hpp"
#include "runtime/ir/sizes/lengths.hpp"

namespace tp::ir {
namespace {

using Kind = Variable::Kind;

constexpr size_t kMostVariables = 4096;
constexpr size_t kMostPolynomials = 1 << 17;
/// This bounds the length of a formula, and the depth of any recursion over it.
constexpr int64_t kHeaviestVariable = 64;
constexpr int64_t kTypicalValue = 256;

}  // namespace

Symbols& Symbols::of(const Size& a, const Size& b) {
    return *(a.is_fixed() ? b : a).polynomial_->symbols;
}

Terms Symbols::terms_of(const Size& size) {
    Terms terms = size.is_fixed() ? Terms{} : size.polynomial_->terms;
    if (size.constant_ != 0) terms[{}] = size.constant_;
    return terms;
}

std::optional<Size> Symbols::intern(std::optional<Terms> terms) {
    if (!terms) return std::nullopt;
    const auto constant = terms->extract(Monomial{});
    const int64_t offset = constant ? constant.mapped() : 0;
    if (terms->empty()) return Size(offset);
    if (const auto known = polynomials_.find(*terms); known != polynomials_.end()) return Size(offset, &known->second);

    Polynomial made{this, *terms};
    double typical = 0;
    for (const auto& [monomial, factor] : made.terms) {
        auto magnitude = static_cast<double>(factor);
        auto usual = magnitude;
        auto key = static_cast<uint64_t>(factor);
        for (const int index : monomial) {
            const Variable& variable = variables_[index];
            magnitude *= std::max(std::abs(static_cast<double>(variable.length)), 1.0);
            usual *= static_cast<double>(variable.typical);
            key = mix(key, variable.key);
            made.weight += variable.weight;
            made.counted = made.counted || variable.counted;
        }
        if (64 * std::abs(magnitude) > kLargestCoefficient) return std::nullopt;
        typical += usual;
        made.key += key;
    }
    if (polynomials_.size() >= kMostPolynomials && made.weight > kHeaviestVariable) return std::nullopt;
    made.length = evaluate(made.terms, [&](int index) { return variables_[index].length; });
    made.typical = static_cast<int64_t>(std::clamp(typical, -0x1p50, 0x1p50));
    return Size(offset, &polynomials_.emplace(*std::move(terms), std::move(made)).first->second);
}

Size Symbols::add_symbol(Variable symbol) {
    symbol.range = symbol.natural;
    symbol.key = mix(1, variables_.size());
    variables_.push_back(std::move(symbol));
    return size_of(static_cast<int>(variables_.size()) - 1);
}

Size Symbols::add_extent(std::string name, int64_t length, int64_t capacity, int64_t typical) {
    return add_symbol({.name = std::move(name),
                       .length = length,
                       .typical = typical,
                       .capacity = capacity,
                       .natural = {0, kMaxElements}});
}

Size Symbols::add_value(std::string name, int64_t length, int64_t capacity) {
    return add_symbol({.name = std::move(name),
                       .length = length,
                       .typical = kTypicalValue,
                       .capacity = capacity,
                       .natural = {-kMaxElements, kMaxElements}});
}

Size Symbols::count(size_t number, const Size& limit) {
    return derived(Kind::Count, limit, static_cast<int64_t>(number));
}

Size Symbols::derived(Kind kind, const Size& a, const Size& b, int depth) {
    if (const auto known = derived_.find({kind, key_of(a, b)}); known != derived_.end())
        return resolved(size_of(known->second), depth);
    const auto weight = [](const Size& size) { return size.is_fixed() ? 0 : size.polynomial_->weight; };
    if (variables_.size() >= kMostVariables || weight(a) + weight(b) >= kHeaviestVariable) {
        if (kind == Kind::Count) throw Undecided("it has too many sizes that the GPU decides");
        return apply(kind, a, b);
    }
    derived_.emplace(std::pair(kind, key_of(a, b)), variables_.size());
    variables_.push_back(
        {.kind = kind,
         .a = a,
         .b = b,
         .length = apply(kind, a.length(), b.length()),
         .typical = apply(kind, kind == Kind::Opaque || kind == Kind::Count ? kTypicalValue : a.typical(), b.typical()),
         .key = mix(mix(static_cast<uint64_t>(kind), a.key()), b.key()),
         .weight = 1 + weight(a) + weight(b),
         .counted = kind == Kind::Count || a.is_counted() || b.is_counted()});
    if (const std::optional<Size> size = intern(Terms{{{static_cast<int>(variables_.size()) - 1}, 1}})) return *size;
    derived_.erase({kind, key_of(a, b)});
    variables_.pop_back();
    return apply(kind, a, b);
}

void Symbols::each_variable(const Size& size, const std::function<void(int)>& visit) const {
    if (size.is_fixed()) return;
    for (const auto& [monomial, factor] : size.polynomial_->terms) {
        for (const int index : monomial) {
            visit(index);
            each_variable(variables_[index].a, visit);
            each_variable(variables_[index].b, visit);
        }
    }
}

Size Symbols::sum(const Size& a, const Size& b) {
    const auto is_huge = [](const Size& size) {
        return size.constant_ > kLargestCoefficient || size.constant_ < -kLargestCoefficient;
    };
    if (is_huge(a) || is_huge(b)) return int64_t{a} + int64_t{b};
    const int64_t constant = a.constant_ + b.constant_;
    if (a.is_fixed() || b.is_fixed()) return {constant, a.is_fixed() ? b.polynomial_ : a.polynomial_};
    const Key key{0, a.polynomial_, 0, b.polynomial_};
    auto known = sums_.find(key);
    if (known == sums_.end()) {
        const auto made = intern(multiply_add(a.polynomial_->terms, b.polynomial_->terms, constant_terms(1)));
        if (!made) return int64_t{a} + int64_t{b};
        known = sums_.emplace(key, *made).first;
    }
    return {constant, known->second.polynomial_};
}

Size Symbols::product(const Size& a, const Size& b) {
    if (a.is(1) || b.is(0)) return b;
    if (b.is(1) || a.is(0)) return a;
    if (const auto known = products_.find(key_of(a, b)); known != products_.end()) return known->second;
    const std::optional<Size> made = intern(multiply_add({}, terms_of(a), terms_of(b)));
    if (!made) return static_cast<int64_t>(static_cast<uint64_t>(int64_t{a}) * static_cast<uint64_t>(int64_t{b}));
    return products_.emplace(key_of(a, b), *made).first->second;
}

std::optional<Size> Symbols::exact_quotient(const Size& a, const Size& divisor) {
    const auto [entry, added] = exact_quotients_.try_emplace(key_of(a, divisor));
    if (added) {
        Division division = divide(terms_of(a), terms_of(divisor));
        if (division.remainder.empty()) entry->second = intern(std::move(division.quotient));
    }
    return entry->second;
}

Size Symbols::divided_terms(const Size& a, const Size& divisor) {
    return intern(divide(terms_of(a), terms_of(divisor)).quotient).value_or(0);
}

// `rest` has no term that the divisor divides. Equal quotients are brought to one form, so that two ways of halving
// an image twice give the same size.
Size Symbols::fixed_quotient(const Size& rest, int64_t divisor) {
    const int64_t whole = apply(Kind::Quotient, rest.constant_, divisor);
    const int64_t constant = rest.constant_ - whole * divisor;
    const Terms& terms = rest.polynomial_->terms;
    int64_t shared = divisor;
    for (const auto& [monomial, factor] : terms) shared = std::gcd(shared, factor);
    if (shared > 1) {
        const Size reduced = exact_quotient({0, rest.polynomial_}, shared).value() + constant / shared;
        return floor_div(reduced, divisor / shared) + whole;
    }
    if (const auto& [monomial, factor] = *terms.begin(); terms.size() == 1 && monomial.size() == 1 && factor == 1) {
        const Variable& inner = variables_[monomial[0]];
        if (inner.kind == Kind::Quotient && inner.b.is_fixed() && inner.b.constant_ <= kMaxElements / divisor)
            return floor_div(inner.a + inner.b * constant, inner.b * divisor) + whole;
    }
    const Size dividend(constant, rest.polynomial_);
    const Range range = range_of(dividend, false);
    const int64_t least = apply(Kind::Quotient, range.low, divisor);
    if (least == apply(Kind::Quotient, range.high, divisor) && range.high < Range::kUnbounded) return least + whole;
    return derived(Kind::Quotient, dividend, divisor) + whole;
}

Size Symbols::quotient(const Size& a, const Size& divisor) {
    if (divisor.is_fixed() && divisor.constant_ <= 1) return a;
    if (const auto known = quotients_.find(key_of(a, divisor)); known != quotients_.end()) return known->second;
    Division division = divide(terms_of(a), terms_of(divisor));
    const std::optional<Size> whole = intern(std::move(division.quotient));
    const std::optional<Size> rest = intern(std::move(division.remainder));
    if (!whole || !rest) return apply(Kind::Quotient, a, divisor);
    Size result = *whole;
    if (divisor.is_fixed()) {
        result += rest->is_fixed() ? floor_div(*rest, divisor) : fixed_quotient(*rest, divisor.constant_);
    } else if (rest->is(-1) || (surely(*rest < 0) && surely(*rest >= -divisor))) {
        result -= 1;
    } else if (!rest->is(0) && !(surely(*rest >= 0) && surely(*rest < divisor))) {
        result = derived(Kind::Quotient, a, divisor);
    }
    return quotients_.emplace(key_of(a, divisor), result).first->second;
}

Size Symbols::extreme(Kind kind, const Size& a, const Size& b) {
    if (surely(a <= b)) return kind == Kind::Lesser ? a : b;
    if (surely(b <= a)) return kind == Kind::Lesser ? b : a;
    return a.key() < b.key() ? derived(kind, a, b) : derived(kind, b, a);
}

std::pair<Size, Size> Symbols::uncounted(const Size& size) {
    if (!size.is_counted()) return {size, size};
    const auto of_variable = [&](int index) -> std::pair<Size, Size> {
        const Variable& variable = variables_[index];
        if (!variable.counted) return {size_of(index), size_of(index)};
        const auto [a_low, a_high] = uncounted(variable.a);
        const auto [b_low, b_high] = uncounted(variable.b);
        if (variable.kind == Kind::Count) return {0, a_high};
        if (variable.kind == Kind::Lesser) return {lesser(a_low, b_low), lesser(a_high, b_high)};
        if (variable.kind == Kind::Greater) return {greater(a_low, b_low), greater(a_high, b_high)};
        if (variable.b.is_counted()) return {lesser(a_low, 0), greater(a_high, 0)};
        return {floor_div(a_low, variable.b), floor_div(a_high, variable.b)};
    };
    std::pair<Size, Size> total{size.constant_, size.constant_};
    for (const auto& [monomial, factor] : size.polynomial_->terms) {
        Size low = factor;
        Size high = factor;
        for (const int index : monomial) {
            const auto [least, most] = of_variable(index);
            if (monomial.size() > 1 && !surely(least >= 0)) throw Undecided("it has a size that cannot be bounded");
            low *= factor > 0 ? least : most;
            high *= factor > 0 ? most : least;
        }
        total = {total.first + low, total.second + high};
    }
    return total;
}

std::string Symbols::spell(const Size& size, const Leaf& leaf) {
    if (size.is_fixed()) return fmt::to_string(size.constant_);
    Symbols& symbols = of(size);
    std::string text;
    const auto append = [&](int64_t factor, std::vector<std::string> factors) {
        if (factors.empty() || std::abs(factor) != 1) factors.insert(factors.begin(), fmt::to_string(std::abs(factor)));
        const char* sign = text.empty() ? (factor < 0 ? "-" : "") : (factor < 0 ? " - " : " + ");
        text += fmt::format("{}{}", sign, fmt::join(factors, "*"));
    };
    for (const auto& [monomial, factor] : size.polynomial_->terms) {
        std::vector<std::string> factors;
        for (const int index : monomial) {
            const Variable& variable = symbols.variables_[index];
            const Size as_size(0, &symbols.polynomials_.at({{{index}, 1}}));
            const char* name = variable.kind == Kind::Quotient ? "floor_div"
                               : variable.kind == Kind::Lesser ? "min"
                                                               : "max";
            const std::optional<std::string> own = leaf(variable, as_size);
            factors.push_back(own ? *own
                                  : fmt::format("{}({}, {})", name, spell(variable.a, leaf), spell(variable.b, leaf)));
        }
        append(factor, std::move(factors));
    }
    if (size.constant_ != 0) append(size.constant_, {});
    return text;
}

}  // namespace tp::ir
