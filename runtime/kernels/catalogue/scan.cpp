// Writes the kernel of running totals.
#include "runtime/ir/primitives/scan.hpp"

#include <fmt/format.h>

#include "runtime/ir/primitives/reduce.hpp"
#include "runtime/kernels/writer/tiling.hpp"

namespace tp::kernels {
namespace {

using ir::Coords;

std::optional<Kernel> write_scan(const Target& target, const Task& task, const ir::Definition& definition) {
    const auto& scan = *definition.as<ir::Scan>();
    const ElementType type = definition.value.type;
    const Size length = definition.value.shape[scan.axis];
    Sizes others = definition.value.shape;
    others.erase(others.begin() + scan.axis);
    const Size chunks = scan.chunk.is(length) ? Size(1) : ceil_div(length, scan.chunk);
    const Size chunk_vec4s = ceil_div(scan.chunk, 4);
    const Size items = element_count(others) * chunks;

    Writer writer(target);
    writer.define_text("ELEMENT", glsl::type(type));
    writer.define_text("IDENTITY", glsl::literal(type, ir::identity(scan.op, type)->immediate));
    writer.define_extent("VEC4S", ceil_div(length, 4));
    writer.define_extent("CHUNK_VEC4S", chunk_vec4s);
    writer.define_divisor("CHUNKS", chunks);

    const ir::Index item = ir::coordinate(0, items);
    const Accessor terms{"load_terms",
                         {{"row", element_count(others), item / chunks},
                          {"vidx", ceil_div(length, 4), item % chunks * chunk_vec4s + ir::coordinate(1, chunk_vec4s)}}};
    const auto place = [&](const Coords& at) {
        Coords coords = ir::unflatten(at[0], others);
        coords.insert(coords.begin() + scan.axis, at[1]);
        return coords;
    };
    const Coords v = terms.variables();
    writer.add_load(terms, "VEC4", masked_vec4(v[1], length, [&](const ir::Index& position) {
                        return ir::substitute(task.operands[0], place({v[0], position}));
                    }));
    const Accessor combine{"combine", {}, "ELEMENT lanes[2]"};
    writer.add_load(combine, "ELEMENT", {binary(scan.op, combine.lane(0, type), combine.lane(1, type))});
    add_vec4_store(writer, target, task, "store_totals", terms.parameters, length, place);

    const Tuning& tuning = target.device.tuning;
    Teams teams{tuning.reduce_workgroup};
    if (tuning.shares_rows) {
        const int size = team_size(tuning, items.typical(), chunk_vec4s.typical(), false, tuning.team_workgroup);
        teams = {.workgroup = tuning.team_workgroup, .size = size};
    }
    std::optional<Kernel> kernel = writer.finish("scan.comp", items, teams);
    if (!kernel) return std::nullopt;
    kernel->name = "scan";
    kernel->variant = fmt::format("{} of {}", name(scan.op), formula(scan.chunk));
    kernel->operations = 8 * definition.value.count().capacity();
    kernel->sizing.depth = uncounted(chunk_vec4s);
    return kernel;
}

Layout result_layout(const ir::Definition& definition) {
    return Layout::packed(definition.value.rank(), definition.as<ir::Scan>()->axis);
}

Layout operand_layout(const ir::Program& /*program*/, const ir::Definition& definition, Operand /*operand*/) {
    return result_layout(definition);
}

}  // namespace

constinit const Family kScanFamily{.primitive = typeid(ir::Scan),
                                   .write = write_scan,
                                   .operand_layout = operand_layout,
                                   .result_layout = result_layout};

}  // namespace tp::kernels
