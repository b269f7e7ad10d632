#include <algorithm>

#include "runtime/compile/stages.hpp"
#include "runtime/compile/stages/folding_budget.hpp"
#include "runtime/ir/evaluation/interpreter.hpp"
#include "runtime/ir/expand.hpp"

namespace tp::compile {
namespace {

/// A constant that grows from less (an Expand, a ConstantOfShape) is cheaper to read through its view than to store,
/// unless it is as small as this.
constexpr int64_t kAlwaysFolded = 64;
/// Folding stops at larger narrow weights, so that they stay small.
constexpr int64_t kLargestWidened = 4096;

void mark_folded(Work& work) {
    const ir::Program& program = work.program;
    std::vector<bool> is_output(program.definitions.size());
    for (const ir::ValueId id : program.outputs) is_output[id] = true;
    // For a value that follows from constants alone, the elements that must be stored to give it; otherwise -1.
    std::vector<int64_t> stored;
    FoldingBudget budget(work.model, program);
    for (const ir::Definition& definition : program.definitions) {
        const ir::Primitive& primitive = definition.primitive;
        const int64_t count = definition.value.count();
        int64_t read = std::holds_alternative<ir::Input>(primitive) ? -1 : 0;
        if (std::holds_alternative<ir::Custom>(primitive)) read = -1;
        for (const ir::ValueId id : ir::operands(primitive))
            read = read < 0 || stored[id] < 0 ? -1 : std::min(read + stored[id], kMaxElements);
        const bool widens = dequantisation_of(definition) != nullptr;
        if (widens && count > kLargestWidened) read = -1;
        const bool worthwhile =
            read >= 0 && count <= (widens ? 1 : std::max(read, kAlwaysFolded)) && !is_output[definition.value.id];
        work.folded.push_back(std::holds_alternative<ir::Constant>(primitive) ||
                              (work.request.options.fold && worthwhile && budget.affords(definition.value.id)));
        stored.push_back(work.folded.back() ? count : read);
    }
}

}  // namespace

void fold(Work& work) {
    mark_folded(work);
    ir::Program& program = work.program;
    ir::Evaluator evaluator(program);
    const auto inline_scalars = [&](const ir::Expr& leaf) -> std::optional<ir::Expr> {
        if (leaf->op != ir::Op::Load) return std::nullopt;
        const ir::Value& value = program.value(leaf->immediate.integer);
        if (!work.request.options.fold || !work.folded[value.id] || value.count() != 1) return std::nullopt;
        return literal(value.type, ir::element(evaluator.evaluate(value.id), 0));
    };
    for (ir::Definition& definition : program.definitions) {
        if (work.folded[definition.value.id]) continue;
        if (std::holds_alternative<ir::View>(definition.primitive)) definition.primitive = as_map(program, definition);
        if (auto* map = std::get_if<ir::Map>(&definition.primitive)) map->body = ir::rewrite(map->body, inline_scalars);
        if (auto* sum = std::get_if<ir::Reduce>(&definition.primitive))
            sum->body = ir::rewrite(sum->body, inline_scalars);
    }
}

}  // namespace tp::compile
