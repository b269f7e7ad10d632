#include "runtime/ir/program.hpp"

#include <algorithm>

namespace tp::ir {

std::vector<ValueId> Program::roots() const {
    std::vector<ValueId> ids = outputs;
    ids.insert(ids.end(), counts.begin(), counts.end());
    for (const Definition& definition : definitions) {
        if (definition.primitive->overwrites()) ids.push_back(definition.value.id);
    }
    return ids;
}

std::vector<ValueId> operands(const Definition& definition) {
    std::vector<ValueId> ids = definition.primitive->operands();
    for (auto id = ids.begin(); id != ids.end();) id = std::find(ids.begin(), id, *id) == id ? id + 1 : ids.erase(id);
    return ids;
}

int64_t multiply_adds(const Program& program) {
    int64_t total = 0;
    for (const Definition& definition : program.definitions)
        total += std::min(multiply_adds(program, definition).length(), INT64_MAX - total);
    return total;
}

std::vector<bool> needed_by(const Program& program, const std::vector<ValueId>& roots) {
    std::vector<bool> needed(program.definitions.size());
    for (const ValueId root : roots) needed[root] = true;
    for (size_t id = needed.size(); id-- > 0;) {
        if (!needed[id]) continue;
        for (const ValueId operand : operands(program.definitions[id])) needed[operand] = true;
    }
    return needed;
}

}  // namespace tp::ir
