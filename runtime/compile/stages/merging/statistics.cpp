// Finds softmaxes and norms by their structure, so it does not matter whether a model names them or spells them out.
// A statistic is a reduction, or a map of reductions, of which a whole row of some task reads one and the same element.
#include <algorithm>
#include <map>

#include "runtime/compile/stages/merging/task_list.hpp"
#include "runtime/ir/primitives/reduce.hpp"
#include "runtime/kernels/writer/glsl.hpp"
#include "runtime/kernels/writer/teams.hpp"

namespace tp::compile {
namespace {

using ir::Coords;
using ir::Expr;
using ir::Index;
using ir::Op;
using ir::Size;
using ir::Sizes;
using ir::ValueId;
using kernels::Task;

/// The most statistics in one pass, and the most of them that are reductions. The second bounds its shared memory.
constexpr size_t kMaxStatistics = 6;
constexpr int kMaxReductions = 3;
/// The variables that run along a row, or over a reduction's extents, are numbered from here.
constexpr int64_t kAlongRow = 100;

std::vector<Expr> loads_of(const std::vector<Expr>& roots, ValueId id) {
    std::vector<Expr> loads = ir::post_order(roots);
    std::erase_if(loads, [&](const Expr& node) { return node->op != Op::Load || node->immediate.integer != id; });
    return loads;
}

/// Whether a load's coordinates follow from the row alone.
bool is_same_along_row(const Expr& load) {
    return std::ranges::none_of(ir::post_order(load->args), [](const Expr& node) {
        return node->op == Op::Load || (node->op == Op::Coordinate && node->immediate.integer >= kAlongRow);
    });
}

/// The coordinates of an element of `shape`, as its row's coordinates and its place in the row.
Coords in_rows(const Sizes& shape, const Sizes& row_extents) {
    Coords coords;
    for (int64_t axis = 0; axis < std::ssize(shape); ++axis) {
        coords.push_back(ir::coordinate(axis, shape[axis] / row_extents[axis]) * row_extents[axis] +
                         ir::coordinate(kAlongRow + axis, row_extents[axis]));
    }
    return coords;
}

/// Returns the largest rows of `shape` within which a load stays at one element. Along each axis a row is everything,
/// a group such as a GroupNormalization has, or one element.
Sizes rows_of(const Expr& load, const Sizes& shape) {
    Sizes groups;
    for (const Expr& node : ir::post_order(load->args)) {
        if (node->op == Op::FloorDiv) groups.push_back(node->number);
    }
    Sizes row_extents(shape.size(), 1);
    for (size_t axis = 0; axis < shape.size(); ++axis) {
        groups.push_back(shape[axis]);
        for (const Size& extent : groups) {
            if (extent.typical() <= row_extents[axis].typical() || !exact_quotient(shape[axis], extent)) continue;
            Sizes trial(shape.size(), 1);
            trial[axis] = extent;
            if (is_same_along_row(ir::substitute(load, in_rows(shape, trial)))) row_extents[axis] = extent;
        }
        groups.pop_back();
    }
    return row_extents;
}

class Gatherer {
public:
    Gatherer(const kernels::Target& target, const TaskList& tasks, const Task& task)
        : target_(target), tasks_(tasks), value_(target.program.value(task.result)), merged_(task) {}

    /// Returns the results that the task has taken in, from last to first.
    std::vector<ValueId> gather() {
        if (!(merged_.anchor ? begin_reduction() : begin_map())) return {};
        note_reads(merged_);
        std::vector<ValueId> absorbed;
        // Values are numbered in the order of their definitions, so each is seen after all statistics that read it.
        for (ValueId below = merged_.result; merged_.inner.size() < kMaxStatistics;) {
            const std::set<ValueId> operands = stored_operands(merged_);
            const auto next = std::find_if(operands.rbegin(), operands.rend(), [&](ValueId id) { return id < below; });
            if (next == operands.rend()) break;
            below = *next;
            if (is_statistic(below) && absorb(*tasks_.writer(below))) absorbed.push_back(below);
        }
        return absorbed;
    }

    Task& merged() { return merged_; }

private:
    const ir::Reduce* reduction_of(const Task& task) const {
        return task.anchor ? target_.program.definitions[*task.anchor].as<ir::Reduce>() : nullptr;
    }

    static bool has_loop(const Task& task) {
        return kernels::glsl::has_loop(task.body) || std::ranges::any_of(task.operands, kernels::glsl::has_loop);
    }

    /// Whether a value is stored by a reduction, or by a map that reads a reduction of its own size.
    bool is_statistic(ValueId id) const {
        const Task* task = tasks_.writer(id);
        if (task == nullptr || has_loop(*task) || target_.placements[id].storage == kernels::Storage::Texture)
            return false;
        if (task->anchor) return reduction_of(*task) != nullptr;
        return std::ranges::any_of(stored_operands(*task), [&](ValueId operand) {
            const Task* source = tasks_.writer(operand);
            return source != nullptr && reduction_of(*source) != nullptr &&
                   target_.program.value(operand).count().is(target_.program.value(id).count());
        });
    }

