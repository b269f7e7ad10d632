// Scatters, computed as gathers. The updates are sorted by destination, and each element of the result looks up its own
// update.
#include "runtime/ops/helpers/axes.hpp"
#include "runtime/ops/helpers/caches.hpp"
#include "runtime/ops/helpers/math.hpp"
#include "runtime/ops/helpers/scan_and_sort.hpp"
#include "runtime/ops/helpers/sliding_window.hpp"

namespace tp::ops {
namespace {

using enum ElementType;

/// If the indices are constant and there are at most this many destinations, the lookup table is built during lowering.
constexpr int64_t kMaxTabledPlaces = int64_t{1} << 20;

/// Returns the int32 row-major position in `shape` of coordinates that the model gives, or the number of elements if
/// any is out of range. `given` has the coordinates from the axis `first` on, and `at` supplies the others.
Expr place_of(const Sizes& shape, Coords at, int first, const std::vector<Expr>& given) {
    Expr valid = ir::literal(Bool, 1.0);
    for (size_t i = 0; i < given.size(); ++i) {
        const Size extent = shape[first + i];
        valid = valid & inside(ir::to_index(given[i], -extent - 1, extent), -extent, extent);
        at[first + i] = position(given[i], extent);
    }
    return choose(valid, flatten(at, shape), element_count(shape)).expr();
}

std::optional<Op> reduction_of(const Call& c, ElementType type) {
    const std::string_view name = c.text("reduction", "none");
    if (name == "none") return std::nullopt;
    if (name == "add") return type == Bool ? Op::Max : Op::Add;
    if (name == "mul") return type == Bool ? Op::Min : Op::Mul;
    return name == "max" ? Op::Max : Op::Min;
}

/// Returns, for each of `count` destinations, the index of the last entry of `places` that names it, or -1.
Value tabled_sources(const Call& c, const Value& places, int64_t count) {
    c.builder.budget().spend_steps(2 * static_cast<double>(count));
    Shape sources(count + 1, -1);
    const Shape known = c.builder.host(places).integers();
    for (int64_t i = 0; i < std::ssize(known); ++i) sources[known[i]] = i;
    sources.pop_back();
    return c.builder.constant(Array::from_integers(Int32, {count}, sources));
}

/// Like tabled_sources(), but searches a sorted list on the GPU.
Value searched_sources(ir::Builder& builder, const Value& sorted, const Size& count) {
    const Size length = sorted.count();
    return builder.map({count}, [&](const Coords& at) {
        const auto nth = [&](const Index& n) { return load(sorted, {clamp(n - 1, 0, length - 1)}); };
        const Index n = last_that_holds(length, [&](const Index& i) { return less_equal(nth(i), at[0].expr()); });
        return choose(equal(nth(n), at[0].expr()), n - 1, -1).expr();
    });
}

/// Scatters `updates` into `x`. `x` is seen as `count` slices, and `updates` as one slice for each entry of `places`.
/// `known` says that the indices are constant, and few enough to examine.
Value scattered(const Call& c, const Value& x, const Size& count, const Value& places, const Value& updates,
                bool known) {
    require_same_type(x, updates);
    if (x.count().is(0) || updates.count().is(0)) return x;
    ir::Builder& builder = c.builder;
    const Size length = places.count();
    const Size width = x.count() / count;
    const std::optional<Op> op = reduction_of(c, x.type);
    const Value list = reshape(builder, places, {length});
    Value slices = reshape(builder, updates, {length, width});
    Value sources;
    if (known && !op && count.is_fixed() && builder.is_constant(list) && count <= kMaxTabledPlaces &&
        builder.is_cheap(list)) {
        sources = tabled_sources(c, list, count);
    } else {
        const Value order = sorted_positions(builder, reshape(builder, list, {1, length}), length, false);
        const auto in_order = [&](const Value& value) {
            return builder.map(value.shape, [&](Coords at) {
                at[0] = ir::to_index(load(order, {Index(0), at[0]}), 0, length - 1);
                return load(value, at);
            });
        };
        const Value sorted = in_order(list);
        slices = in_order(slices);
        if (op) slices = running_totals(builder, *op, is_float(x.type) ? as_reals(builder, slices) : slices, 0, sorted);
        sources = searched_sources(builder, sorted, count);
    }
    return builder.map(x.shape, [&](const Coords& at) {
        const Index flat = flatten(at, x.shape);
        const Index source = ir::to_index(load(sources, {flat / width}), -1, length - 1);
        const Expr old = load(x, at);
        const Expr update = load(slices, {clamp(source, 0, length - 1), flat % width});
        return select(at_least(source, 0), op ? cast(binary(*op, cast(old, update.type()), update), x.type) : update,
                      old);
    });
}

Value scatter_elements(Call& c) {
    const Value& x = c.input(0);
    const Value& indices = c.input(1);
    const int axis = c.axis(x.rank(), 0);
    require_indices_along(indices, x, axis);
    require_shape("the tensor of updates", c.input(2), indices.shape);
    const bool known = known_indices(c, {x.shape[axis]}).has_value();
    const Value places = c.builder.map(
        indices.shape, [&](const Coords& at) { return place_of(x.shape, at, axis, {load(indices, at)}); });
    return scattered(c, x, x.count(), places, c.input(2), known);
}

Value scatter_nd(Call& c) {
    const Value& x = c.input(0);
    const Value& indices = c.input(1);
    require_rank(indices, 1);
    const int64_t depth = in_range("the last extent of the indices", indices.shape.back(), 1, x.rank());
    const Sizes outer = part(indices.shape, 0, indices.rank() - 1);
    const Sizes indexed = part(x.shape, 0, depth);
    require_shape("the tensor of updates", c.input(2), joined(outer, part(x.shape, depth)));
    const bool known = known_indices(c, indexed).has_value();
    const Value places = c.builder.map(outer, [&](const Coords& at) {
        std::vector<Expr> given;
        given.reserve(depth);
        for (int64_t k = 0; k < depth; ++k) given.push_back(load(indices, joined(at, {Index(k)})));
        return place_of(indexed, Coords(depth, Index(0)), 0, given);
    });
    return scattered(c, x, element_count(indexed), places, c.input(2), known);
}

/// The indices are positions in the output's shape, which is that of the tensor in which MaxPool found them.
Value max_unpool(Call& c) {
    const Value& x = c.floats(0);
    require_shape("the tensor of indices", c.indices(1), x.shape);
    const Window window = transposed_window(c, x, c.integers("kernel_shape"));
    const Sizes shape = c.has_input(2) ? c.host_sizes(2) : joined(part(x.shape, 0, 2), window.output);
    require_length("the output shape", shape.size(), x.shape.size());
    const Size count = element_count(shape);
    if (count == 0 && x.count() > 0)
        fail(Fault::Shape, "the output shape {} has no place for a value", to_string(shape));
    Value zeros = c.builder.zeros(x.type, shape);
    if (count == 0) return zeros;
    const Value places =
        each(c.builder, c.input(1), [&](const Expr& i) { return place_of({count}, {Index(0)}, 0, {i}); });
    return scattered(c, zeros, count, places, x, false);
}

Value tensor_scatter(Call& c) {
    const Value& cache = c.input(0);
    const Value& update = c.input(1);
    require_rank(update, cache.rank(), cache.rank());
    const int axis = c.axis(cache.rank(), -2);
    in_range("'axis'", axis, 1, cache.rank() - 1);
    const Size room = cache.shape[axis];
    const Size length = in_range("the length of the update", update.shape[axis], 0, room);
    require_shape("the update", update, spliced(cache.shape, axis, {length}));
    const bool circular = c.text("mode") == "circular";
    Value starts = c.has_input(2) ? c.indices(2) : filled(c.builder, {cache.shape[0]}, ir::literal(Int32, 0.0));
    require_shape("the list of write indices", starts, {cache.shape[0]});
    require_same_type(cache, update);
    if (const std::optional<Value> updated = circular ? std::nullopt : overwritten(c, cache, update, axis, starts))
        return *updated;
    if (circular) {
        starts = each(c.builder, starts,
                      [&](const Expr& i) { return binary(Op::Rem, cast(i, Int64), ir::length(room, Int64)); });
    }
    return c.builder.map(cache.shape, [&](const Coords& at) {
        const Index offset = at[axis] - ir::to_index(load(starts, {at[0]}), -room, room);
        const Index from = circular ? offset % room : offset;
        return select(inside(from, 0, length), load(update, spliced(at, axis, {clamp(from, 0, length - 1)})),
                      load(cache, at));
    });
}

using namespace attr;

constexpr AttributeRule kAxis = integer("axis");
constexpr AttributeRule kSumOrProduct = text("reduction", "none|add|mul").or_empty().from(16).before(18);
constexpr AttributeRule kAnyReduction = text("reduction", "none|add|mul|max|min").or_empty().from(18);

constexpr Row kRows[] = {
    {"Scatter", 9, 3, 1, scatter_elements, {kAxis}},
    {"ScatterElements", 11, 3, 1, scatter_elements, {kAxis, kSumOrProduct, kAnyReduction}},
    {"ScatterND", 11, 3, 1, scatter_nd, {kSumOrProduct, kAnyReduction}},
    {"MaxUnpool", 9, {2, 3}, 1, max_unpool, {kKernelShape.required(), kStrides, kPads}},
    {"TensorScatter", 24, {2, 3}, 1, tensor_scatter, {kAxis, text("mode", "linear|circular")}},
};

}  // namespace

Family scatter_family() {
    return {"Scatter", kRows};
}

}  // namespace tp::ops
