// Operators whose results have a size that the GPU decides. Each result is sized for an upper bound, and comes with a
// count of the valid entries.
#include <algorithm>
#include <cmath>

#include "runtime/ir/primitives/suppress.hpp"
#include "runtime/ops/graph_walker.hpp"
#include "runtime/ops/helpers/axes.hpp"
#include "runtime/ops/helpers/math.hpp"
#include "runtime/ops/helpers/scan_and_sort.hpp"
#include "runtime/ops/table.hpp"

namespace tp::ops {
namespace {

using enum ElementType;

/// Stream compaction: each of a list of bins supplies some number of items, and the items are laid end to end.
class Packed {
public:
    Packed(const Call& c, int64_t bins, const std::function<Expr(const Index& bin)>& items)
        : walker_(c.walker()),
          totals_(running_totals(c.builder, Op::Add,
                                 c.builder.map({bins}, [&](const Coords& at) { return cast(items(at[0]), Int32); }),
                                 0)),
          count_(c.builder.map({}, [&](const Coords&) { return load(totals_, {Index(bins - 1)}); })) {}

    /// Returns, for each of the first `places` positions, the bin that its item comes from.
    Value bins(int64_t places) const {
        return walker_.builder().map({places}, [&](const Coords& at) {
            return last_that_holds(std::max<int64_t>(totals_.count() - 1, 0),
                                   [&](const Index& bin) { return less_equal(load(totals_, {bin - 1}), at[0].expr()); })
                .expr();
        });
    }

    /// Returns the position of a bin's first item.
    Expr start(const Index& bin) const {
        return select(at_least(bin, 1), load(totals_, {bin - 1}), ir::literal(Int32, 0.0));
    }

