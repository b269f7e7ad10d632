// Writes the kernel of products whose operands are tiled in shared memory, and chooses its block.
#include <fmt/format.h>

#include <algorithm>
#include <limits>

#include "runtime/kernels/catalogue/products/matrices.hpp"
#include "runtime/kernels/catalogue/products/products.hpp"

namespace tp::kernels {
namespace {

using ir::Coords;
using ir::Index;

/// A block is `row_lanes` by `column_lanes` register tiles, each of `width` rows by `vec4s` vec4s of columns.
struct Block {
    int64_t row_lanes = 0;
    int64_t column_lanes = 0;
    int64_t width = 4;
    int64_t vec4s = 1;
    /// How many invocations share each register tile.
    int64_t slices = 1;
    /// How many vec4s of the sum are staged in one step.
    int64_t depth = 0;

    int64_t rows() const { return row_lanes * width; }
    int64_t columns() const { return column_lanes * vec4s * 4; }
    int64_t workgroup() const { return row_lanes * column_lanes * slices; }
};

/// These range from 128x128, for large layers, to 16x16, and have narrow shapes for layers with few channels.
constexpr auto kBlocks = std::to_array<Block>({{16, 16, 8, 2},
                                               {16, 16, 8, 1},
                                               {32, 8, 8, 1},
                                               {16, 16},
                                               {32, 8},
                                               {64, 4},
                                               {8, 16},
                                               {16, 8},
                                               {32, 4},
                                               {8, 8},
                                               {16, 4},
                                               {4, 8},
                                               {8, 4},
                                               {4, 4}});

/// With fewer columns than this, staging the left operand costs more than it saves.
constexpr int64_t kFewestColumns = 13;
/// The rows that a result is assumed to have where they are not fixed.
constexpr int64_t kAssumedPixels = 4096;
constexpr int64_t kAssumedRows = 512;

// The costs of one compute unit, counted in multiply-adds. They follow from RDNA 2's rates for each clock: 64
// multiply-adds, 128 bytes of shared memory, and about 16 bytes from the second-level cache.
constexpr double kSharedVec4Cost = 8;
constexpr double kGlobalVec4Cost = 64;
/// Two barriers, which take about 20 clocks each.
constexpr double kStepCost = 2560;
/// The invocations that keep one compute unit busy, and the fewest with which it can issue in every clock.
constexpr int64_t kInvocationsInUnit = 512;
constexpr int64_t kFewestInvocations = 256;

/// Estimates the time of a product, as the multiply-adds that the busiest compute unit could have done in it.
double cost_of(const Block& block, const Matrices& product, int64_t rows, const Tuning& tuning) {
    const int64_t blocks =
        product.count.typical() * ceil_div(rows, block.rows()) * ceil_div(product.columns.typical(), block.columns());
    const int64_t in_unit = std::max(ceil_div(blocks, ceil_div(tuning.parallelism, kInvocationsInUnit)),
                                     kFewestInvocations / block.workgroup());
    const auto lanes = static_cast<double>(block.row_lanes * block.column_lanes);
    const double each_vec4 = static_cast<double>(4 * block.rows() * block.columns()) +
                             kSharedVec4Cost * lanes * static_cast<double>(block.width + 4 * block.vec4s) +
                             kGlobalVec4Cost * static_cast<double>(block.rows() + block.columns());
    const auto steps = static_cast<double>(ceil_div(product.depth_vec4s().typical(), block.depth));
    const double stores = lanes * static_cast<double>(block.width * block.vec4s) *
                          (kGlobalVec4Cost + 2 * kSharedVec4Cost * static_cast<double>(block.slices - 1));
    return static_cast<double>(in_unit) * (steps * (static_cast<double>(block.depth) * each_vec4 + kStepCost) + stores);
}

/// Returns the block with which the device should finish soonest, or nothing if register tiles suit the product better.
std::optional<Block> choose_block(const Target& target, const Matrices& product) {
    const Tuning& tuning = target.device.tuning;
    const int64_t rows = product.rows.is_fixed() ? product.rows.length()
                         : target.few_rows > 0   ? target.few_rows
                         : product.has_filters() ? kAssumedPixels
                                                 : kAssumedRows;
    if (rows <= kFewRows || product.columns.typical() / product.groups < kFewestColumns) return std::nullopt;
    std::optional<Block> best;
    double least = std::numeric_limits<double>::infinity();
    for (Block block : kBlocks) {
        if (block.width * block.vec4s > tuning.block_area) continue;
        if (product.groups > 1 && product.columns / product.groups % block.columns() != 0) continue;
        for (; block.workgroup() <= tuning.team_workgroup; block.slices *= 2) {
            // Each invocation keeps what it loads in registers for a step, so it may load only a few vec4s.
            const int64_t most = 2 * block.workgroup() / std::max(block.rows(), block.columns());
            for (const int64_t each : {4, 3, 2, 1}) {
                block.depth = each * block.slices;
                const double cost = cost_of(block, product, rows, tuning);
                if (block.workgroup() < 64 || block.depth > most || cost >= least) continue;
                least = cost;
                best = block;
            }
        }
    }
    return best;
}

}  // namespace

int64_t block_columns(const Target& target, const ir::Definition& definition) {
    if (!Matrices::can_view(target.program, definition)) return 0;
    const std::optional<Block> block = choose_block(target, Matrices(target.program, definition));
    return block ? block->columns() : 0;
}

std::optional<Kernel> write_blocks(const Target& target, const Task& task, const ir::Definition& definition) {
    const Matrices product(target.program, definition);
    const Block block = choose_block(target, product).value();
    const Size out_vec4s = ceil_div(product.columns, 4);
    const Sizes grid{product.count, ceil_div(product.rows, block.rows()), ceil_div(product.columns, block.columns())};
    const bool by_depth = product.right_by_depth(target, task.operands[1]);

    Writer writer(target);
    writer.define("ROW_LANES", block.row_lanes);
    writer.define("COLUMN_LANES", block.column_lanes);
    writer.define("TILE_WIDTH", block.width);
    writer.define("TILE_VEC4S", block.vec4s);
    writer.define("SLICES", block.slices);
    writer.define("SLICED", block.slices > 1);
    writer.define("DEPTH", block.depth);
    writer.define("LEFT_LOADS", ceil_div(block.depth * block.rows(), block.workgroup()));
    writer.define("RIGHT_LOADS", ceil_div(block.depth * block.columns(), block.workgroup()));
    writer.define("RIGHT_BY_DEPTH", by_depth);
    writer.define_flag("WHOLE_STEPS", exact_quotient(product.depth_vec4s(), block.depth).has_value());
    writer.define_extent("IN_VEC4S", product.depth_vec4s());
    writer.define_extent("OUT_VEC4S", out_vec4s);
    writer.define_extent("ROWS", product.rows);
    writer.define_divisor("ROW_BLOCKS", grid[1]);
    writer.define_divisor("COLUMN_BLOCKS", grid[2]);

    const Coords origin = ir::unflatten(ir::coordinate(0, element_count(grid)), grid);
    const Parameter matrix{"matrix", product.count, origin[0]};
    const Parameter row{"row", product.rows, origin[1] * block.rows() + ir::coordinate(1, block.rows())};
    const Parameter out_vec4{"out_vec4", out_vec4s,
                             origin[2] * (block.columns() / 4) + ir::coordinate(2, block.columns() / 4)};
    product.add_left(writer, task.operands[0], *matrix.reach, *row.reach);

    // One part of a 4x4 block is loaded at a time: a column or a row of it, whichever is a vec4 in memory.
    const Accessor right{
        .name = "load_right", .parameters = {matrix, {"k", product.depth_vec4s()}, out_vec4, {"part", 4}}, .hot = true};
    const Coords r = right.variables();
    std::vector<ir::Expr> lanes;
    for (const Index lane : {0, 1, 2, 3})
        lanes.push_back(
            product.right(task.operands[1], r[0], r[1], by_depth ? lane : r[3], r[2] * 4 + (by_depth ? r[3] : lane)));
    writer.add_load(right, "VEC4", lanes);
    add_vec4_store(writer, target, task, "store_output", {matrix, row, out_vec4}, product.columns,
                   [&](const Coords& at) { return product.at(at[0], at[1], at[2]); });

    const auto workgroup = static_cast<int>(block.workgroup());
    std::optional<Kernel> kernel = writer.finish("blocks.comp", element_count(grid), Teams{workgroup, workgroup});
    if (!kernel) return std::nullopt;
    kernel->sizing.depth = uncounted(product.depth_vec4s());
    kernel->name = product.name();
    kernel->variant =
        fmt::format("block {}x{}, tile {}x{}", block.rows(), block.columns(), block.width, 4 * block.vec4s);
    if (block.slices > 1) kernel->variant += fmt::format(", {} slices", block.slices);
    return kernel;
}

}  // namespace tp::kernels
