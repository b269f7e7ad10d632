#include "runtime/compile/stages/fold.hpp"

#include <algorithm>

#include "runtime/compile/stages/folding_budget.hpp"
#include "runtime/ir/evaluation/evaluator.hpp"
#include "runtime/ir/evaluation/interpreter.hpp"
#include "runtime/ir/primitives/map.hpp"
#include "runtime/ir/primitives/reduce.hpp"

namespace tp::compile {
namespace {

/// A constant that is larger than its operands, such as the result of Expand, is cheaper to compute where it is read
/// than to store. It is folded only if it has at most this many elements.
constexpr int64_t kAlwaysFolded = 64;
/// Nothing that depends on a dequantised value of more elements than this is folded, so that weights stay quantised.
constexpr int64_t kLargestDequantised = 4096;

std::vector<bool> find_folded(const ir::Program& program, bool enabled, size_t weight_bytes) {
    std::vector<bool> is_output(program.definitions.size());
    for (const ir::ValueId id : program.outputs) is_output[id] = true;
    std::vector<bool> folded;
    // For each value, the number of elements that must be stored to give it, or -1 if it cannot be folded.
    std::vector<int64_t> stored;
    FoldingBudget budget(program, weight_bytes);
    for (const ir::Definition& definition : program.definitions) {
        const ir::Primitive& primitive = *definition.primitive;
        const int64_t count = definition.value.count().length();
        int64_t read = definition.is_foldable() ? 0 : -1;
        for (const ir::ValueId id : ir::operands(definition))
            read = read < 0 || stored[id] < 0 ? -1 : std::min(read + stored[id], kMaxElements);
        const bool dequantises = primitive.dequantisation() != nullptr;
        if (dequantises && count > kLargestDequantised) read = -1;
        const bool worthwhile =
            read >= 0 && count <= (dequantises ? 1 : std::max(read, kAlwaysFolded)) && !is_output[definition.value.id];
        const bool is_constant = primitive.fusion() == ir::Fusion::Source && primitive.is_foldable();
        folded.push_back(is_constant || (enabled && worthwhile && budget.affords(definition.value.id)));
        stored.push_back(folded.back() ? count : read);
    }
    return folded;
}

}  // namespace

FoldedProgram fold(ir::Program program, bool enabled, size_t weight_bytes) {
    std::vector<bool> folded = find_folded(program, enabled, weight_bytes);
    ir::Evaluator evaluator(program);
    const auto inline_scalars = [&](const ir::Expr& leaf) -> std::optional<ir::Expr> {
        if (leaf->op != ir::Op::Load) return std::nullopt;
        const ir::Value& value = program.value(leaf->immediate.integer);
        if (!enabled || !value.count().is(1)) return std::nullopt;
        if (const auto* map = program.definitions[value.id].as<ir::Map>(); map && size_value(map->body))
            return map->body;
        if (!folded[value.id]) return std::nullopt;
        return parameter(value.type, ir::element(evaluator.evaluate(value.id), 0));
    };
    for (ir::Definition& definition : program.definitions) {
        const ir::Fusion fusion = definition.primitive->fusion();
        if (folded[definition.value.id] || (fusion != ir::Fusion::Elementwise && fusion != ir::Fusion::Reduction))
            continue;
        const ir::ElementExpression element = element_expression(program, definition).value();
        const ir::Expr body = ir::rewrite(element.body, inline_scalars);
        if (fusion == ir::Fusion::Reduction) {
            definition.primitive = std::make_shared<ir::Reduce>(element.op, element.extents, body);
        } else if (const ir::Dequantisation* dequantisation = dequantisation_of(definition)) {
            definition.primitive = std::make_shared<ir::Map>(body, *dequantisation);
        } else {
            definition.primitive = std::make_shared<ir::Map>(body);
        }
    }
    return {std::move(program), std::move(folded)};
}

}  // namespace tp::compile
