// Writes the kernel of reductions, and of tasks that compute the statistics of their own rows.
#include <fmt/ranges.h>

#include <algorithm>

#include "runtime/ir/primitives/reduce.hpp"
#include "runtime/kernels/families.hpp"
#include "runtime/kernels/writer/row_walk.hpp"

namespace tp::kernels {
namespace {

using ir::Coords;
using ir::Expr;
using ir::Index;

const ir::Reduce* reduction_of(const Target& target, const Task& task) {
    return task.anchor ? target.program.definitions[*task.anchor].as<ir::Reduce>() : nullptr;
}

/// Returns how many terms of each row one step of a reduction's loop takes.
int64_t terms_in_step(const ir::Reduce& reduce, bool scattered) {
    if (scattered || element_size(reduce.body.type()) == 8) return 1;
    return is_unrolled(reduce.extents) ? int64_t{element_count(reduce.extents)} : 4;
}

class RowsWriter {
public:
    RowsWriter(const Target& target, const Task& task, bool scattered)
        : target_(target),
          task_(task),
          scattered_(scattered),
          walk_(target, task, scattered),
          writer_(target, scattered),
          item_{"item", walk_.items(), ir::coordinate(0, walk_.items())} {}

    std::optional<Kernel> write() {
        writer_.define("ROWS", walk_.rows());
        writer_.define("STORES_ROWS", !task_.anchor);
        for (const Task& statistic : task_.inner) add_statistic(statistic);
        const std::vector<Expr> totals = task_.anchor ? add_statistic(task_) : std::vector<Expr>{};
        writer_.define_text("COMPUTE_STATISTICS(item)", calls_);

        Accessor store{"store_totals", {item_}};
        if (!task_.anchor) {
            writer_.define_extent("STORE_STEPS", walk_.store_steps());
            store = {"store_step", {item_, {"step", walk_.store_steps()}}};
            note_loop(walk_.store_steps());
        }
        const Coords v = store.variables();
        writer_.add_store(store, task_.result, walk_.stores(v[0], v.back(), [&](const Coords& at, int row) {
            return with_statistics(task_.anchor ? epilogue(task_, at, totals[row]) : substitute(task_.body, at), row);
        }));

        const Teams teams = choose_teams();
        std::optional<Kernel> kernel = writer_.finish("rows.comp", walk_.items(), teams);
        if (!kernel) return std::nullopt;
        kernel->sizing.depth = uncounted(steps_);
        kernel->name = task_.anchor ? "reduce" : "normalise";
        if (teams.size > 1) descriptions_.push_back(fmt::format("team {}", teams.size));
        if (teams.subgroups) descriptions_.emplace_back("subgroups");
        kernel->variant = fmt::to_string(fmt::join(descriptions_, ", "));
        return kernel;
    }

private:
    void note_loop(const Size& steps) {
        if (steps.typical() > steps_.typical()) steps_ = steps;
    }

    /// Makes an expression take the statistics from the kernel's variables, instead of loading them.
    Expr with_statistics(const Expr& expr, int row) const {
        return ir::rewrite(expr, [&](const Expr& leaf) -> std::optional<Expr> {
            const auto found = leaf->op == ir::Op::Load ? statistics_.find(leaf->immediate.integer) : statistics_.end();
            return found == statistics_.end() ? std::nullopt : std::optional(found->second[row]);
        });
    }

    /// Returns the element of `part`'s result that one of the item's rows needs.
    Coords place_of(const Task& part, int row) const {
        Coords coords = walk_.row(*item_.reach, row);
        if (&part == &task_) return coords;
        Coords place;
        for (const Index& coord : part.place) place.emplace_back(ir::substitute(coord.expr(), coords));
        return place;
    }

    /// Adds the loop of a reduction, and returns the variables in which it leaves each row's total.
    std::vector<Expr> add_reduction(const Task& part, const ir::Reduce& reduce, const std::string& number) {
        const ElementType type = reduce.body.type();
        const Expr identity = ir::identity(reduce.op, type);
        const int64_t each = terms_in_step(reduce, scattered_);
        const bool in_vec4s = each == 4 && !is_unrolled(reduce.extents) && !walk_.reads_across();
        const BoxWalk order = in_vec4s ? best_term_order(target_, part.operands[0], place_of(part, 0), reduce.extents)
                                       : BoxWalk(reduce.extents);
        const Size steps = ceil_div(order.length(), each);
        note_loop(steps);
        descriptions_.push_back(fmt::format("{} of {}", name(reduce.op), formula(element_count(reduce.extents))));
        writer_.define_text("ELEMENT" + number, glsl::type(type));
        writer_.define_text("IDENTITY" + number, glsl::literal(type, identity->immediate));
        writer_.define_extent("STEPS" + number, steps);

        std::vector<Expr> totals = writer_.add_variables("totals" + number, type, walk_.rows());
        const Accessor accumulate{"accumulate" + number, {item_, {"step", steps}}};
        std::vector<Expr> next = totals;
        for (int row = 0; row < walk_.rows(); ++row) {
            const Coords place = place_of(part, row);
            for (int64_t i = 0; i < each; ++i) {
                const Term term = order.at(accumulate.variables()[1] * each + i);
                Coords coords = place;
                coords.insert(coords.end(), term.over.begin(), term.over.end());
                const Expr value = with_statistics(ir::substitute(part.operands[0], coords), row);
                next[row] = binary(reduce.op, next[row], select(term.valid, value, identity));
            }
        }
        writer_.add_load(accumulate, fmt::format("{}[ROWS]", glsl::type(type)), next);
        if (target_.device.tuning.shares_rows) {
            const Accessor combine{"combine" + number, {}, fmt::format("{} lanes[2]", glsl::type(type))};
            writer_.add_load(combine, glsl::type(type),
                             {binary(reduce.op, combine.lane(0, type), combine.lane(1, type))});
        }
        return totals;
    }

