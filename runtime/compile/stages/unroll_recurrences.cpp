#include "runtime/compile/stages/unroll_recurrences.hpp"

#include <algorithm>

#include "runtime/ir/building/rewriter.hpp"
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
        return round_up(program.value(id).count(), 4) * element_size(program.value(id).type) >
               device.limits.block_bytes;
    };
    return !options.tiled_kernels || result.type != ElementType::Float32 || cell->steps(result) == 1 ||
           result.shape[3] > kMostUnits ||
           multiply_adds(program, definition) / cell->steps(result) > device.tuning.recurrent_step ||
           is_oversized(result.id) || std::ranges::any_of(cell->operands(), is_oversized);
}

class Unroller : public ir::Rewriter {
public:
    Unroller(const ir::Program& program, const Options& options, const kernels::Device& device)
        : Rewriter(program), options_(options), device_(device) {
        builder_.budget().limit_work(ops::kMaxLoweringWork);
    }

private:
    ir::Value rewritten(const ir::Definition& definition) override {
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

ir::Program unroll_recurrences(ir::Program program, const Options& options, const kernels::Device& device) {
    const auto unrolls = [&](const ir::Definition& each) { return must_unroll(program, each, options, device); };
    if (std::ranges::none_of(program.definitions, unrolls)) return program;
    return Unroller(program, options, device).run();
}

}  // namespace tp::compile
