#include "runtime/ir/sizes/lengths.hpp"

#include <algorithm>

namespace tp::ir {

int64_t apply(Variable::Kind kind, int64_t a, int64_t b) {
    switch (kind) {
        case Variable::Kind::Quotient: return b <= 1 ? a : a / b - (a % b < 0 ? 1 : 0);
        case Variable::Kind::Lesser: return std::min(a, b);
        case Variable::Kind::Greater: return std::max(a, b);
        default: return a;
    }
}

int64_t Lengths::operator()(const Size& size) const {
    if (size.is_fixed()) return size.constant_;
    const int64_t terms = evaluate(size.polynomial_->terms, [&](int variable) { return values_[variable]; });
    return static_cast<int64_t>(static_cast<uint64_t>(terms) + static_cast<uint64_t>(size.constant_));
}

bool Lengths::complete(const Symbols& symbols, size_t symbol_count) {
    for (size_t i = 0; i < values_.size(); ++i) {
        const Variable& variable = symbols.variables()[i];
        int64_t& value = values_[i];
        if (i >= symbol_count) {
            value = apply(variable.kind, (*this)(variable.a), (*this)(variable.b));
        } else if (symbols.keeps_lengths() ? value != variable.length
                                           : value < variable.natural.low || value > variable.natural.high ||
                                                 (variable.limited && value > variable.capacity)) {
            return false;
        }
    }
    return std::ranges::all_of(symbols.conditions(),
                               [&](const Condition& each) { return each.holds_for((*this)(each.difference)); });
}

}  // namespace tp::ir