    /// Limits `value` to the total number of items. It must have a slice along `axis` for each position.
    Value trimmed(const Value& value, int axis) const { return walker_.bounded(value, axis, count_); }

private:
    GraphWalker& walker_;
    Value totals_;
    Value count_;
};

/// Loads an element of `positions`, as an index into a list of `length` elements.
Index entry(const Value& positions, const Index& at, int64_t length) {
    return ir::to_index(load(positions, {at}), 0, std::max<int64_t>(length - 1, 0));
}

/// Returns the input and the axis to work along. If the operator names no axis, the input is flattened.
std::pair<Value, int> along_axis(const Call& c) {
    const Value& x = c.input(0);
    if (!c.has("axis")) return {reshape(c.builder, x, {x.count()}), 0};
    return {x, c.axis(x.rank(), 0)};
}

Value slices_at(ir::Builder& builder, const Value& x, int axis, const Value& positions) {
    return builder.map(spliced(x.shape, axis, positions.shape), [&](const Coords& at) {
        return load(x, spliced(at, axis, {entry(positions, at[axis], x.shape[axis])}));
    });
}

Value non_zero(Call& c) {
    const Value& x = c.input(0);
    if (x.count() == 0) return c.builder.view(Int64, {x.rank(), 0}, {});
    const Packed found(c, x.count(), [&](const Index& i) { return cast(load(x, unflatten(i, x.shape)), Bool); });
    const Value positions = found.bins(x.count());
    const Value coordinates = c.builder.map({x.rank(), x.count()}, [&](const Coords& at) {
        const Coords place = unflatten(entry(positions, at[1], x.count()), x.shape);
        Index chosen = 0;
        for (int axis = 0; axis < x.rank(); ++axis) chosen = choose(at_least(at[0], axis), place[axis], chosen);
        return cast(chosen.expr(), Int64);
    });
    return found.trimmed(coordinates, 1);
}

Value compress(Call& c) {
    const auto [x, axis] = along_axis(c);
    const Value& condition = c.booleans(1);
    require_rank(condition, 1, 1);
    const int64_t length = std::min(x.shape[axis], condition.count());

    const Packed kept(c, length, [&](const Index& i) { return load(condition, {i}); });
    return kept.trimmed(slices_at(c.builder, x, axis, kept.bins(length)), axis);
}

/// Returns, for each element of each row, how many elements of that row are less.
Value ranks(ir::Builder& builder, const Value& rows) {
    const int64_t length = rows.shape[1];
    const Value order = sorted_positions(builder, rows, length, false);
    return builder.map(rows.shape, [&](const Coords& at) {
        return last_that_holds(length - 1,
                               [&](const Index& n) {
                                   return ascends(
                                       load(rows, {at[0], ir::to_index(load(order, {at[0], n - 1}), 0, length - 1)}),
                                       load(rows, at));
                               })
            .expr();
    });
}

/// Returns, for each slice along `axis`, how many slices are less in lexicographic order. The ranks of neighbouring
/// columns are combined in pairs until one column is left.
Value slice_ranks(ir::Builder& builder, const Value& x, int axis) {
    const int64_t length = x.shape[axis];
    if (x.count() == 0) return builder.view(Int32, {length}, {});
    Value columns =
        ranks(builder, reshape(builder, moved_axis(builder, x, axis, x.rank() - 1), {x.count() / length, length}));
    while (columns.shape[0] > 1) {
        const Value pairs = builder.map({ceil_div(columns.shape[0], 2), length}, [&](const Coords& at) {
            const auto digit = [&](const Index& column) {
                return cast(load(columns, {clamp(column, 0, columns.shape[0] - 1), at[1]}), Int64);
            };
            return digit(at[0] * 2) * static_cast<double>(length) + digit(at[0] * 2 + 1);
        });
        columns = ranks(builder, pairs);
    }
    return reshape(builder, columns, {length});
}

// Each slice gets a slot, in sorted order or in its original order. Among equal slices the first is the leader, and
// only leaders are kept.
Value unique(Call& c) {
    const std::pair<Value, int> given = along_axis(c);
    const Value& x = given.first;
    const int axis = given.second;
    const int64_t length = x.shape[axis];
    const bool sorted = c.flag("sorted", true);
    const Value rank = slice_ranks(c.builder, x, axis);
    const Value order =
        reshape(c.builder, sorted_positions(c.builder, reshape(c.builder, rank, {1, length}), length, false), {length});
    const auto at = [&](const Value& positions, const Index& i) { return entry(positions, i, length); };
    const auto slice_in = [&](const Index& slot) { return sorted ? at(order, slot) : slot; };
    const auto leading_slot = [&](const Index& slice) { return sorted ? at(rank, slice) : at(order, at(rank, slice)); };
    const auto list = [&](const std::function<Expr(const Index&)>& element) {
        return c.builder.map({length}, [&](const Coords& place) { return cast(element(place[0]), Int64); });
    };

    const Packed leaders(c, length,
                         [&](const Index& slot) { return equal(leading_slot(slice_in(slot)).expr(), slot.expr()); });
    const Value slots = leaders.bins(length);
    const Value firsts = list([&](const Index& i) { return slice_in(at(slots, i)).expr(); });
    const Value repeats = list([&](const Index& i) {
        const Expr less = at(rank, at(firsts, i)).expr();
        const auto not_greater = [&](const Index& n) { return less_equal(load(rank, {at(order, n - 1)}), less); };
        return last_that_holds(length, not_greater).expr() - less;
    });
    c.set_output(1, leaders.trimmed(firsts, 0));
    c.set_output(2, list([&](const Index& slice) { return leaders.start(leading_slot(slice)); }));
    c.set_output(3, leaders.trimmed(repeats, 0));
    return leaders.trimmed(slices_at(c.builder, x, axis, firsts), axis);
}

Value corners(const Call& c, const Value& boxes) {
    return c.builder.map(boxes.shape, [&](const Coords& at) {
        const Expr first = cast(load(boxes, {at[0], at[1], at[2] % 2}), Float32);
        const Expr second = cast(load(boxes, {at[0], at[1], at[2] % 2 + 2}), Float32);
        if (c.flag("center_point_box")) return select(at_least(at[2], 2), first + second * 0.5, first - second * 0.5);
        return select(at_least(at[2], 2), maximum(first, second), minimum(first, second));
    });
}

Value non_max_suppression(Call& c) {
    const Value& boxes = c.floats(0);
    const Value& scores = c.floats(1);
    require_rank(scores, 3, 3);
    const int64_t classes = scores.shape[1];
    const int64_t candidates = scores.shape[2];
    require_shape("the tensor of boxes", boxes, {scores.shape[0], candidates, 4});
    const auto given = [&](size_t i) { return c.has_input(i) && c.input(i).count() > 0; };
    const int64_t most = given(2) ? std::clamp<int64_t>(c.host_integers(2, 1)[0], 0, candidates) : 0;
    const int64_t lists = scores.shape[0] * classes;
    if (lists * most == 0) return c.builder.view(Int64, {0, 3}, {});

    const Expr overlap = given(3) ? cast(c.scalar(3), Float32) : ir::literal(Float32, 0.0);
    if (const auto known = ir::literal_value(overlap); known && !(known->real >= 0 && known->real <= 1))
        fail(Fault::BadModel, "its 'iou_threshold' is {}, but must be from 0 to 1", known->real);
    const Value eligible = each(c.builder, scores, [&](const Expr& score) {
        const Expr real = cast(score, Float32);
        return given(4) ? select(less(cast(c.scalar(4), Float32), real), real, number(real, std::nan(""))) : real;
    });
    const ir::Suppress suppress{corners(c, boxes).id, eligible.id, filled(c.builder, {}, overlap).id, most};
    const Value picks = c.builder.add(Int32, {lists, suppress.row_length(candidates)}, suppress);

    const Packed kept(c, lists, [&](const Index& list) { return load(picks, {list, Index(0)}); });
    const Value sources = kept.bins(lists * most);
    const Value selected = c.builder.map({lists * most, 3}, [&](const Coords& at) {
        const Index list = entry(sources, at[0], lists);
        const Expr box = load(picks, {list, ir::to_index(at[0].expr() - kept.start(list), 0, most - 1) + 1});
        return cast(select(at_least(at[1], 2), box, choose(at_least(at[1], 1), list % classes, list / classes).expr()),
                    Int64);
    });
    return kept.trimmed(selected, 0);
}

using namespace attr;

constexpr Row kRows[] = {
    {"NonZero", 9, 1, 1, non_zero},
    {"Compress", 9, 2, 1, compress, {integer("axis")}},
    {"Unique", 11, 1, {1, 4}, unique, {integer("axis"), flag("sorted")}},
    {"NonMaxSuppression", 10, {2, 5}, 1, non_max_suppression, {flag("center_point_box")}},
};

}  // namespace

Family selection_family() {
    return {"Sizes that the GPU decides", kRows};
}

}  // namespace tp::ops