    /// Adds the function that computes a statistic, or the task's own reduction. Returns the totals, if it reduces.
    std::vector<Expr> add_statistic(const Task& part) {
        const size_t copy = statistics_.size();
        const std::string number = fmt::to_string(copy);
        const ir::Reduce* reduce = reduction_of(target_, part);
        std::vector<Expr> totals = reduce != nullptr ? add_reduction(part, *reduce, number) : std::vector<Expr>{};
        writer_.define("REDUCES" + number, reduce != nullptr);
        writer_.define("FINISHES" + number, &part != &task_);
        if (&part != &task_) {
            const ElementType type = target_.program.value(part.result).type;
            std::vector<Expr> values;
            for (int row = 0; row < walk_.rows(); ++row) {
                const Coords at = place_of(part, row);
                values.push_back(with_statistics(
                    reduce != nullptr ? epilogue(part, at, totals[row]) : substitute(part.body, at), row));
            }
            statistics_[part.result] = writer_.add_variables("statistic" + number, type, walk_.rows());
            writer_.add_load({"finish" + number, {item_}}, fmt::format("{}[ROWS]", glsl::type(type)), values);
        }
        writer_.add_copy("statistic.glsl", copy);
        calls_ += fmt::format("compute{}(item); ", number);
        return totals;
    }

    Teams choose_teams() const {
        const Tuning& tuning = target_.device.tuning;
        if (!tuning.shares_rows || steps_.is(1)) return {tuning.reduce_workgroup};
        // Four neighbouring items read 64 bytes together, which is the least that memory delivers.
        const bool interleaved = walk_.reads_across();
        const int together = interleaved ? power_of_two_for(walk_.items().typical(), 1, 4) : 1;
        const int size =
            team_size(tuning, walk_.items().typical(), steps_.typical(), interleaved, tuning.team_workgroup / together);
        if (size == 1) return {tuning.reduce_workgroup};
        return {.workgroup = power_of_two_for(int64_t{size} * together, 64, tuning.team_workgroup),
                .size = size,
                .interleaved = interleaved,
                .subgroups = tuning.subgroup_totals};
    }

    const Target& target_;
    const Task& task_;
    bool scattered_;
    RowWalk walk_;
    Writer writer_;
    Parameter item_;
    /// For each statistic, the variable of each row.
    std::map<int64_t, std::vector<Expr>> statistics_;
    std::string calls_;
    std::vector<std::string> descriptions_;
    /// The length of the longest loop.
    Size steps_ = 1;
};

template <bool Scattered>
std::optional<Kernel> write_reduce(const Target& target, const Task& task, const ir::Definition& /*anchor*/) {
    return write_rows(target, task, Scattered);
}

}  // namespace

std::optional<Kernel> write_rows(const Target& target, const Task& task, bool scattered) {
    if (scattered && !task.inner.empty()) return std::nullopt;
    return RowsWriter(target, task, scattered).write();
}

bool takes_statistics(const Target& target, const Task& task) {
    const auto is_oversized = [&](ir::ValueId id) {
        return stored_bytes(target.program.value(id), target.placements[id]).capacity() >
               target.device.limits.block_bytes;
    };
    const ir::Value& result = target.program.value(task.result);
    if (!task.anchor && element_size(result.type) < 4) {
        const RowWalk walk(target, task, false);
        const auto any = [&](const Coords&, int) { return task.body; };
        if (!is_vec4(walk.stores(ir::coordinate(0, walk.items()), ir::coordinate(1, walk.store_steps()), any)))
            return false;
    }
    if (!is_oversized(task.result) && std::ranges::none_of(stored_operands(task), is_oversized)) return true;
    return write_rows(target, task, false).has_value();
}

constinit const Family kReduceFamily{
    .primitive = typeid(ir::Reduce), .write = write_reduce<false>, .write_scattered = write_reduce<true>};

}  // namespace tp::kernels
