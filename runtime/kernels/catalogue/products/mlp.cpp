// Writes the kernel that runs a chain of small dense layers in one dispatch.
#include <fmt/ranges.h>

#include <algorithm>

#include "runtime/kernels/catalogue/products/matrices.hpp"
#include "runtime/kernels/catalogue/products/products.hpp"

namespace tp::kernels {
namespace {

using ir::Coords;
using ir::Index;

/// Each weight that a member loads serves this many rows.
constexpr int64_t kRowsInItem = 4;
constexpr int kWorkgroup = 64;

/// Adds the accessor that applies a hidden layer's epilogue. It gives zeros in the padding, which the next layer reads.
void add_activation(Writer& writer, const Target& target, const Task& layer, const Matrices& product,
                    const Parameter& row, size_t number) {
    const Accessor activate{
        fmt::format("activate{}", number), {row, {"vidx", ceil_div(product.columns, 4)}}, "vec4 lanes"};
    const Coords v = activate.variables();
    const ElementType type = target.program.value(*layer.anchor).type;
    int lane = 0;
    writer.add_load(activate, "vec4", masked_vec4(v[1], product.columns, [&](const Index& column) {
                        return epilogue(layer, product.at(0, v[0], column), activate.lane(lane++, type));
                    }));
}

}  // namespace

std::optional<Kernel> write_mlp(const Target& given, const Task& task, const ir::Definition& last) {
    // Each layer has weights and a bias, which soon fill the storage blocks. There are twice as many texture units.
    Device device = given.device;
    device.tuning.texture_reads |=
        stored_operands(task).size() > device.limits.operands() && device.limits.buffer_texels > 0;
    const Target target = given.on(device);
    const Size rows = Matrices(target.program, last).rows;
    const int64_t in_item = rows.is(1) ? 1 : kRowsInItem;
    const Size items = ceil_div(rows, in_item);
    const Parameter row{"row", rows, ir::coordinate(0, items) * in_item + ir::coordinate(1, in_item)};
    Writer writer(target);
    writer.define("ROWS_IN_ITEM", in_item);
    writer.define_extent("ROWS", rows);

    std::string calls;
    Shape widths;
    for (size_t i = 0; i <= task.inner.size(); ++i) {
        const Task& layer = i < task.inner.size() ? task.inner[i] : task;
        const Matrices product(target.program, target.program.definitions[*layer.anchor]);
        const std::string number = fmt::to_string(i);
        const Parameter out_vec4{"out_vec4", ceil_div(product.columns, 4)};
        writer.define("FIRST" + number, i == 0);
        writer.define("LAST" + number, &layer == &task);
        writer.define("IN_VEC4S" + number, product.depth_vec4s());
        writer.define("OUT_VEC4S" + number, out_vec4.extent);
        if (i == 0) {
            const Accessor input{
                .name = "load_input", .parameters = {row, {"vidx", product.depth_vec4s()}}, .hot = true};
            const Coords v = input.variables();
            const ir::ValueId left = target.program.definitions[*layer.anchor].primitive->operands()[0];
            const int64_t depth = target.program.value(left).count() / rows;
            writer.add_load(input, "vec4", masked_vec4(v[1], depth, [&](const Index& k) {
                                return ir::substitute(layer.operands[0], product.at(0, v[0], k));
                            }));
        }
        const Accessor weights{
            .name = "load_weights" + number, .parameters = {{"k", product.depth_vec4s()}, out_vec4}, .hot = true};
        const Coords w = weights.variables();
        writer.add_load(weights, "BLOCK", product.right_block(layer.operands[1], 0, w[0], w[1]));
        if (&layer == &task) {
            add_vec4_store(writer, target, task, "store_output", {row, out_vec4}, product.columns,
                           [&](const Coords& at) { return product.at(0, at[0], at[1]); });
        } else {
            add_activation(writer, target, layer, product, row, i);
        }
        writer.add_copy("dense_layer.glsl", i);
        calls += fmt::format("layer{}(row); ", number);
        widths.push_back(product.columns);
    }
    const int64_t hidden_vec4s = ceil_div(*std::max_element(widths.begin(), widths.end() - 1), 4);
    writer.define("HIDDEN_VEC4S", hidden_vec4s);
    writer.define_text("COMPUTE_LAYERS(row)", calls);

    const int workgroup = std::min(kWorkgroup, target.device.tuning.team_workgroup);
    std::optional<Kernel> kernel =
        writer.finish("mlp.comp", items, Teams{workgroup, power_of_two_for(hidden_vec4s, 2, workgroup)});
    if (!kernel) return std::nullopt;
    kernel->name = "mlp";
    kernel->variant = fmt::format("widths {}", fmt::join(widths, ", "));
    return kernel;
}

}  // namespace tp::kernels
