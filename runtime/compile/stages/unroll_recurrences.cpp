#include "runtime/compile/stages/unroll_recurrences.hpp"

#include <algorithm>

#include "runtime/ir/building/rewriter.hpp"
#include "runtime/ir/primitives/carry.hpp"
#include "runtime/ir/primitives/recurrent.hpp"
#include "runtime/ops/lower.hpp"

namespace tp::compile {
namespace {

/// One compute unit reads all the recurrent weights in each step. For 256 units of an LSTM that is 1 MiB, which takes
/// about as long as the dispatches of an unrolled step.
constexpr int64_t kMostUnits = 256;

bool must_unroll(const ir::Program& program, const ir::Definition& definition, const Options& options,
                 const kernels::Device& device) {
    const auto* cell = definition.as<ir::Recurrent>();
    if (cell == nullptr) return false;
    const ir::Value& result = definition.value;
    const auto is_oversized = [&](ir::ValueId id) {
        return round_up(program.value(id).count().capacity(), 4) * element_size(program.value(id).type) >
               device.limits.block_bytes;
    };
    // One pass for all steps suits a number of steps that changes, since the batch is then usually small.
    const bool is_too_wide =
        cell->steps(result).is_fixed() &&
        multiply_adds(program, definition).capacity() / cell->steps(result) > device.tuning.recurrent_step;
    return !options.tiled_kernels || result.type != ElementType::Float32 || cell->steps(result).is(1) ||
           result.shape[3] > kMostUnits || is_too_wide || is_oversized(result.id) ||
           ir::operands(definition).size() > device.limits.operands() ||
           std::ranges::any_of(cell->operands(), is_oversized);
}

class Unroller : public ir::Rewriter {
public:
    Unroller(const ir::Program& program, const Options& options, const kernels::Device& device, const Mode& mode)
        : Rewriter(program), options_(options), device_(device) {
        builder_.budget().limit_work(ops::kMaxLoweringWork);
        builder_.set_rolled_bytes(rolled_bytes(device, mode));
    }

private:
    ir::Value rewritten(const ir::Definition& definition) override {
        if (const auto* carry = definition.as<ir::Carry>(); carry != nullptr && carry->role != ir::Carry::Role::Start)
            builder_.set_in_rolled_loop(carry->role != ir::Carry::Role::Close);
        if (!must_unroll(old_, definition, options_, device_)) return Rewriter::rewritten(definition);
        std::vector<ir::Value> values;
        for (const ir::ValueId id : definition.primitive->operands()) values.push_back(values_[id]);
        return dynamic_cast<const ir::Recurrent&>(*definition.primitive->with_operands(values))
            .unrolled(builder_, definition.value);
    }

    const Options& options_;
    const kernels::Device& device_;
};

}  // namespace

ir::Program unroll_recurrences(ir::Program program, const Options& options, const kernels::Device& device,
                               const Mode& mode) {
    const auto unrolls = [&](const ir::Definition& each) { return must_unroll(program, each, options, device); };
    if (std::ranges::none_of(program.definitions, unrolls)) return program;
    return Unroller(program, options, device, mode).run();
}

}  // namespace tp::compile
