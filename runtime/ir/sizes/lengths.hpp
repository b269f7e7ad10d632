#pragma once

#include <vector>

#include "runtime/ir/sizes/symbols.hpp"

namespace tp::ir {

/// Computes a variable that is not a symbol. A count is taken at its limit.
int64_t apply(Variable::Kind kind, int64_t a, int64_t b);

/// Evaluates a polynomial, given the value of each variable. It wraps instead of overflowing.
template <typename ValueOf>
int64_t evaluate(const Terms& terms, const ValueOf& value_of) {
    uint64_t total = 0;
    for (const auto& [monomial, factor] : terms) {
        auto term = static_cast<uint64_t>(factor);
        for (const int variable : monomial) term *= static_cast<uint64_t>(value_of(variable));
        total += term;
    }
    return static_cast<int64_t>(total);
}

/// The values of a plan's symbols in one run. After its first use it allocates nothing.
class Lengths {
public:
    /// Gives each symbol the value `length_of(number)`, and returns whether the plan is right for those values.
    template <typename LengthOf>
    bool set(const Symbols& symbols, const LengthOf& length_of) {
        values_.resize(symbols.variables().size());
        size_t count = 0;
        for (; count < values_.size() && symbols.variables()[count].kind == Variable::Kind::Symbol; ++count)
            values_[count] = length_of(count);
        return complete(symbols, count);
    }

    /// Evaluates a size. If it is counted, each count is taken at its limit.
    int64_t operator()(const Size& size) const;

    bool operator==(const Lengths&) const = default;

private:
    bool complete(const Symbols& symbols, size_t symbol_count);

    std::vector<int64_t> values_;
};

}  // namespace tp::ir
