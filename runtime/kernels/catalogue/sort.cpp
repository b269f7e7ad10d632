// Writes the kernel that sorts runs of a row in shared memory.
#include "runtime/ir/primitives/sort.hpp"

#include <fmt/format.h>

#include <bit>

#include "runtime/kernels/writer/tiling.hpp"

namespace tp::kernels {
namespace {

using ir::Coords;

std::optional<Kernel> write_sort(const Target& target, const Task& task, const ir::Definition& definition) {
    const auto& sort = *definition.as<ir::Sort>();
    const ir::Value& keys = target.program.value(sort.source);
    const Sizes& shape = definition.value.shape;
    const auto length = static_cast<unsigned>(power_of_two_for(keys.shape[1].ceiling(), 4, ir::Sort::kRun));
    const auto kept = static_cast<unsigned>(power_of_two_for(shape[2].ceiling(), 1, ir::Sort::kRun));
    const Size items = shape[0] * shape[1];

    Writer writer(target);
    writer.define_text("ELEMENT", glsl::type(keys.type));
    writer.define("LENGTH", length);
    writer.define("LENGTH_BITS", std::countr_zero(length));
    writer.define_extent("KEPT_BITS", std::countr_zero(kept));
    writer.define_extent("ROW_LENGTH", keys.shape[1]);
    writer.define_extent("OUT_VEC4S", ceil_div(shape[2], 4));
    writer.define_divisor("RUNS", shape[1]);

    const ir::Index item = ir::coordinate(0, items);
    const Parameter row{"row", shape[0], item / shape[1]};
    const Accessor key{"load_key",
                       {row, {"position", keys.shape[1], item % shape[1] * length + ir::coordinate(1, length)}}};
    writer.add_load(key, "ELEMENT", {ir::substitute(task.operands[0], key.variables())});
    const Accessor outranks{"outranks", {}, "ELEMENT lanes[2]"};
    writer.add_load(outranks, "bool", {sort.outranks(outranks.lane(0, keys.type), outranks.lane(1, keys.type))});
    add_vec4_store(writer, target, task, "store_positions",
                   {row, {"number", shape[1], item % shape[1]}, {"vidx", ceil_div(shape[2], 4)}}, shape[2],
                   [](const Coords& at) { return at; });

    const int workgroup = target.device.tuning.team_workgroup;
    std::optional<Kernel> kernel =
        writer.finish("sort.comp", items, Teams{workgroup, power_of_two_for(length / 2, 2, workgroup)});
    if (!kernel) return std::nullopt;
    kernel->name = "sort";
    kernel->variant = fmt::format("{} of {}", shape[2], std::min(keys.shape[1].capacity(), ir::Sort::kRun));
    // The network compares each element about log^2(kept) / 4 times, at some 64 operations for each comparison.
    const int64_t depth = std::bit_width(kept);
    kernel->operations = items.capacity() * length * 16 * depth * (depth + 1);
    return kernel;
}

Layout result_layout(const ir::Definition& /*definition*/) {
    return Layout::packed(3, 2);
}

Layout operand_layout(const ir::Program& /*program*/, const ir::Definition& /*definition*/, Operand /*operand*/) {
    return {};
}

}  // namespace

constinit const Family kSortFamily{.primitive = typeid(ir::Sort),
                                   .write = write_sort,
                                   .operand_layout = operand_layout,
                                   .result_layout = result_layout};

}  // namespace tp::kernels
