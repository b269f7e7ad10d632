// Writes the register-tiled kernel of matrix products, which also runs 1x1 and three-dimensional convolutions.
#include "runtime/kernels/catalogue/products/matrices.hpp"
#include "runtime/kernels/catalogue/products/products.hpp"

namespace tp::kernels {

using ir::Coords;

std::optional<Kernel> write_matmul(const Target& target, const Task& task, const ir::Definition& definition) {
    const Matrices product(target.program, definition);
    const Tuning& tuning = target.device.tuning;
    const Size in_vec4s = product.depth_vec4s();
    // A step takes two vec4s where it can, so that it uses all of a word of four-bit weights.
    const int64_t least_per_step = tuning.splits_sums && exact_quotient(in_vec4s, 2) ? 2 : 1;
    const Tiling tiling(target, tuning.matrix,
                        {.images = product.count,
                         .width = product.rows,
                         .channels = product.columns,
                         .groups = product.groups,
                         .steps = in_vec4s.typical() / least_per_step,
                         .by_depth = product.right_by_depth(target, task.operands[1]),
                         .common_weights = product.count.is(1),
                         .step_cost = [&](int64_t width, int64_t vec4s, int64_t weight_cost) {
                             return tuning.load_cost * width + weight_cost * 4 * vec4s + 16 * width * vec4s;
                         }});
    int64_t per_step = least_per_step;
    for (int64_t count = 2; count <= 4 && count * 32 * tiling.width() * tiling.vec4s() <= tuning.step_size; ++count) {
        if (exact_quotient(in_vec4s, count) && !tuning.splits_sums) per_step = count;
    }
    if (tiling.shares_weights()) per_step = tiling.vec4s_to_share(in_vec4s, 1);

    Writer writer(target);
    writer.define_extent("STEPS", in_vec4s / per_step);
    writer.define("VEC4S_PER_STEP", per_step);
    product.add_left(writer, task.operands[0], tiling.image(), tiling.xs());
    const Accessor right{.name = "load_right",
                         .parameters = {{"matrix", product.count, tiling.image()},
                                        {"step", in_vec4s / per_step},
                                        {"k", per_step},
                                        {"out_vec4", ceil_div(product.columns, 4), tiling.tile_vec4s()}},
                         .hot = true};
    tiling.add_weights(writer, right, per_step, [&](const Coords& at, const ir::Index& in, const ir::Index& out) {
        return product.right(task.operands[1], at[0], at[1] * per_step + at[2], in, at[3] * 4 + out);
    });
    std::optional<Kernel> kernel = tiling.finish(writer, task, product.name(), "matmul.comp",
                                                 [&](const Coords& at) { return product.at(at[0], at[2], at[3]); });
    if (kernel) kernel->sizing.depth = uncounted(in_vec4s);
    return kernel;
}

}  // namespace tp::kernels
