#include "runtime/ops/helpers/caches.hpp"

#include <algorithm>

#include "runtime/ir/building/movement.hpp"
#include "runtime/ir/primitives/update.hpp"
#include "runtime/ir/sizes/symbols.hpp"
#include "runtime/ops/graph_walker.hpp"
#include "runtime/ops/helpers/axes.hpp"

namespace tp::ops {
namespace {

/// The cache that a value is, if no operator has updated it yet and a kernel could store the slices.
Cache* updatable(const Call& c, const Value& value, const Value& fresh, int axis) {
    Cache* cache = c.walker().cache(value);
    if (cache == nullptr || cache->contents || fresh.count().is(0) || fresh.count().is_counted()) return nullptr;
    const bool in_vec4s = axis < value.rank() - 1 && exact_quotient(value.shape.back(), 4);
    return in_vec4s || element_size(value.type) >= 4 ? cache : nullptr;
}

Value grow(const Call& c, Cache& cache, const Value& fresh, int axis, const Size& length, const Sizes& starts) {
    // The room is a uniform, so that a cache which has outgrown its plan keeps its shaders.
    const Size room = greater(length, c.builder.program().symbols->opaque(length.capacity()));
    cache.whole = c.builder.add(fresh.type, spliced(fresh.shape, axis, {room}), ir::Update{fresh.id, axis, starts});
    cache.contents = section(c.builder, cache.whole, axis, 0, length);
    return *cache.contents;
}

}  // namespace

Value extended(const Call& c, const Value& past, const Value& fresh, int axis) {
    Value joined = concat(c.builder, {past, fresh}, axis);
    Cache* cache = past.shape[axis].is_fixed() ? nullptr : updatable(c, past, fresh, axis);
    return cache == nullptr ? joined : grow(c, *cache, fresh, axis, joined.shape[axis], {past.shape[axis]});
}

Value extended_at(const Call& c, const Value& past, const Value& fresh, int axis, const Size& length,
                  const Value& starts) {
    const Size last = length - fresh.shape[axis];
    const bool grows = !past.shape[axis].is_fixed() && !length.is(past.shape[axis]);
    const bool few_rows = fresh.shape[0].is_fixed() && fresh.shape[0] <= Call::kMaxList;
    if (Cache* cache = grows && few_rows && c.walker().counts_on_gpu() ? updatable(c, past, fresh, axis) : nullptr) {
        Sizes positions;
        for (int64_t row = 0; row < fresh.shape[0]; ++row) {
            std::optional<Value>& start = c.walker().shared_result(fmt::format("row {}", row), starts);
            if (!start) start = picked(c.builder, starts, 0, row);
            positions.push_back(c.walker().counted(*start, kMaxElements));
        }
        return grow(c, *cache, fresh, axis, length, positions);
    }
    return c.builder.map(spliced(fresh.shape, axis, {length}), [&](const Coords& at) {
        const Index offset = at[axis] - ir::to_index(load(starts, {at[0]}), 0, last);
        const Expr zero = ir::literal(fresh.type, 0.0);
        const Expr earlier =
            past.count().is(0) ? zero : select(at_least(at[axis], past.shape[axis]), zero, load(past, at));
        const Expr written =
            select(at_least(offset, fresh.shape[axis]), zero, load(fresh, spliced(at, axis, {offset})));
        return select(at_least(offset, 0), written, earlier);
    });
}

std::optional<Value> overwritten(const Call& c, const Value& cache, const Value& fresh, int axis, const Value& starts) {
    Cache* found = updatable(c, cache, fresh, axis);
    if (found == nullptr || !starts.shape.is_fixed() || c.walker().origin(starts) != Origin::Settings ||
        starts.count() > Call::kMaxList)
        return std::nullopt;
    const Sizes positions = c.walker().host_sizes(starts);
    const auto fits = [&](const Size& start) { return start >= 0 && start + fresh.shape[axis] <= cache.shape[axis]; };
    if (!std::ranges::all_of(positions, fits)) return std::nullopt;
    found->whole = c.builder.add(cache.type, cache.shape, ir::Update{fresh.id, axis, positions});
    return found->contents = found->whole;
}

}  // namespace tp::ops
