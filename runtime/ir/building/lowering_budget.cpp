// The weights are ratios of times, measured on x86-64 with glibc, for the operands that take longest.
#include "runtime/ir/building/lowering_budget.hpp"

#include <algorithm>

#include "runtime/ir/expand.hpp"
#include "runtime/model/error.hpp"

namespace tp::ir {
namespace {

constexpr int64_t kWorkPerPrimitive = 8;
constexpr int64_t kWorkPerExpandedAxis = 128;

/// To convert an element and keep it.
constexpr double kStepsPerElement = 8;
constexpr double kStepsPerKernelTap = 64;
constexpr double kStepsPerBoxSorted = 64;
constexpr double kStepsPerBoxPair = 16;

const Expr* body_of(const Primitive& primitive) {
    if (const auto* map = std::get_if<Map>(&primitive)) return &map->body;
    const auto* reduce = std::get_if<Reduce>(&primitive);
    return reduce != nullptr ? &reduce->body : nullptr;
}

double steps_per_element(const Expr& node) {
    // fmod() takes a turn for each bit by which the exponents differ.
    if (node->op == Op::Rem && is_float(node.type())) return node.type() == ElementType::Float64 ? 2048 : 256;
    if (node->op == Op::Pow || (node->op >= Op::Exp && node->op <= Op::Atan)) return 24;
    const bool converts = node->op == Op::Load || node->op == Op::Cast || node->op == Op::BitCast;
    return static_cast<double>(node->args.size()) + (converts && node.type() == ElementType::Float16 ? 8 : 1);
}

double steps_to_interpret(const Value& result, const Expr& body, int64_t terms) {
    double steps = 1;
    for (const Expr& node : post_order({body})) steps += steps_per_element(node);
    return static_cast<double>(result.count()) * (kStepsPerElement + static_cast<double>(terms) * steps);
}

double steps_to_interpret(const Value& result, const Reduce& reduce) {
    return steps_to_interpret(result, reduce.body, element_count(reduce.extents));
}

double steps_to_multiply(const Program& program, const Definition& product) {
    if (!is_float(product.value.type)) return steps_to_interpret(product.value, as_reduce(program, product));
    int64_t elements = product.value.count();
    for (const ValueId id : operands(product.primitive)) elements += program.value(id).count();
    const double steps =
        static_cast<double>(multiply_adds(program, product)) + kStepsPerElement * static_cast<double>(elements);
    const auto* conv = std::get_if<Conv>(&product.primitive);
    if (conv == nullptr) return steps;
    // Each tap lists the positions that it connects, axis by axis.
    const Shape& weights = program.value(conv->weights).shape;
    const Shape& dense = (conv->geometry.transposed ? program.value(conv->input) : product.value).shape;
    const auto spatial = [](const Shape& shape) {
        return static_cast<double>(element_count({shape.begin() + 2, shape.end()}));
    };
    return steps + spatial(weights) * static_cast<double>(weights.size()) * (kStepsPerKernelTap + spatial(dense));
}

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
    if (const Expr* body = body_of(definition.primitive)) {
        // A load's arguments are mostly coordinates that exist already.
        for (const Expr& node : post_order({*body}))
            work += 1 + std::ssize(node->args) * (node->op == Op::Load ? 1 : 2);
    }
    return work;
}

int64_t work_to_expand(const Definition& definition) {
    if (body_of(definition.primitive) != nullptr) return 2 * work_to_build(definition);
    int64_t axes = 1 + definition.value.rank();
    if (const auto* view = std::get_if<View>(&definition.primitive)) {
        for (const Region& region : view->regions) axes += std::ssize(region.size);
    }
    return kWorkPerExpandedAxis * axes;
}

double steps_to_evaluate(const Program& program, const Definition& definition) {
    const Primitive& primitive = definition.primitive;
    const Value& value = definition.value;
    const auto count = static_cast<double>(value.count());
    if (const auto* map = std::get_if<Map>(&primitive)) return steps_to_interpret(value, map->body, 1);
    if (const auto* reduce = std::get_if<Reduce>(&primitive)) return steps_to_interpret(value, *reduce);
    if (std::holds_alternative<View>(primitive)) return count * (kStepsPerElement + value.rank());
    if (const auto* picks = std::get_if<Suppress>(&primitive))
        return count * (kStepsPerBoxSorted + kStepsPerBoxPair * static_cast<double>(picks->most));
    const bool is_product = std::holds_alternative<MatMul>(primitive) || std::holds_alternative<Conv>(primitive);
    return is_product ? steps_to_multiply(program, definition) : 0;
}

}  // namespace tp::ir
