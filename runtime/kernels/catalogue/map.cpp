#include "runtime/kernels/families.hpp"
#include "runtime/kernels/writer/vec4_walk.hpp"

namespace tp::kernels {

using ir::Coords;
using ir::Index;

std::optional<Kernel> write_map(const Target& target, const Task& task, bool scattered) {
    const Vec4Walk walk(target, task, scattered);
    const int64_t per_item = scattered || glsl::has_loop(task.body) ? 1 : target.device.tuning.map_vec4s;
    const int64_t items = ceil_div(walk.vec4s(), per_item);
    Writer writer(target, scattered);
    writer.define_extent("VEC4S", walk.vec4s());
    writer.define("VEC4S_PER_ITEM", per_item);
    const Index reach = ir::coordinate(0, items) * per_item + ir::coordinate(1, per_item);
    const Accessor compute{"compute_vec4", {{"vidx", walk.vec4s(), reach}}};
    writer.add_store(compute, task.result, walk.elements(compute.variables()[0], [&](const Coords& at, int) {
        return ir::substitute(task.body, at);
    }));
    auto kernel = writer.finish("map.comp", items, target.device.tuning.map_workgroup);
    if (kernel) kernel->name = only_moves(task.body) ? "raster" : "map";
    return kernel;
}

}  // namespace tp::kernels
