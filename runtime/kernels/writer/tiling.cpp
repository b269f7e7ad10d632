#include "runtime/kernels/writer/tiling.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <limits>

namespace tp::kernels {

using ir::Coords;
using ir::Expr;
using ir::Index;

namespace {

/// This many vec4s take half of the shared memory that a kernel may use.
int most_exchanged_vec4s(const Limits& limits) {
    return limits.shared_bytes / 32;
}

/// The most products of a vec4 and a block in one step, when weights are shared. A longer loop decodes too slowly.
constexpr int64_t kMostSharedProducts = 64;

}  // namespace

Tiling::Tiling(const Target& target, const TileTuning& tuning, TileProblem problem)
    : target_(target), tuning_(tuning), problem_(std::move(problem)), assumed_(problem_) {
    for (Size* size : {&assumed_.images, &assumed_.height, &assumed_.width, &assumed_.channels})
        *size = size->typical();
    if (target.few_rows > 0) assumed_.width = target.few_rows;
    const Device& device = target.device;
    const double alone = choose_tile(device.tuning.load_cost);
    const int lanes = device.limits.broadcast_lanes;
    if (problem_.common_weights && !problem_.by_depth && device.can_broadcast() && largest_team() == 1 &&
        (assumes_large() || tiles(assumed_, 1) >= lanes)) {
        tuning_ = device.tuning.broadcast;
        shares_weights_ = choose_tile(device.tuning.load_cost / lanes + device.tuning.broadcast_cost) < alone;
        if (!shares_weights_) {
            tuning_ = tuning;
            choose_tile(device.tuning.load_cost);
        }
    }

    // Consecutive items cover a few tiles of pixels, then the same pixels for the other output channels, then the next
    // few tiles. Rows are therefore finished in order, which keeps the windows of large tensors small. begin_tile() in
    // tile.glsl repeats this arithmetic by hand, because GLSL generated from these expressions would change whenever
    // the extents let them simplify.
    const Sizes grid{problem_.images, problem_.height, tiles_in_row(problem_, width_)};
    const int64_t length = run(width_);
    const Size blocks = ceil_div(problem_.channels, 4 * vec4s_);
    const Index item = ir::coordinate(0, items(problem_, width_, vec4s_));
    const Index tile =
        clamp(item / (length * blocks) * length + item % length, 0, tiles(problem_, width_).capacity() - 1);
    origin_ = ir::unflatten(tile, grid);
    origin_[2] = origin_[2] / problem_.x_spacing * (problem_.x_spacing * width_) + origin_[2] % problem_.x_spacing;
    origin_.push_back(item / length % blocks * vec4s_);
}

double Tiling::choose_tile(int64_t weight_cost) {
    const int64_t group_vec4s = ceil_div(assumed_.channels, 4) / problem_.groups;
    double least = std::numeric_limits<double>::infinity();
    // A few rows share one tile, so that each weight is read once. Teams make up for the lost parallelism.
    const bool few_rows = largest_team() > 1 && !assumes_large() && assumed_.height == 1 && assumed_.width <= kFewRows;
    const int64_t widest = std::min(tuning_.max_width, tuning_.max_area);
    const int64_t narrowest = few_rows ? ceil_div(assumed_.width, ceil_div(assumed_.width, widest)) : Size(1);
    for (int64_t width = narrowest; width <= tuning_.max_width; ++width) {
        for (int64_t vec4s = 1; vec4s <= tuning_.max_vec4s && width * vec4s <= tuning_.max_area; ++vec4s) {
            if (problem_.groups > 1 && group_vec4s % vec4s != 0) continue;
            const double cost =
                relative_steps(width, vec4s) * static_cast<double>(problem_.step_cost(width, vec4s, weight_cost));
            if (cost >= least) continue;
            least = cost;
            width_ = width;
            vec4s_ = vec4s;
        }
    }
    return least;
}

int64_t Tiling::vec4s_to_share(const Size& in_vec4s, int64_t taps) const {
    int64_t best = 1;
    for (int64_t count = 2; count <= 4 && count * taps * width_ * vec4s_ <= kMostSharedProducts; ++count) {
        if (exact_quotient(in_vec4s, count)) best = count;
    }
    return best;
}

void Tiling::add_weights(Writer& writer, Accessor accessor, int64_t blocks, const Weight& element) const {
    const char* type = shares_weights_ ? "VEC4" : "BLOCK";
    writer.define_text("WEIGHTS", type);
    writer.define("STEP_BLOCKS", blocks);
    if (shares_weights_) writer.define("COLUMNS_IN_LANE", ceil_div(4 * blocks, tuning_.workgroup));
    accessor.parameters.push_back({"column", 4});
    const Coords v = accessor.variables();
    std::vector<Expr> weights;
    weights.reserve(16);
    for (int i = 0; i < (shares_weights_ ? 4 : 16); ++i)
        weights.push_back(element(v, shares_weights_ ? v.back() : i / 4, i % 4));
    writer.add_load(accessor, type, weights);
}

bool Tiling::assumes_large() const {
    return target_.few_rows == 0 && !(problem_.height * problem_.width).is_fixed();
}

int Tiling::largest_team() const {
    if (!target_.device.tuning.splits_sums) return 1;
    // Members exchange whole tiles, which must fit in shared memory.
    const int most = std::min(tuning_.workgroup, most_exchanged_vec4s(target_.device.limits) / tuning_.max_area);
    return static_cast<int>(std::bit_floor(static_cast<uint64_t>(std::min<int64_t>(problem_.steps, most))));
}

double Tiling::relative_steps(int64_t width, int64_t vec4s) const {
    if (assumes_large())
        return static_cast<double>(ceil_div(ceil_div(assumed_.channels, 4) / problem_.groups, vec4s)) /
               static_cast<double>(width);
    return static_cast<double>(
        ceil_div(items(assumed_, width, vec4s), ceil_div(target_.device.tuning.parallelism, largest_team())));
}

Teams Tiling::choose_teams() const {
    const int64_t count = items(assumed_, width_, vec4s_);
    const Tuning& tuning = target_.device.tuning;
    if (shares_weights_) return {.workgroup = tuning_.workgroup, .broadcasts = true};
    if (assumes_large() || largest_team() == 1) return {tuning_.workgroup};
    if (count >= tuning.parallelism && tiles(assumed_, 1) > kFewRows) return {tuning_.workgroup};
    const int workgroup = std::min(tuning_.workgroup, most_exchanged_vec4s(target_.device.limits) / tuning_.max_area);
    // Interleaved, a team leaves room for neighbouring items, which read neighbouring weights.
    const int most = std::min(largest_team(), problem_.by_depth ? workgroup : workgroup / 4);
    const int size = team_size(tuning, count, problem_.steps, !problem_.by_depth, most);
    return {size > 1 ? workgroup : tuning_.workgroup, size, !problem_.by_depth};
}

Size Tiling::tiles_in_row(const TileProblem& of, int64_t width) {
    return ceil_div(of.width, width * of.x_spacing) * of.x_spacing;
}

Size Tiling::tiles(const TileProblem& of, int64_t width) {
    return of.images * of.height * tiles_in_row(of, width);
}

int64_t Tiling::run(int64_t width) const {
    return tiles(assumed_, width) == 1 && !assumes_large() ? 1 : tuning_.run;
}

Size Tiling::items(const TileProblem& of, int64_t width, int64_t vec4s) const {
    return round_up(tiles(of, width), run(width)) * ceil_div(of.channels, 4 * vec4s);
}

std::optional<Kernel> Tiling::finish(Writer& writer, const Task& task, const char* name, const char* shader,
                                     const std::function<Coords(const Coords&)>& place) const {
    const Size out_vec4s = ceil_div(problem_.channels, 4);
    writer.define("TILE_WIDTH", width_);
    writer.define("TILE_VEC4S", vec4s_);
    writer.define_extent("OUT_VEC4S", out_vec4s);
    writer.define_flag("WHOLE_BLOCKS", exact_quotient(out_vec4s, vec4s_).has_value());
    writer.define_divisor("BLOCKS", ceil_div(out_vec4s, vec4s_));
    writer.define_extent("OUT_WIDTH", problem_.width);
    writer.define_flag("WHOLE_TILES", exact_quotient(problem_.width, width_ * problem_.x_spacing).has_value());
    writer.define("TILE_RUN", run(width_));
    writer.define("X_SPACING", problem_.x_spacing);
    writer.define_extent("TILES", tiles(problem_, width_));
    writer.define_divisor("OUT_HEIGHT", problem_.height);
    writer.define_divisor("ROW_TILES", tiles_in_row(problem_, width_));

    add_vec4_store(writer, target_, task, "store_output",
                   {{"image", problem_.images, image()},
                    {"y", problem_.height, y()},
                    {"x", problem_.width, xs()},
                    {"vidx", out_vec4s, tile_vec4s()}},
                   problem_.channels, place);

    const Teams teams = choose_teams();
    writer.define("SPLITS_SUM", teams.size > 1);
    writer.define("ROLLS_STORES", vec4s_ > 1 && target_.device.tuning.rolls_stores);
    writer.define("LATER_VEC4S", vec4s_ - 1);
    auto kernel = writer.finish(shader, items(problem_, width_, vec4s_), teams);
    if (kernel) {
        kernel->name = name;
        kernel->variant = fmt::format("tile {}x{}", width_, 4 * vec4s_);
        if (teams.size > 1) kernel->variant += fmt::format(", team {}", teams.size);
        if (shares_weights_) kernel->variant += ", broadcast";
    }
    return kernel;
}

void add_vec4_store(Writer& writer, const Target& target, const Task& task, const char* name,
                    std::vector<Parameter> parameters, const Size& channels,
                    const std::function<Coords(const Coords&)>& place) {
    const ElementType type = target.program.value(task.anchor.value()).type;
    const bool integers = type == ElementType::Int32;
    const std::string four = integers ? "ivec4" : fmt::format("{}[4]", glsl::type(type));
    writer.define_text("VEC4", type == ElementType::Float32 || type == ElementType::Float16 ? "vec4" : four);
    writer.define_text("BLOCK", integers ? "ivec4[4]" : "mat4");
    writer.define("INTEGERS", integers);
    const Accessor store{.name = name, .parameters = std::move(parameters), .lanes = "VEC4 lanes", .guarded = true};
    std::vector<StoredElement> elements;
    for (int lane = 0; lane < 4; ++lane) {
        Coords at = store.variables();
        at.back() = at.back() * 4 + lane;
        const Coords coords = place(at);
        const Index position =
            locate(coords, target.program.value(task.result).shape, target.placements[task.result].layout);
        elements.push_back({position, epilogue(task, coords, store.lane(lane, type)), !at_least(at.back(), channels)});
    }
    writer.add_store(store, task.result, elements);
}

bool lies_by_depth(const Target& target, const Size& inputs,
                   const std::function<Expr(const Index&, const Index&)>& element) {
    const Expr weight = element(ir::coordinate(0, inputs), 0);
    std::vector<Coords> lanes;
    for (int64_t lane = 0; lane < std::min<int64_t>(inputs.typical(), 4); ++lane) lanes.push_back({lane});
    return inputs.typical() > 1 && count_loads(target, weight, lanes) == count_loads(target, weight, {lanes[0]});
}

std::vector<Expr> masked_vec4(const Index& vec4_index, const Size& extent,
                              const std::function<Expr(const Index&)>& element) {
    std::vector<Expr> lanes;
    for (int lane = 0; lane < 4; ++lane) {
        const Index index = vec4_index * 4 + lane;
        const Expr value = element(index);
        lanes.push_back(select(at_least(index, extent), ir::literal(value.type(), 0.0), value));
    }
    return lanes;
}

std::vector<Expr> masked_block(const Index& in_vec4, const Size& inputs, const Index& out_vec4,
                               const std::function<Expr(const Index&, const Index&)>& element) {
    std::vector<std::vector<Expr>> rows;
    rows.reserve(4);
    for (int out = 0; out < 4; ++out) {
        rows.push_back(masked_vec4(in_vec4, inputs, [&](const Index& in) { return element(in, out_vec4 * 4 + out); }));
    }
    std::vector<Expr> columns;
    columns.reserve(16);
    for (int i = 0; i < 16; ++i) columns.push_back(rows[i % 4][i / 4]);
    return columns;
}

}  // namespace tp::kernels
