#include "runtime/compile/stages/folding_budget.hpp"

#include <algorithm>

namespace tp::compile {
namespace {

/// Every model gets this many CPU steps, which is about a second's work.
constexpr double kBaseSteps = 1 << 28;
/// Each byte of weights adds enough steps to transform it, or to move it several times.
constexpr double kStepsPerByte = 256;

}  // namespace

FoldingBudget::FoldingBudget(const ir::Program& program, size_t weight_bytes)
    : program_(program), left_(kBaseSteps + kStepsPerByte * static_cast<double>(weight_bytes)) {}

bool FoldingBudget::affords(ir::ValueId id) {
    verdicts_.resize(program_.definitions.size());
    // A chain of constants may be as long as the graph, so this keeps its own stack instead of recursing.
    std::vector<ir::ValueId> pending{id};
    while (!pending.empty()) {
        const ir::Definition& definition = program_.definitions[pending.back()];
        if (Verdict& verdict = verdicts_[definition.value.id]; verdict == Verdict::Open) {
            const std::vector<ir::ValueId> operands = ir::operands(definition);
            const auto find = [&](Verdict wanted) {
                return std::ranges::find(operands, wanted, [&](ir::ValueId operand) { return verdicts_[operand]; });
            };
            const double steps = ir::steps_to_evaluate(program_, definition);
            const bool hopeless = steps > left_ || find(Verdict::Refused) != operands.end();
            if (const auto open = find(Verdict::Open); !hopeless && open != operands.end()) {
                pending.push_back(*open);
                continue;
            }
            verdict = !hopeless && spend(steps) ? Verdict::Paid : Verdict::Refused;
        }
        pending.pop_back();
    }
    return verdicts_[id] == Verdict::Paid;
}

bool FoldingBudget::spend(double steps) {
    if (steps > left_) return false;
    left_ -= steps;
    return true;
}

}  // namespace tp::compile
