#include "runtime/kernels/tiling.hpp"

#include <fmt/core.h>

#include <limits>

namespace tp::kernels {

using ir::Coords;
using ir::Expr;
using ir::Index;

Tiling::Tiling(const Target& target, const TileTuning& tuning, TileProblem problem)
    : target_(target), workgroup_(tuning.workgroup), problem_(std::move(problem)) {
    const int64_t group_quads = ceil_div(problem_.channels, 4) / problem_.groups;
    double least = std::numeric_limits<double>::infinity();
    for (int64_t width = 1; width <= tuning.max_width; ++width) {
        for (int64_t quads = 1; quads <= tuning.max_quads && width * quads <= tuning.max_area; ++quads) {
            if (problem_.groups > 1 && group_quads % quads != 0) continue;
            const double waves =
                assumes_large() ? static_cast<double>(ceil_div(group_quads, quads)) / static_cast<double>(width)
                                : static_cast<double>(ceil_div(items(width, quads), target.device.tuning.parallelism));
            const double cost = waves * static_cast<double>(problem_.turn_cost(width, quads));
            if (cost >= least) continue;
            least = cost;
            width_ = width;
            quads_ = quads;
        }
    }

    // Items run through a few tiles of pixels, then through the output channels, then on to the next few tiles. Rows
    // are thus finished in order, which keeps the windows of large tensors small. begin_tile() in tile.glsl follows the
    // same order by hand: text written from these expressions would change whenever the extents let them simplify.
    const Shape grid{problem_.images, problem_.height, tiles_in_row(width_)};
    const int64_t length = run(width_);
    const int64_t blocks = ceil_div(problem_.channels, 4 * quads_);
    const Index item = ir::coordinate(0, items(width_, quads_));
    const Index tile = item / (length * blocks) * length + item % length;
    origin_ = ir::unflatten(tile, grid);
    origin_[2] = origin_[2] / problem_.x_step * (problem_.x_step * width_) + origin_[2] % problem_.x_step;
    origin_.push_back(item / length % blocks * quads_);
}

int64_t Tiling::tiles_in_row(int64_t width) const {
    return ceil_div(problem_.width, width * problem_.x_step) * problem_.x_step;
}

int64_t Tiling::tiles(int64_t width) const {
    return problem_.images * problem_.height * tiles_in_row(width);
}

int64_t Tiling::run(int64_t width) const {
    return tiles(width) == 1 && !assumes_large() ? 1 : target_.device.tuning.tile_run;
}

int64_t Tiling::items(int64_t width, int64_t quads) const {
    return round_up(tiles(width), run(width)) * ceil_div(problem_.channels, 4 * quads);
}

std::optional<Kernel> Tiling::finish(Writer& writer, const Task& task, const char* name, const char* shader,
                                     const std::function<Coords(const Coords&)>& place) const {
    const int64_t out_quads = ceil_div(problem_.channels, 4);
    writer.define("TILE_WIDTH", width_);
    writer.define("TILE_QUADS", quads_);
    const ElementType type = target_.program.value(*task.anchor).type;
    writer.define_text("QUAD", type == ElementType::Int32 ? "ivec4" : "vec4");
    writer.define_text("BLOCK", type == ElementType::Int32 ? "ivec4[4]" : "mat4");
    writer.define("OUT_QUADS", out_quads);
    writer.define_extent("OUT_WIDTH", problem_.width);
    writer.define_flag("WHOLE_TILES", !target_.free_extents && problem_.width % (width_ * problem_.x_step) == 0);
    writer.define("TILE_RUN", run(width_));
    writer.define("X_STEP", problem_.x_step);
    writer.define_extent("IMAGES", problem_.images);
    writer.define_divisor("OUT_HEIGHT", problem_.height);
    writer.define_divisor("ROW_TILES", tiles_in_row(width_));

    const Accessor store{"store_output",
                         {{"image", problem_.images, image()},
                          {"y", problem_.height, y(), true},
                          {"x", problem_.width, xs()},
                          {"quad", out_quads, tile_quads()}},
                         "QUAD lanes"};
    std::vector<StoredElement> elements;
    for (int lane = 0; lane < 4; ++lane) {
        Coords at = store.variables();
        at[3] = at[3] * 4 + lane;
        const Coords coords = place(at);
        const Index position =
            locate(coords, target_.program.value(task.result).shape, target_.placements[task.result].layout);
        elements.push_back(
            {position, epilogue(task, coords, store.lane(lane, type)), !at_least(at[3], problem_.channels)});
    }
    writer.add_store(store, task.result, elements);

    auto kernel = writer.finish(shader, items(width_, quads_), workgroup_);
    if (kernel) {
        kernel->name = name;
        kernel->variant = fmt::format("tile {}x{}", width_, 4 * quads_);
    }
    return kernel;
}

std::vector<Expr> masked_quad(const Index& quad, int64_t extent, const std::function<Expr(const Index&)>& element) {
    std::vector<Expr> lanes;
    for (int lane = 0; lane < 4; ++lane) {
        const Index index = quad * 4 + lane;
        const Expr value = element(index);
        lanes.push_back(select(at_least(index, extent), ir::literal(value.type(), 0.0), value));
    }
    return lanes;
}

std::vector<Expr> masked_block(const Index& in_quad, int64_t inputs, const Index& out_quad,
                               const std::function<Expr(const Index&, const Index&)>& element) {
    std::vector<std::vector<Expr>> rows;
    rows.reserve(4);
    for (int out = 0; out < 4; ++out) {
        rows.push_back(masked_quad(in_quad, inputs, [&](const Index& in) { return element(in, out_quad * 4 + out); }));
    }
    std::vector<Expr> columns;
    columns.reserve(16);
    for (int i = 0; i < 16; ++i) columns.push_back(rows[i % 4][i / 4]);
    return columns;
}

}  // namespace tp::kernels
