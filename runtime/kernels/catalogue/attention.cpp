// Writes the kernel of attention.
#include "runtime/ir/primitives/attention.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "runtime/kernels/writer/tiling.hpp"

namespace tp::kernels {
namespace {

using ir::Coords;
using ir::Expr;
using ir::Index;

/// An invocation's sums take at most this many vec4s of registers, and a block's queries this many of shared memory.
constexpr int64_t kMostSums = 4;
constexpr int64_t kMostQueryVec4s = 1024;

/// The rows that are assumed where they are not fixed.
constexpr int64_t kManyRows = 256;

/// How the invocations of a workgroup share a block of queries; see attention.comp.
struct Arrangement {
    int lanes;
    /// The lanes that have different columns of the result, and the vec4s of columns that each has.
    int columns;
    int64_t own_vec4s;
    int64_t queries;
    int groups;

    /// With few queries, as when a decoder makes a token, all lanes go to the keys.
    Arrangement(int64_t rows, int64_t depth_vec4s, int64_t width_vec4s)
        : lanes(rows <= kMostSums ? 64 : 16),
          columns(power_of_two_for(width_vec4s, 1, lanes)),
          own_vec4s(ceil_div(width_vec4s, columns)),
          queries(std::clamp<int64_t>(2 * kMostSums / own_vec4s, 1, std::min(rows, kMostSums))),
          groups(lanes == 64                                                          ? 1
                 : rows > 4 * queries && 8 * queries * depth_vec4s <= kMostQueryVec4s ? 8
                                                                                      : 4) {}
};

std::optional<Kernel> write_attention(const Target& target, const Task& task, const ir::Definition& definition) {
    const auto& attention = *definition.as<ir::Attention>();
    const Sizes& shape = definition.value.shape;
    const Sizes batch(shape.begin(), shape.end() - 2);
    const Sizes& value_shape = target.program.value(attention.values).shape;
    const Size rows = shape[batch.size()];
    const Size positions = value_shape[batch.size()];
    const int64_t width = value_shape.back();
    const int64_t depth = target.program.value(attention.queries).shape.back();
    const Size part_vec4s = ceil_div(ceil_div(positions, 4), attention.parts);
    const Arrangement plan(target.few_rows > 0 ? target.few_rows
                           : rows.is_fixed()   ? rows.length()
                                               : kManyRows,
                           ceil_div(depth, 4), ceil_div(width, 4));
    const int64_t block_queries = plan.groups * plan.queries;
    const Sizes grid{element_count(batch), ceil_div(rows, block_queries), attention.parts};

    Writer writer(target);
    writer.use_float_library();
    writer.define("LANE_BITS", std::countr_zero(static_cast<unsigned>(plan.lanes)));
    writer.define("COLUMN_BITS", std::countr_zero(static_cast<unsigned>(plan.columns)));
    writer.define("OWN_VEC4S", plan.own_vec4s);
    writer.define("QUERIES", plan.queries);
    writer.define("DEPTH_VEC4S", ceil_div(depth, 4));
    writer.define("WIDTH_VEC4S", ceil_div(width, 4));
    writer.define("PARTS", attention.parts);
    writer.define("WHOLE", attention.parts == 1);
    writer.define_extent("ROWS", rows);
    writer.define_extent("KEY_VEC4S", ceil_div(positions, 4));
    writer.define_extent("PART_VEC4S", part_vec4s);
    writer.define_divisor("BLOCKS", grid[1]);

    const Coords origin = ir::unflatten(ir::coordinate(0, element_count(grid)), grid);
    const Parameter head{"head", grid[0], origin[0]};
    const Parameter row{"row", rows, origin[1] * block_queries + ir::coordinate(1, block_queries)};
    const Parameter key_vec4{"key_vec4", ceil_div(positions, 4),
                             origin[2] * part_vec4s + ir::coordinate(2, part_vec4s)};
    const Parameter k{"k", ceil_div(depth, 4)};
    const auto place = [&](const Coords& at) {
        Coords coords = ir::unflatten(at[0], batch);
        coords.insert(coords.end(), {at[1], at[2]});
        return coords;
    };
    const auto operand = [&](size_t which, const Coords& at) {
        return ir::substitute(task.operands[which], place(at));
    };

    const Accessor query{.name = "load_query", .parameters = {head, row, k}, .hot = true};
    const Coords q = query.variables();
    writer.add_load(query, "vec4", masked_vec4(q[2], depth, [&](const Index& d) {
                        return operand(0, {q[0], q[1], d});
                    }));
    const Accessor keys{.name = "load_keys", .parameters = {head, key_vec4, k}, .hot = true};
    const Coords a = keys.variables();
    writer.add_load(keys, "BLOCK", masked_block(a[2], depth, a[1], [&](const Index& d, const Index& position) {
                        return operand(1, {a[0], position, d});
                    }));
    const Accessor values{
        .name = "load_values", .parameters = {head, key_vec4, {"out_vec4", ceil_div(width, 4)}}, .hot = true};
    const Coords b = values.variables();
    writer.add_load(values, "BLOCK",
                    masked_block(b[1], positions, b[2], [&](const Index& position, const Index& column) {
                        return operand(2, {b[0], position, column});
                    }));

    const std::vector<ir::ValueId> ids = attention.operands();
    const Expr score = ir::rewrite(attention.score, [&](const Expr& leaf) -> std::optional<Expr> {
        if (leaf->op != ir::Op::Load) return std::nullopt;
        const auto which = std::find(ids.begin() + 3, ids.end(), leaf->immediate.integer) - ids.begin();
        return ir::substitute(task.operands[which], Coords(leaf->args.begin(), leaf->args.end()));
    });
    const Accessor score_of{"score_of", {head, row, key_vec4}, "vec4 lanes"};
    const Coords s = score_of.variables();
    std::vector<Expr> scores;
    for (int lane = 0; lane < 4; ++lane) {
        const Index position = s[2] * 4 + lane;
        Coords variables = place({s[0], s[1], position});
        variables.emplace_back(score_of.lane(lane, ElementType::Float32));
        scores.push_back(select(at_least(position, positions), ir::literal(score.type(), -HUGE_VAL),
                                ir::substitute(score, variables)));
    }
    writer.add_load(score_of, "vec4", scores);

    if (attention.parts == 1) {
        const Accessor normalise{"normalise", {}, "float lanes[6]"};
        const auto given = [&](int lane) { return normalise.lane(lane, ElementType::Float32); };
        std::vector<Expr> results;
        for (const int lane : {0, 1, 2, 3}) results.push_back(attention.normalised(given(lane), given(4), given(5)));
        writer.add_load(normalise, "vec4", results);
    }
    add_vec4_store(writer, target, task, "store_output", {head, row, {"vidx", ceil_div(shape.back(), 4)}}, shape.back(),
                   place);

    const int workgroup = plan.lanes * plan.groups;
    std::optional<Kernel> kernel = writer.finish("attention.comp", element_count(grid), Teams{workgroup, workgroup});
    if (!kernel) return std::nullopt;
    kernel->sizing.depth = uncounted(part_vec4s);
    kernel->name = "attention";
    kernel->variant = fmt::format("block {}x{}", block_queries, 4 * plan.lanes);
    if (attention.parts > 1) kernel->variant += fmt::format(", {} parts", attention.parts);
    return kernel;
}

Layout last_axis_innermost(const ir::Value& value) {
    return value.rank() == 0 ? Layout{} : Layout::packed(value.rank(), value.rank() - 1);
}

Size rows_of(const ir::Program& /*program*/, const ir::Definition& definition) {
    return definition.value.shape[definition.value.rank() - 2];
}

Layout result_layout(const ir::Definition& definition) {
    return last_axis_innermost(definition.value);
}

Layout operand_layout(const ir::Program& program, const ir::Definition& definition, Operand operand) {
    return last_axis_innermost(program.value(definition.primitive->operands()[operand.index]));
}

}  // namespace

constinit const Family kAttentionFamily{.primitive = typeid(ir::Attention),
                                        .write = write_attention,
                                        .operand_layout = operand_layout,
                                        .result_layout = result_layout,
                                        .rows = rows_of,
                                        .leading_operands = 3};

}  // namespace tp::kernels
