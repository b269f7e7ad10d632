#include "runtime/ir/sizes/size.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <bit>
#include <numeric>

#include "runtime/ir/hash.hpp"
#include "runtime/ir/sizes/lengths.hpp"
#include "runtime/ir/sizes/symbols.hpp"
#include "runtime/model/error.hpp"

namespace tp::ir {
namespace {

using Kind = Variable::Kind;

constexpr int64_t kLowestCeiling = 1024;

bool both_fixed(const Size& a, const Size& b) {
    return a.is_fixed() && b.is_fixed();
}

/// No size is anywhere near the numbers that models use for "to the end", so those can be made smaller.
Size moderated(const Size& size) {
    if (!size.is_fixed()) return size;
    return std::clamp(size.length(), -kLargestCoefficient / 2, kLargestCoefficient / 2);
}

}  // namespace

bool Size::is_counted() const {
    return !is_fixed() && polynomial_->counted;
}

int64_t Size::ceiling() const {
    if (is_fixed()) return constant_;
    return static_cast<int64_t>(std::bit_ceil(static_cast<uint64_t>(std::max(capacity(), kLowestCeiling))));
}

int64_t Size::typical() const {
    return is_fixed() ? constant_ : std::max<int64_t>(polynomial_->typical + constant_, 1);
}

uint64_t Size::key() const {
    return is_fixed() ? constant_ : mix(polynomial_->key, constant_);
}

Size Size::plus(const Size& other) const {
    return Symbols::of(*this, other).sum(*this, other);
}

Size Size::times(const Size& other) const {
    return Symbols::of(*this, other).product(*this, other);
}

Size& Size::operator/=(const Size& other) {
    if (both_fixed(*this, other)) return *this = constant_ / other.constant_;
    if (const std::optional<Size> exact = exact_quotient(*this, other)) return *this = *exact;
    if (other < 1) return *this = int64_t{*this} / int64_t{other};
    return *this = *this >= 0 ? floor_div(*this, other) : -floor_div(-*this, other);
}

int64_t Size::symbolic_length() const {
    return polynomial_->length + constant_;
}

int64_t Size::symbolic_capacity() const {
    return Symbols::of(*this).capacity(*this);
}

int64_t Size::pinned() const {
    return Symbols::of(*this).pin(*this);
}

Condition::Condition(const Size& a, const Size& b, Relation how, int margin) : relation(how) {
    if (both_fixed(a, b)) {
        difference = (a.length() > b.length() ? 1 : a.length() < b.length() ? -1 : 0) - margin;
    } else {
        difference = moderated(a) - moderated(b) - margin;
    }
}

Condition::operator bool() const {
    return difference.is_fixed() ? holds_for(difference) : Symbols::of(difference).decide(*this);
}

bool surely(const Condition& condition) {
    if (condition.difference.is_fixed()) return condition;
    return Symbols::of(condition.difference).prove(condition).value_or(false);
}

Size floor_div(const Size& a, const Size& divisor) {
    return both_fixed(a, divisor) ? Size(apply(Kind::Quotient, a, divisor))
                                  : Symbols::of(a, divisor).quotient(a, divisor);
}

std::optional<Size> exact_quotient(const Size& a, const Size& divisor) {
    if (divisor.is(0)) return std::nullopt;
    if (!both_fixed(a, divisor)) return Symbols::of(a, divisor).exact_quotient(a, divisor);
    return a.length() % divisor.length() == 0 ? std::optional(a / divisor) : std::nullopt;
}

Size divided_terms(const Size& a, const Size& divisor) {
    return both_fixed(a, divisor) ? floor_div(a, divisor) : Symbols::of(a, divisor).divided_terms(a, divisor);
}

Size common_divisor(const Size& a, const Size& b) {
    if (both_fixed(a, b)) return std::gcd(a.length(), b.length());
    if (surely(a >= 0) && exact_quotient(b, a)) return a;
    return surely(b >= 0) && exact_quotient(a, b) ? b : Size(1);
}

Size lesser(const Size& a, const Size& b) {
    return both_fixed(a, b) ? std::min(a, b) : Symbols::of(a, b).extreme(Kind::Lesser, a, b);
}

Size greater(const Size& a, const Size& b) {
    return both_fixed(a, b) ? std::max(a, b) : Symbols::of(a, b).extreme(Kind::Greater, a, b);
}

Size uncounted(const Size& size) {
    return size.is_counted() ? Symbols::of(size).uncounted(size).second : size;
}

std::string formula(const Size& size) {
    return Symbols::spell(size, [](const Variable& variable, const Size&) -> std::optional<std::string> {
        if (variable.kind == Kind::Opaque) return formula(variable.a);
        if (variable.kind == Kind::Count) return fmt::format("count{}", variable.b);
        return variable.kind == Kind::Symbol ? std::optional(printable(variable.name)) : std::nullopt;
    });
}

std::string formula(const Condition& condition) {
    static constexpr std::array kRelations{">=", "==", "!="};
    return fmt::format("{} {} 0", formula(condition.difference),
                       kRelations.at(static_cast<size_t>(condition.relation)));
}

std::string formula(const Sizes& sizes) {
    if (sizes.is_fixed()) return to_string(sizes);
    std::vector<std::string> texts;
    texts.reserve(sizes.size());
    for (const Size& size : sizes) texts.push_back(formula(size));
    return fmt::format("[{}]", fmt::join(texts, ", "));
}

bool Sizes::is_fixed() const {
    return std::all_of(begin(), end(), [](const Size& size) { return size.is_fixed(); });
}

bool Sizes::is(const Sizes& other) const {
    return std::equal(begin(), end(), other.begin(), other.end(), [](const Size& a, const Size& b) { return a.is(b); });
}

bool Sizes::equals(const Sizes& other) const {
    return std::equal(begin(), end(), other.begin(), other.end());
}

Shape Sizes::lengths() const {
    Shape shape(size());
    std::transform(begin(), end(), shape.begin(), [](const Size& size) { return size.length(); });
    return shape;
}

Shape Sizes::capacities() const {
    Shape shape(size());
    std::transform(begin(), end(), shape.begin(), [](const Size& size) { return size.capacity(); });
    return shape;
}

Size Sizes::count() const {
    if (is_fixed()) return tp::element_count(lengths());
    Size total = 1;
    tp::element_count(lengths());
    for (const Size& size : *this) {
        if (size < 0) fail(Fault::Shape, "the shape {} has a negative extent", to_string(*this));
        total *= size;
    }
    if (total.capacity() > kMaxElements) tp::element_count(capacities());
    return total;
}

Sizes Sizes::strides() const {
    Sizes strides(size(), 1);
    for (size_t axis = size(); axis > 1; --axis)
        strides[axis - 2] = strides[axis - 1] * ((*this)[axis - 1].is(0) ? Size(1) : (*this)[axis - 1]);
    return strides;
}

}  // namespace tp::ir
