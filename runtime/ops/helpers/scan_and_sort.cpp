#include "runtime/ops/helpers/scan_and_sort.hpp"

#include <algorithm>
#include <bit>

namespace tp::ops {
namespace {

/// How many totals one map of a scan combines.
constexpr int64_t kScanRadix = 8;

/// One stage of a merge sort. Each run covers `span` neighbouring elements, and holds the positions of the first
/// `width` of them in sorted order.
struct Runs {
    int64_t span = 1;
    int64_t width = 1;
    /// It has the shape [rows, runs, width]. It is unset at the start, when each run is a single element.
    std::optional<Value> positions;
};

/// Merges neighbouring runs in pairs. Each element of a merged run finds its own source, by a binary search for how
/// many of the elements before it come from the left run.
Runs merged(ir::Builder& builder, const Value& rows, const Runs& runs, int64_t count, bool descending) {
    const int64_t length = rows.shape[1];
    const int64_t width = std::min(2 * runs.width, count);
    const Value positions = builder.map({rows.shape[0], ceil_div(length, 2 * runs.span), width}, [&](const Coords& at) {
        const Index left = at[1] * 2;
        const Index right = left + 1;
        const auto has = [&](const Index& run, const Index& i) {
            return inside(i, 0, runs.width) & !at_least(run * runs.span + i, length);
        };
        const auto source = [&](const Index& run, const Index& i) {
            Index present = clamp(run, 0, (length - 1) / runs.span);
            if (!runs.positions) return present;
            return ir::to_index(load(*runs.positions, {at[0], present, clamp(i, 0, runs.width - 1)}), 0, length - 1);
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

}  // namespace

Expr ascends(const Expr& a, const Expr& b) {
    return is_float(a.type()) ? (!unary(Op::IsNan, a)) & (unary(Op::IsNan, b) | less(a, b)) : less(a, b);
}

Value running_totals(ir::Builder& builder, Op op, const Value& x, int axis, const std::optional<Value>& segments) {
    const int64_t length = x.shape[axis];
    Value totals = x;
    for (int64_t span = 1; span < length; span *= kScanRadix) {
        totals = builder.map(x.shape, [&](const Coords& at) {
            Expr total = load(totals, at);
            for (int64_t back = span; back < std::min(span * kScanRadix, length); back += span) {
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

Value sorted_positions(ir::Builder& builder, const Value& rows, int64_t count, bool descending) {
    const Shape shape{rows.shape[0], count};
    Runs runs;
    while (count > 0 && runs.span < rows.shape[1]) runs = merged(builder, rows, runs, count, descending);
    return runs.positions ? reshape(builder, *runs.positions, shape) : builder.view(ElementType::Int32, shape, {});
}

Index last_that_holds(int64_t most, const std::function<Expr(const Index&)>& holds) {
    Index found = 0;
    for (auto step = static_cast<int64_t>(std::bit_floor(static_cast<uint64_t>(most))); step > 0; step /= 2) {
        const Index next = found + step;
        found = choose((!at_least(next, most + 1)) & holds(next), next, found);
    }
    return clamp(found, 0, most);
}

}  // namespace tp::ops
