// Writes the kernel that puts slices into a cache. It is the map kernel, with one vec4 of the slices for each item.
#include "runtime/ir/primitives/update.hpp"

#include "runtime/kernels/families.hpp"
#include "runtime/kernels/writer/writer.hpp"

namespace tp::kernels {
namespace {

Layout operand_layout(const ir::Program& /*program*/, const ir::Definition& definition, Operand /*operand*/) {
    return Layout::packed(definition.value.rank(), definition.value.rank() - 1);
}

std::optional<Kernel> write_update(const Target& target, const Task& task, const ir::Definition& definition) {
    const auto& update = *definition.as<ir::Update>();
    const Sizes& shape = target.program.value(update.slices).shape;
    const Layout order = operand_layout(target.program, definition, {});
    const Size vec4s = element_count(stored_shape(shape, order)) / 4;
    std::vector<ir::Expr> starts;
    for (const Size& start : update.starts) starts.push_back(ir::length(start));

    Writer writer(target);
    writer.define_extent("VEC4S", vec4s);
    writer.define("VEC4S_PER_ITEM", 1);
    writer.define("HAS_SIBLING", 0);
    const Accessor compute{"compute_vec4", {{"vidx", vec4s, ir::coordinate(0, vec4s)}}};
    std::vector<StoredElement> elements;
    for (int lane = 0; lane < 4; ++lane) {
        const ir::Coords at = element_at(compute.variables()[0] * 4 + lane, shape, order);
        ir::Coords place = at;
        place[update.axis] = at[update.axis] + ir::Index(pick(starts, at[0]));
        elements.push_back({flatten(place, definition.value.shape), ir::substitute(task.operands[0], at),
                            !at_least(at.back(), shape.back())});
    }
    writer.add_store(compute, task.result, elements);
    std::optional<Kernel> kernel = writer.finish("map.comp", vec4s, target.device.tuning.map_workgroup);
    if (kernel) kernel->name = "update";
    return kernel;
}

Layout result_layout(const ir::Definition& /*definition*/) {
    return {};
}

}  // namespace

constinit const Family kUpdateFamily{.primitive = typeid(ir::Update),
                                     .write = write_update,
                                     .operand_layout = operand_layout,
                                     .result_layout = result_layout,
                                     .leading_operands = 0};

}  // namespace tp::kernels
