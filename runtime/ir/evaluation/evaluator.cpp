#include "runtime/ir/evaluation/evaluator.hpp"

#include <algorithm>
#include <unordered_set>

namespace tp::ir {

std::vector<ValueId> Evaluator::missing(ValueId id) const {
    std::vector<ValueId> found;
    std::unordered_set<ValueId> seen;
    const auto visit = [&](ValueId next) {
        if (!known_.contains(next) && seen.insert(next).second) found.push_back(next);
    };
    visit(id);
    for (size_t done = 0; done < found.size();)
        std::ranges::for_each(operands(program_.definitions[found[done++]]), visit);
    std::ranges::sort(found);
    return found;
}

const Array& Evaluator::evaluate(ValueId id) {
    for (const ValueId next : missing(id)) {
        const Definition& definition = program_.definitions[next];
        known_.emplace(next, definition.primitive->evaluate(program_, definition.value, known_));
    }
    return known_.at(id);
}

}  // namespace tp::ir
