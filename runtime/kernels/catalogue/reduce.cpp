#include <fmt/format.h>

#include "runtime/ir/primitives/reduce.hpp"
#include "runtime/kernels/families.hpp"
#include "runtime/kernels/writer/vec4_walk.hpp"

namespace tp::kernels {
namespace {

using ir::Coords;
using ir::Expr;
using ir::Index;

/// A reduction of up to this many elements, such as a pooling window, is fully unrolled so that its offsets are
/// literals.
constexpr int64_t kUnrolledLength = 16;

std::optional<Kernel> write_reduce(const Target& target, const Task& task, const ir::Reduce& reduce, bool scattered) {
    const ElementType type = reduce.body.type();
    const Expr identity = ir::identity(reduce.op, type);
    const int64_t length = element_count(reduce.extents);
    const int64_t per_step = scattered ? 1 : length <= kUnrolledLength ? length : 4;
    const int64_t steps = ceil_div(length, per_step);
    const Vec4Walk walk(target, task, scattered);
    const Parameter vec4_index{"vidx", walk.vec4s(), ir::coordinate(0, walk.vec4s())};
    const std::string lanes = fmt::format("{} lanes[4]", glsl::type(type));

    Writer writer(target, scattered);
    writer.define_text("ELEMENT", glsl::type(type));
    writer.define_text("IDENTITY", glsl::literal(type, identity->immediate));
    writer.define_extent("STEPS", steps);

    const Accessor accumulate{"accumulate", {vec4_index, {"step", steps}}, lanes};
    const Coords variables = accumulate.variables();
    std::vector<Expr> totals;
    for (int lane = 0; lane < 4; ++lane) {
        Expr total = accumulate.lane(lane, type);
        for (int64_t i = 0; i < per_step; ++i) {
            const Index position = variables[1] * per_step + i;
            Coords coords = walk.coords(variables[0], lane);
            for (const Index& over : ir::unflatten(position, reduce.extents)) coords.push_back(over);
            total = binary(reduce.op, total,
                           select(at_least(position, length), identity, ir::substitute(task.operands[0], coords)));
        }
        totals.push_back(total);
    }
    writer.add_load(accumulate, "ELEMENT[4]", totals);

    const Accessor store{"store_vec4", {vec4_index}, lanes};
    writer.add_store(store, task.result, walk.elements(store.variables()[0], [&](const Coords& at, int lane) {
        return epilogue(task, at, store.lane(lane, type));
    }));
    auto kernel = writer.finish("reduce.comp", walk.vec4s(), target.device.tuning.reduce_workgroup);
    if (kernel) {
        kernel->name = "reduce";
        kernel->variant = fmt::format("{} of {}", name(reduce.op), length);
    }
    return kernel;
}

template <bool Scattered>
std::optional<Kernel> write_reduce(const Target& target, const Task& task, const ir::Definition& anchor) {
    return write_reduce(target, task, *anchor.as<ir::Reduce>(), Scattered);
}

}  // namespace

constinit const Family kReduceFamily{
    .primitive = typeid(ir::Reduce), .write = write_reduce<false>, .write_scattered = write_reduce<true>};

}  // namespace tp::kernels
