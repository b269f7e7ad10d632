#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <vector>

// Polynomials with integer coefficients, whose variables are numbered.
namespace tp::ir {

/// The variables that a term multiplies, in ascending order. It is empty for the constant term.
using Monomial = std::vector<int>;

/// Orders monomials by degree first, so that the last of a polynomial is its leading one.
struct ByDegree {
    bool operator()(const Monomial& a, const Monomial& b) const {
        return a.size() != b.size() ? a.size() < b.size() : a < b;
    }
};

/// The coefficient of each monomial. None is zero.
using Terms = std::map<Monomial, int64_t, ByDegree>;

/// No coefficient is larger than this, so that a few of them can be added without overflow.
constexpr int64_t kLargestCoefficient = int64_t{1} << 58;

Terms constant_terms(int64_t value);

/// Returns a + b * c, or nothing if that is too large or too long to keep.
std::optional<Terms> multiply_add(Terms a, const Terms& b, const Terms& c);

struct Division {
    Terms quotient;
    Terms remainder;
};

/// Long division. The remainder has no term that the divisor's leading term divides, unless it grew too long.
Division divide(Terms dividend, const Terms& divisor);

}  // namespace tp::ir
