// Operators whose results have a size that the GPU decides. Such a size is a count, which has a limit that the host
// knows.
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
    Packed(const Call& c, const Size& bins, const std::function<Expr(const Index& bin)>& items)
        : walker_(c.walker()),
          totals_(running_totals(c.builder, Op::Add,
                                 c.builder.map({bins}, [&](const Coords& at) { return cast(items(at[0]), Int32); }),
                                 0)),
          count_(c.builder.map({}, [&](const Coords&) { return start(bins); })),
          bins_(bins) {}

    /// Returns the number of items, which the GPU decides.
    Size count(const Size& most) const { return walker_.counted(count_, most); }

    /// Returns, for each of the first `places` positions, the bin that its item comes from.
    Value bins(const Size& places) const {
        return walker_.builder().map({places}, [&](const Coords& at) {
            return last_that_holds(greater(bins_ - 1, 0),
                                   [&](const Index& bin) { return less_equal(load(totals_, {bin - 1}), at[0].expr()); })
                .expr();
        });
    }

    /// Returns the position of a bin's first item.
    Expr start(const Index& bin) const {
        return select(at_least(bin, 1), load(totals_, {bin - 1}), ir::literal(Int32, 0.0));
    }

private:
    GraphWalker& walker_;
    Value totals_;
    Value count_;
    Size bins_;
};

/// Loads an element of `positions`, as an index into a list of `length` elements.
Index entry(const Value& positions, const Index& at, const Size& length) {
    return ir::to_index(load(positions, {at}), 0, length - 1);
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
    if (x.count().is(0)) return c.builder.zeros(Int64, {x.rank(), 0});
    // Exporters repeat this operator for each use of a mask, and then combine results whose sizes must be equal.
    std::optional<Value>& known = c.walker().shared_result("non-zero", x);
    if (known) return *known;
    const Packed found(c, x.count(), [&](const Index& i) { return cast(load(x, unflatten(i, x.shape)), Bool); });
    const Value positions = found.bins(found.count(x.count()));
    known = c.builder.map({x.rank(), positions.count()}, [&](const Coords& at) {
        const Coords place = unflatten(entry(positions, at[1], x.count()), x.shape);
        Index chosen = 0;
        for (int axis = 0; axis < x.rank(); ++axis) chosen = choose(at_least(at[0], axis), place[axis], chosen);
        return cast(chosen.expr(), Int64);
    });
    return *known;
}

Value compress(Call& c) {
    const auto [x, axis] = along_axis(c);
    const Value& condition = c.booleans(1);
    require_rank(condition, 1, 1);
    const Size length = lesser(x.shape[axis], condition.count());

    const Packed kept(c, length, [&](const Index& i) { return load(condition, {i}); });
    return slices_at(c.builder, x, axis, kept.bins(kept.count(length)));
}

/// Returns, for each element of each row, how many elements of that row are less.
Value ranks(ir::Builder& builder, const Value& rows) {
    const Size length = rows.shape[1];
    const Value order = sorted_positions(builder, rows, length, false);
    return builder.map(rows.shape, [&](const Coords& at) {
        return last_that_holds(greater(length - 1, 0),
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
    const Size length = x.shape[axis];
    if (element_count(spliced(x.shape, axis, {})) == 0 || length.is(0)) return builder.zeros(Int32, {length});
    Value columns = ranks(builder, reshape(builder, moved_axis(builder, x, axis, x.rank() - 1),
                                           {element_count(spliced(x.shape, axis, {})), length}));
    while (columns.shape[0] > 1) {
        const Value pairs = builder.map({ceil_div(columns.shape[0], 2), length}, [&](const Coords& at) {
            const auto digit = [&](const Index& column) {
                return cast(load(columns, {clamp(column, 0, columns.shape[0] - 1), at[1]}), Int64);
            };
            return digit(at[0] * 2) * ir::length(length, Int64) + digit(at[0] * 2 + 1);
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
    const Size length = x.shape[axis];
    const bool sorted = c.flag("sorted", true);
    const Value rank = slice_ranks(c.builder, x, axis);
    const Value order =
        reshape(c.builder, sorted_positions(c.builder, reshape(c.builder, rank, {1, length}), length, false), {length});
    const auto at = [&](const Value& positions, const Index& i) { return entry(positions, i, length); };
    const auto slice_in = [&](const Index& slot) { return sorted ? at(order, slot) : slot; };
    const auto leading_slot = [&](const Index& slice) { return sorted ? at(rank, slice) : at(order, at(rank, slice)); };
    const auto list = [&](const Size& size, const std::function<Expr(const Index&)>& element) {
        return c.builder.map({size}, [&](const Coords& place) { return cast(element(place[0]), Int64); });
    };

    const Packed leaders(c, length,
                         [&](const Index& slot) { return equal(leading_slot(slice_in(slot)).expr(), slot.expr()); });
    const Size count = leaders.count(length);
    const Value slots = leaders.bins(count);
    const Value firsts = list(count, [&](const Index& i) { return slice_in(at(slots, i)).expr(); });
    const Value repeats = list(count, [&](const Index& i) {
        const Expr less = at(rank, at(firsts, i)).expr();
        const auto not_greater = [&](const Index& n) { return less_equal(load(rank, {at(order, n - 1)}), less); };
        return last_that_holds(length, not_greater).expr() - less;
    });
    c.set_output(1, firsts);
    c.set_output(2, list(length, [&](const Index& slice) { return leaders.start(leading_slot(slice)); }));
    c.set_output(3, repeats);
    return slices_at(c.builder, x, axis, firsts);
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
    const Size classes = scores.shape[1];
    const Size candidates = scores.shape[2];
    require_shape("the tensor of boxes", boxes, {scores.shape[0], candidates, 4});
    const auto given = [&](size_t i) { return c.has_input(i) && c.input(i).count() > 0; };
    const Size most = lesser(greater(given(2) ? c.host_sizes(2, 1)[0] : Size(0), 0), candidates);
    const Size lists = scores.shape[0] * classes;
    if (most == 0 || lists.is(0)) return c.builder.zeros(Int64, {0, 3});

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
    const Value sources = kept.bins(kept.count(lists * most));
    return c.builder.map({sources.count(), 3}, [&](const Coords& at) {
        const Index list = entry(sources, at[0], lists);
        const Expr box = load(picks, {list, ir::to_index(at[0].expr() - kept.start(list), 0, most - 1) + 1});
        return cast(select(at_least(at[1], 2), box, choose(at_least(at[1], 1), list % classes, list / classes).expr()),
                    Int64);
    });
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