    void note_reads(const Task& task) {
        for (const ValueId id : stored_operands(task)) ++own_reads_[id];
    }

    /// Notes a task's expressions for the element at `place`.
    void add_expressions(const Task& task, Coords place) {
        expressions_.push_back(ir::substitute(task.body, place));
        const ir::Reduce* reduce = reduction_of(task);
        if (reduce == nullptr) return;
        for (const Index& over : ir::coordinates(reduce->extents, kAlongRow)) place.push_back(over);
        expressions_.push_back(ir::substitute(task.operands[0], place));
    }

    bool begin_reduction() {
        const ir::Reduce* reduce = reduction_of(merged_);
        if (reduce == nullptr || has_loop(merged_)) return false;
        chunk_ = element_count(reduce->extents).typical();
        items_ = value_.count().typical();
        add_expressions(merged_, ir::coordinates(value_.shape));
        return true;
    }

    bool begin_map() {
        // A streamed plan needs its maps to finish the rows of a picture in order.
        if (target_.by_rows || target_.placements[value_.id].storage == kernels::Storage::Texture) return false;
        Sizes row_extents = value_.shape;
        bool found = false;
        for (const ValueId id : stored_operands(merged_)) {
            if (target_.program.value(id).count().typical() >= value_.count().typical() || !is_statistic(id)) continue;
            // An integer, such as the sum of a mask, gives a position. The map that reads it is no norm.
            if (!is_float(target_.program.value(id).type)) continue;
            const Sizes own = rows_of(loads_of({merged_.body}, id)[0], value_.shape);
            if (element_count(own).is(1)) continue;
            std::ranges::transform(own, row_extents, row_extents.begin(), ir::common_divisor);
            found = true;
        }
        const Size length = element_count(row_extents);
        if (!found || length.is(1) || has_loop(merged_)) return false;
        chunk_ = chunk_length(target_.device.tuning, value_.count() / length, length).typical();
        items_ = (value_.count() / length).typical() * ceil_div(length.typical(), chunk_);
        add_expressions(merged_, in_rows(value_.shape, row_extents));
        merged_.row_extents = std::move(row_extents);
        return true;
    }

    bool absorb(Task statistic) {
        const std::vector<Expr> loads = loads_of(expressions_, statistic.result);
        if (loads.size() != 1 || !is_same_along_row(loads[0])) return false;

        // A statistic that is computed for several items, or also for another pass, must be short beside an item's own
        // work. That holds for the second stage of a long reduction.
        const ir::Reduce* reduce = reduction_of(statistic);
        const int64_t length = reduce != nullptr ? element_count(reduce->extents).typical() : 0;
        const bool only_here = tasks_.readers(statistic.result) == own_reads_[statistic.result];
        const bool repeated = !only_here || items_ > target_.program.value(statistic.result).count().typical();
        if (repeated && repeated_terms_ + length > chunk_ / 2 + 2) return false;
        if (reduce != nullptr && reductions_ == kMaxReductions) return false;

        statistic.place = Coords(loads[0]->args.begin(), loads[0]->args.end());
        merged_.inner.insert(merged_.inner.begin(), statistic);
        if (stored_operands(merged_).size() > target_.device.limits.operands()) {
            merged_.inner.erase(merged_.inner.begin());
            return false;
        }
        repeated_terms_ += repeated ? length : 0;
        reductions_ += reduce != nullptr ? 1 : 0;
        if (only_here) note_reads(statistic);
        add_expressions(statistic, statistic.place);
        return true;
    }

    const kernels::Target& target_;
    const TaskList& tasks_;
    const ir::Value& value_;
    Task merged_;
    /// All expressions of the merged task, in terms of the row's coordinates and the variables from kAlongRow.
    std::vector<Expr> expressions_;
    /// For each value, how many of the tasks that will cease to exist read it.
    std::map<ValueId, int> own_reads_;
    /// The number of items, counted in single rows, and the elements that each works on.
    int64_t items_ = 0;
    int64_t chunk_ = 0;
    int64_t repeated_terms_ = 0;
    int reductions_ = 0;
};

}  // namespace

bool merge_statistics(const kernels::Target& target, TaskList& tasks, size_t index) {
    Gatherer gatherer(target, tasks, tasks[index]);
    const std::vector<ValueId> absorbed = gatherer.gather();
    if (absorbed.empty() || !takes_statistics(target, gatherer.merged())) return false;
    tasks.replace(index, std::move(gatherer.merged()), absorbed);
    return true;
}

}  // namespace tp::compile
