#include "runtime/kernels/writer/row_walk.hpp"

#include <algorithm>
#include <numeric>

#include "runtime/ir/primitives/reduce.hpp"

namespace tp::kernels {
namespace {

using ir::Coords;
using ir::Expr;
using ir::Index;

std::vector<int64_t> in_order(size_t rank) {
    std::vector<int64_t> order(rank);
    std::iota(order.begin(), order.end(), 0);
    return order;
}

/// Counts the loads that `each` consecutive terms of the given elements take. The step is the variable numbered 1.
int loads_in_step(const Target& target, const Expr& term, const std::vector<Coords>& elements, const BoxWalk& walk,
                  int64_t each) {
    const Index step = ir::coordinate(1, ceil_div(walk.length(), each));
    std::vector<Coords> lanes;
    for (const Coords& element : elements) {
        for (int64_t i = 0; i < each; ++i) {
            const Coords over = walk.at(step * each + i).over;
            lanes.push_back(element);
            lanes.back().insert(lanes.back().end(), over.begin(), over.end());
        }
    }
    return count_loads(target, term, lanes);
}

}  // namespace

BoxWalk::BoxWalk(Sizes extents, std::vector<int64_t> order, bool padded)
    : extents_(std::move(extents)), order_(std::move(order)) {
    for (const int64_t axis : order_) walked_.push_back(extents_[axis]);
    if (padded) walked_.back() = round_up(walked_.back(), 4);
}

BoxWalk::BoxWalk(const Sizes& extents) : BoxWalk(extents, in_order(extents.size()), false) {}

Term BoxWalk::at(const Index& position) const {
    const Coords walked = ir::unflatten(position, walked_);
    Term term{walked, !at_least(position, length())};
    for (size_t i = 0; i < order_.size(); ++i) term.over[order_[i]] = walked[i];
    if (!order_.empty() && !walked_.back().is(extents_[order_.back()]))
        term.valid = term.valid & !at_least(walked.back(), extents_[order_.back()]);
    return term;
}

BoxWalk best_term_order(const Target& target, const Expr& term, const Coords& coords, const Sizes& extents) {
    BoxWalk best(extents);
    if (extents.size() == 1) return best;
    const auto cost = [&](const BoxWalk& walk) {
        return walk.length().typical() * loads_in_step(target, term, {coords}, walk, 4);
    };
    int64_t least = cost(best);
    for (size_t axis = 0; axis < extents.size(); ++axis) {
        // Padding must not make the loop much longer, since chunk_length() bounds only the true length.
        if (extents[axis].typical() < 3) continue;
        const BoxWalk walk(extents, Layout::packed(static_cast<int>(extents.size()), static_cast<int>(axis)).order,
                           true);
        if (const int64_t next = cost(walk); next < least) {
            least = next;
            best = walk;
        }
    }
    return best;
}

RowWalk::RowWalk(const Target& target, const Task& task, bool scattered)
    : value_(target.program.value(task.result)),
      layout_(target.placements[task.result].layout),
      row_extents_(task.row_extents),
      vec4s_(target, task, scattered) {
    task.anchor ? walk_totals(target, task, scattered) : walk_elements(target);
}

// An item is a vec4 of the result, unless rows lie along memory and the result's elements can be stored one by one.
void RowWalk::walk_totals(const Target& target, const Task& task, bool scattered) {
    const ir::Reduce& reduce = *target.program.definitions[*task.anchor].as<ir::Reduce>();
    const Expr& term = task.operands[0];
    items_ = vec4s_.vec4s();
    // Eight-byte elements are loaded singly, so four rows would only make the shader longer.
    const bool wide = element_size(term.type()) == 8;
    if (scattered || (is_unrolled(reduce.extents) && !wide)) return;

    std::vector<Coords> four;
    four.reserve(4);
    for (int lane = 0; lane < 4; ++lane) four.push_back(row(ir::coordinate(0, items_), lane));
    const BoxWalk along = best_term_order(target, term, four[0], reduce.extents);
    across_ = !value_.count().is(1) && loads_in_step(target, term, four, BoxWalk(reduce.extents), 1) <=
                                           loads_in_step(target, term, {four[0]}, along, 4);
    if ((across_ && !wide) || element_size(value_.type) < 4 || target.by_rows) return;
    rows_ = 1;
    items_ = element_count(stored_shape(value_.shape, layout_));
}

// The stores decide. If the innermost axis runs across rows, an item is four rows, and otherwise it is one.
void RowWalk::walk_elements(const Target& target) {
    const int rank = value_.rank();
    std::vector<int64_t> order = layout_.is_plain() ? in_order(rank) : layout_.order;
    if (layout_.is_plain())
        std::stable_partition(order.begin(), order.end(), [&](int64_t axis) { return value_.shape[axis].is(1); });
    innermost_ = order.back();
    across_ = row_extents_[innermost_].is(1);
    rows_ = across_ ? 4 : 1;

    // In the plain layout, a row that is one run of whole vec4s needs no padding.
    Size run = 1;
    for (auto axis = order.rbegin(); axis != order.rend(); ++axis) {
        run *= row_extents_[*axis];
        if (!row_extents_[*axis].is(value_.shape[*axis])) break;
    }
    const Size length = element_count(row_extents_);
    const bool unpadded = layout_.is_plain() && (exact_quotient(run, 4) || run.is(length));
    within_.emplace(row_extents_, order, !across_ && !unpadded);

    const Size chunk = chunk_length(target.device.tuning, value_.count() / length, length);
    const Size chunks = chunk.is(length) ? Size(1) : ceil_div(length, chunk);
    chunk_steps_ = ceil_div(ceil_div(within_->length(), 4 / rows_), chunks);
    Sizes grid = value_.shape;
    for (int axis = 0; axis < rank; ++axis) grid[axis] /= row_extents_[axis];
    grid.push_back(chunks);
    order.insert(across_ ? order.end() - 1 : order.end(), rank);
    grid_.emplace(grid, order, across_);
    items_ = grid_->length() / rows_;
}

Coords RowWalk::row_and_chunk(const Index& item, int which) const {
    return grid_->at(item * rows_ + which).over;
}

Coords RowWalk::row(const Index& item, int which) const {
    if (!grid_) return rows_ == 4 ? vec4s_.coords(item, which) : element_at(item, value_.shape, layout_);
    Coords coords = row_and_chunk(item, which);
    coords.pop_back();
    return coords;
}

std::vector<StoredElement> RowWalk::stores(const Index& item, const Index& step, const Element& element) const {
    if (!grid_ && rows_ == 4) return vec4s_.elements(item, element);
    if (!grid_) return {{item, element(row(item, 0), 0), ir::literal(ElementType::Bool, 1.0)}};
    std::vector<StoredElement> elements;
    for (int lane = 0; lane < 4; ++lane) {
        const int which = across_ ? lane : 0;
        Coords at = row_and_chunk(item, which);
        const Index position = at.back() * chunk_steps_ + step;
        at.pop_back();
        const Term term = within_->at(across_ ? position : position * 4 + lane);
        for (size_t axis = 0; axis < at.size(); ++axis) at[axis] = at[axis] * row_extents_[axis] + term.over[axis];
        const Expr valid = across_ ? term.valid & !at_least(at[innermost_], value_.shape[innermost_]) : term.valid;
        elements.push_back({locate(at, value_.shape, layout_), element(at, which), valid});
    }
    return elements;
}

}  // namespace tp::kernels
