#include "runtime/kernels/families.hpp"
#include "runtime/kernels/writer/access.hpp"
#include "runtime/kernels/writer/vec4_walk.hpp"

namespace tp::kernels {
namespace {

using ir::Coords;
using ir::Index;

/// Adds the accessors for a loop over the four lanes, so that the shader holds only one copy of the expression.
void add_by_lanes(Writer& writer, const Task& task, const Vec4Walk& walk, const Parameter& vec4_index) {
    const ElementType type = task.body.type();
    writer.define_text("ELEMENT", glsl::type(type));
    const Accessor compute{"compute_element", {vec4_index, {"lane", 4}}};
    const Coords variables = compute.variables();
    writer.add_load(compute, "ELEMENT", {ir::substitute(task.body, walk.coords(variables[0], variables[1]))});
    const Accessor store{"store_vec4", {vec4_index}, "ELEMENT lanes[4]"};
    writer.add_store(store, task.result, walk.elements(store.variables()[0], [&](const Coords&, int lane) {
        return store.lane(lane, type);
    }));
}

}  // namespace

std::optional<Kernel> write_map(const Target& target, const Task& task, bool scattered) {
    const Vec4Walk walk(target, task, scattered);
    const bool loops = glsl::has_loop(task.body) || loops_over_texels(target, task.body);
    const int64_t per_item = scattered || loops ? 1 : target.device.tuning.map_vec4s;
    const Size items = ceil_div(walk.vec4s(), per_item);
    Writer writer(target, scattered);
    writer.define_extent("VEC4S", walk.vec4s());
    writer.define("VEC4S_PER_ITEM", per_item);
    const Index reach = ir::coordinate(0, items) * per_item + ir::coordinate(1, per_item);
    const Parameter vec4_index{"vidx", walk.vec4s(), reach};
    const auto add_result = [&](const char* name, ir::ValueId result, const ir::Expr& body) {
        const Accessor compute{name, {vec4_index}};
        writer.add_store(compute, result, walk.elements(compute.variables()[0], [&](const Coords& at, int) {
            return ir::substitute(body, at);
        }));
    };
    if (glsl::computes_in_float64(task.body)) {
        add_by_lanes(writer, task, walk, vec4_index);
    } else {
        add_result("compute_vec4", task.result, task.body);
    }
    if (task.sibling) add_result("compute_sibling", task.sibling->result, task.sibling->body);
    writer.define("HAS_SIBLING", task.sibling.has_value());
    auto kernel = writer.finish("map.comp", items, target.device.tuning.map_workgroup);
    if (kernel) kernel->name = only_moves(task.body) ? "raster" : "map";
    return kernel;
}

}  // namespace tp::kernels
