#include "runtime/ir/building/lowering_budget.hpp"

#include <algorithm>

#include "runtime/model/error.hpp"

namespace tp::ir {
namespace {

// These are ratios of times, measured on x86-64 with glibc.
constexpr int64_t kWorkPerPrimitive = 8;
constexpr int64_t kWorkPerExpandedAxis = 128;

}  // namespace

void LoweringBudget::limit_work(int64_t units) {
    max_work_ = std::min(max_work_, units);
}

void LoweringBudget::limit_steps(int64_t steps) {
    max_steps_ = std::min(max_steps_, steps);
}

void LoweringBudget::spend_work(int64_t units) {
    if (units > max_work_ - work_) {
        fail(Fault::Unsupported,
             "lowering the model passes the limit of {} units of work; run it in parts, with fewer operators or steps",
             max_work_);
    }
    work_ += units;
}

void LoweringBudget::spend_steps(double steps) {
    if (steps_ + steps > static_cast<double>(max_steps_)) {
        fail(Fault::Unsupported,
             "it needs values on the CPU that take {:.0f} steps to work out, after {:.0f} for others, past the limit "
             "of {}; store them in the model as a constant",
             steps, steps_, max_steps_);
    }
    steps_ += steps;
}

int64_t work_to_build(const Definition& definition) {
    int64_t work = kWorkPerPrimitive + definition.value.rank();
    if (const Expr* body = definition.primitive->stored_expression()) {
        // A load's arguments are mostly coordinates that exist already.
        for (const Expr& node : post_order({*body}))
            work += 1 + std::ssize(node->args) * (node->op == Op::Load ? 1 : 2);
    }
    return work;
}

int64_t work_to_expand(const Definition& definition) {
    if (definition.primitive->stored_expression() != nullptr) return 2 * work_to_build(definition);
    return kWorkPerExpandedAxis * (1 + definition.primitive->index_axes(definition.value));
}

}  // namespace tp::ir
