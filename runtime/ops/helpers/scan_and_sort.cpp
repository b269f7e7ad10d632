#include "runtime/ops/helpers/scan_and_sort.hpp"

#include <algorithm>
#include <bit>

#include "runtime/ir/primitives/scan.hpp"

namespace tp::ops {
namespace {

/// How many totals one map of a scan combines.
constexpr int64_t kScanRadix = 8;
/// A long scan is cut into chunks of this length.
constexpr int64_t kScanChunk = 1024;
/// With this many elements between one term and the next, a scan by maps reads memory in a better order.
constexpr int64_t kWideStride = 16;

/// One stage of a merge sort. Each run covers `span` neighbouring elements, and holds the positions of the first
/// `width` of them in sorted order.
struct Runs {
    int64_t span = 0;
    Size width;
    /// It has the shape [rows, runs, width].
    Value positions;
};

/// Merges neighbouring runs in pairs. Each element of a merged run finds its own source, by a binary search for how
/// many of the elements before it come from the left run.
Runs merged(ir::Builder& builder, const Value& rows, const Runs& runs, const Size& count, bool descending) {
    const Size length = rows.shape[1];
    const Size width = lesser(2 * runs.width, count);
    const Value positions = builder.map({rows.shape[0], ceil_div(length, 2 * runs.span), width}, [&](const Coords& at) {
        const Index left = at[1] * 2;
        const Index right = left + 1;
        const auto has = [&](const Index& run, const Index& i) {
            return inside(i, 0, runs.width) & !at_least(run * runs.span + i, length);
        };
        const auto source = [&](const Index& run, const Index& i) {
            const Index present = clamp(run, 0, floor_div(length - 1, runs.span));
            return ir::to_index(load(runs.positions, {at[0], present, clamp(i, 0, runs.width - 1)}), 0, length - 1);
        };
        const auto overtakes = [&](const Index& i, const Index& j) {
            const Expr a = load(rows, {at[0], source(left, i)});
            const Expr b = load(rows, {at[0], source(right, j)});
            return has(right, j) & (descending ? ascends(a, b) : ascends(b, a));
        };
        const Index i = last_that_holds(runs.width, [&](const Index& n) {
            return at_least(at[2] - n, 0) & has(left, n - 1) & !overtakes(n - 1, at[2] - n);
        });
        const Index j = at[2] - i;
        return choose(has(left, i) & !overtakes(i, j), source(left, i), source(right, j)).expr();
    });
    return {2 * runs.span, width, positions};
}

/// Scans by a chain of maps, each of which multiplies the span that is finished.
Value totals_by_maps(ir::Builder& builder, Op op, const Value& x, int axis, const std::optional<Value>& segments) {
    const Size length = x.shape[axis];
    Value totals = x;
    for (int64_t span = 1; span < length.ceiling(); span *= kScanRadix) {
        totals = builder.map(x.shape, [&](const Coords& at) {
            Expr total = load(totals, at);
            for (int64_t back = span; back < std::min(span * kScanRadix, length.ceiling()); back += span) {
                const Index earlier = clamp(at[axis] - back, 0, length - 1);
                Expr counts = at_least(at[axis], back);
                if (segments) counts = counts & equal(load(*segments, {earlier}), load(*segments, {at[axis]}));
                total = select(counts, binary(op, load(totals, spliced(at, axis, {earlier})), total), total);
            }
            return total;
        });
    }
    return totals;
}

}  // namespace

Value running_totals(ir::Builder& builder, Op op, const Value& x, int axis, const std::optional<Value>& segments) {
    const Size length = x.shape[axis];
    if (segments || length.ceiling() <= kScanRadix || x.count().is(0) ||
        contiguous_strides(x.shape)[axis].typical() >= kWideStride)
        return totals_by_maps(builder, op, x, axis, segments);
    if (length.ceiling() <= ir::Scan::kLongestChunk)
        return builder.add(x.type, x.shape, ir::Scan{x.id, op, axis, length});

    // Each chunk is scanned alone, and then takes in the total of the chunks before it.
    const Sizes whole_chunks = spliced(x.shape, axis, {greater(floor_div(length - 1, kScanChunk), 0)});
    const Value sums = builder.reduce(op, whole_chunks, {kScanChunk}, [&](const Coords& at, const Coords& over) {
        return load(x, spliced(at, axis, {at[axis] * kScanChunk + over[0]}));
    });
    const Value carries = running_totals(builder, op, sums, axis);
    const Value own = builder.add(x.type, x.shape, ir::Scan{x.id, op, axis, kScanChunk});
    return builder.map(x.shape, [&](const Coords& at) {
        const Index chunk = at[axis] / kScanChunk;
        const Expr carry = load(carries, spliced(at, axis, {clamp(chunk - 1, 0, whole_chunks[axis] - 1)}));
        return select(at_least(chunk, 1), binary(op, carry, load(own, at)), load(own, at));
    });
}

Value sorted_positions(ir::Builder& builder, const Value& rows, const Size& count, bool descending) {
    using ir::Sort;
    const Sizes shape{rows.shape[0], count};
    const Size length = rows.shape[1];
    if (element_count(shape).is(0) || length.is(1)) return builder.zeros(ElementType::Int32, shape);
    const Size width = lesser(count, Sort::kRun);
    const Size run_count = length.ceiling() <= Sort::kRun ? Size(1) : ceil_div(length, Sort::kRun);
    Runs runs{Sort::kRun, width,
              builder.add(ElementType::Int32, {shape[0], run_count, width}, Sort{rows.id, descending})};
    if (run_count.is(1) || count.ceiling() > Sort::kRun / 4) {
        while (runs.span < length.ceiling()) runs = merged(builder, rows, runs, count, descending);
        if (runs.positions.shape.is_fixed() && shape.is_fixed()) return reshape(builder, runs.positions, shape);
        return builder.map(shape, [&](const Coords& at) { return load(runs.positions, {at[0], 0, at[1]}); });
    }

    // Only a few of each run survive, and those are sorted again. Among equal keys they are still in their first order.
    const Size survivors = (run_count - 1) * width + lesser(width, length - (run_count - 1) * Sort::kRun);
    const auto position = [&](const Index& row, const Index& survivor) {
        return ir::to_index(load(runs.positions, {row, survivor / width, survivor % width}), 0, length - 1);
    };
    const Value keys = builder.map({shape[0], survivors}, [&](const Coords& at) {
        return load(rows, {at[0], position(at[0], at[1])});
    });
    const Value order = sorted_positions(builder, keys, count, descending);
    return builder.map(shape, [&](const Coords& at) {
        return position(at[0], ir::to_index(load(order, at), 0, survivors - 1)).expr();
    });
}

Index last_that_holds(const Size& most, const std::function<Expr(const Index&)>& holds) {
    Index found = 0;
    for (auto step = static_cast<int64_t>(std::bit_floor(static_cast<uint64_t>(most.ceiling()))); step > 0; step /= 2) {
        const Index next = found + step;
        found = choose((!at_least(next, most + 1)) & holds(next), next, found);
    }
    return clamp(found, 0, most);
}

}  // namespace tp::ops
