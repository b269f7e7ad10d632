#include "runtime/compile/allowance.hpp"

#include <algorithm>

namespace tp::compile {
namespace {

/// About a second's work, whatever the model.
constexpr int64_t kBaseSteps = int64_t{1} << 25;
/// Enough to move every weight several times, even those of four bits.
constexpr int64_t kStepsPerByte = 16;
/// The evaluator has plain loops for products of floats, and interprets the rest.
constexpr int64_t kMultiplyAddsPerStep = 16;

int64_t steps_for(const ir::Program& program, const ir::Definition& definition) {
    const ir::Primitive& primitive = definition.primitive;
    const int64_t count = definition.value.count();
    if (std::holds_alternative<ir::Constant>(primitive)) return 0;
    if (const auto* reduce = std::get_if<ir::Reduce>(&primitive)) return count * element_count(reduce->extents);
    if (const auto* suppress = std::get_if<ir::Suppress>(&primitive)) return count * suppress->most;
    return count + multiply_adds(program, definition) / (is_float(definition.value.type) ? kMultiplyAddsPerStep : 1);
}

}  // namespace

Allowance::Allowance(const Model& model, const ir::Program& program)
    : program_(program), left_(kBaseSteps + kStepsPerByte * static_cast<int64_t>(model.blob.size())) {}

bool Allowance::affords(ir::ValueId id) {
    verdicts_.resize(program_.definitions.size());
    std::vector<ir::ValueId> pending{id};
    while (!pending.empty()) {
        const ir::Definition& definition = program_.definitions[pending.back()];
        if (Verdict& verdict = verdicts_[definition.value.id]; verdict == Verdict::Open) {
            const std::vector<ir::ValueId> operands = ir::operands(definition.primitive);
            const auto find = [&](Verdict wanted) {
                return std::ranges::find(operands, wanted, [&](ir::ValueId operand) { return verdicts_[operand]; });
            };
            const int64_t steps = steps_for(program_, definition);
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

bool Allowance::spend(int64_t steps) {
    if (steps > left_) return false;
    left_ -= steps;
    return true;
}

}  // namespace tp::compile
