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

}  // namespace

Value extended(const Call& c, const Value& past, const Value& fresh, int axis) {
    Value joined = concat(c.builder, {past, fresh}, axis);
    Cache* cache = past.shape[axis].is_fixed() ? nullptr : updatable(c, past, fresh, axis);
    if (cache == nullptr) return joined;
    // The room is a uniform, so that a cache which has outgrown its plan keeps its shaders.
    const Size length = joined.shape[axis];
    const Size room = greater(length, c.builder.program().symbols->opaque(length.capacity()));
    cache->whole =
        c.builder.add(past.type, spliced(joined.shape, axis, {room}), ir::Update{fresh.id, axis, {past.shape[axis]}});
    cache->contents = section(c.builder, cache->whole, axis, 0, length);
    return *cache->contents;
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
