// Running totals and sorting.
#include "runtime/ops/helpers/axes.hpp"
#include "runtime/ops/helpers/math.hpp"
#include "runtime/ops/helpers/scan_and_sort.hpp"
#include "runtime/ops/table.hpp"

namespace tp::ops {
namespace {

template <Op op>
Value cumulative(Call& c) {
    const Value& x = c.numbers(0);
    require_length("the axis", c.input(1).count(), 1);
    const int axis = normalise_axis(c.host_integers(1)[0], x.rank());
    const auto directed = [&](const Value& v) { return c.flag("reverse") ? reversed(c.builder, v, axis) : v; };
    const Value totals = running_totals(c.builder, op, directed(is_float(x.type) ? as_reals(c.builder, x) : x), axis);
    const int64_t shift = c.integer("exclusive");
    return directed(c.builder.map(x.shape, [&](Coords at) {
        at[axis] = at[axis] - shift;
        return select(at_least(at[axis], 0), cast(load(totals, at), x.type), identity(op, x.type));
    }));
}

Value top_k(Call& c) {
    const Value& x = c.numbers(0);
    const int axis = c.axis(x.rank(), -1);
    const Sizes given = c.is_input_since(1, 10) ? c.host_sizes(1) : Sizes{c.integer("k")};
    require_length("K", given.size(), 1);
    const Size k = in_range("K", given[0], 0, x.shape[axis]);
    const Sizes others = spliced(x.shape, axis, {});
    const Value rows =
        reshape(c.builder, moved_axis(c.builder, x, axis, x.rank() - 1), {element_count(others), x.shape[axis]});
    const Value order = sorted_positions(c.builder, rows, k, c.flag("largest", true));
    const Value found = moved_axis(c.builder, reshape(c.builder, order, joined(others, {k})), x.rank() - 1, axis);
    c.set_output(1, converted(c.builder, found, ElementType::Int64));
    return c.builder.map(found.shape, [&](const Coords& at) {
        return load(x, spliced(at, axis, {ir::to_index(load(found, at), 0, x.shape[axis] - 1)}));
    });
}

using namespace attr;

constexpr Row kRows[] = {
    {"CumSum", 11, 2, 1, cumulative<Op::Add>, {flag("exclusive"), flag("reverse")}},
    {"CumProd", 26, 2, 1, cumulative<Op::Mul>, {flag("exclusive"), flag("reverse")}},
    {"TopK",
     1,
     {1, 2},
     {1, 2},
     top_k,
     {integer("axis"), integer("k").before(10).required(), flag("largest").from(11), flag("sorted").from(11)}},
};

}  // namespace

Family ordering_family() {
    return {"Running totals and sorting", kRows};
}

}  // namespace tp::ops
