#include "runtime/ir/sizes/terms.hpp"

#include <algorithm>
#include <cmath>
#include <iterator>

namespace tp::ir {
namespace {

/// A model can square a size again and again, so polynomials have bounds.
constexpr size_t kMostTerms = 48;
constexpr size_t kHighestDegree = 8;

}  // namespace

Terms constant_terms(int64_t value) {
    return value == 0 ? Terms{} : Terms{{{}, value}};
}

std::optional<Terms> multiply_add(Terms a, const Terms& b, const Terms& c) {
    for (const auto& [left, left_factor] : b) {
        for (const auto& [right, right_factor] : c) {
            Monomial both;
            std::ranges::merge(left, right, std::back_inserter(both));
            const auto entry = a.try_emplace(std::move(both)).first;
            const double estimate = std::abs(static_cast<double>(left_factor) * static_cast<double>(right_factor)) +
                                    std::abs(static_cast<double>(entry->second));
            if (estimate > kLargestCoefficient || entry->first.size() > kHighestDegree) return std::nullopt;
            entry->second += left_factor * right_factor;
            if (entry->second == 0) a.erase(entry);
        }
    }
    return a.size() > kMostTerms ? std::nullopt : std::optional(std::move(a));
}

Division divide(Terms dividend, const Terms& divisor) {
    const auto& [leading, leading_factor] = *divisor.rbegin();
    Division result;
    while (!dividend.empty()) {
        const auto [top, factor] = *dividend.rbegin();
        if (factor % leading_factor == 0 && std::ranges::includes(top, leading) &&
            result.quotient.size() < kMostTerms) {
            Monomial rest;
            std::ranges::set_difference(top, leading, std::back_inserter(rest));
            if (auto reduced = multiply_add(dividend, {{rest, -factor / leading_factor}}, divisor)) {
                result.quotient[rest] = factor / leading_factor;
                dividend = *std::move(reduced);
                continue;
            }
        }
        result.remainder.insert(dividend.extract(top));
    }
    return result;
}

}  // namespace tp::ir
