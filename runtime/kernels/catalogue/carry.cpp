// Writes the kernel that copies a value into a table of a rolled loop. It is the map kernel, with one vec4 for each
// item.
#include "runtime/ir/primitives/carry.hpp"

#include "runtime/kernels/families.hpp"
#include "runtime/kernels/writer/writer.hpp"

namespace tp::kernels {
namespace {

std::optional<Kernel> write_carry(const Target& target, const Task& task, const ir::Definition& definition) {
    const auto& carry = *definition.as<ir::Carry>();
    const ir::Value& source = target.program.value(carry.source);
    const Size vec4s = ceil_div(source.count(), 4);
    const ir::Index row =
        carry.role != ir::Carry::Role::Stack
            ? ir::Index(0)
            : to_index(load(target.program.value(carry.other.value()), {0, 0}), 0, definition.value.shape[0] - 1);

    Writer writer(target);
    writer.define_extent("VEC4S", vec4s);
    writer.define("VEC4S_PER_ITEM", 1);
    writer.define("HAS_SIBLING", 0);
    const Accessor compute{"compute_vec4", {{"vidx", vec4s, ir::coordinate(0, vec4s)}}};
    std::vector<StoredElement> elements;
    for (int lane = 0; lane < 4; ++lane) {
        const ir::Index column = compute.variables()[0] * 4 + lane;
        elements.push_back({row * vec4s * 4 + column,
                            load(source, ir::unflatten(clamp(column, 0, source.count() - 1), source.shape)),
                            ir::literal(ElementType::Bool, 1.0)});
    }
    writer.add_store(compute, task.result, elements);
    std::optional<Kernel> kernel = writer.finish("map.comp", vec4s, target.device.tuning.map_workgroup);
    if (!kernel) return std::nullopt;
    kernel->name = "carry";
    kernel->sizing.iterations = carry.iterations;
    return kernel;
}

}  // namespace

constinit const Family kCarryFamily{.primitive = typeid(ir::Carry), .write = write_carry};

}  // namespace tp::kernels
