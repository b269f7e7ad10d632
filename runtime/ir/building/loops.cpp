#include "runtime/ir/building/loops.hpp"

#include <algorithm>

#include "runtime/ir/building/movement.hpp"
#include "runtime/ir/primitives/carry.hpp"

namespace tp::ir {
namespace {

using Role = Carry::Role;
using Values = std::vector<Value>;

/// A rolled loop has a few more passes in each iteration. So one of a fixed length up to this is unrolled.
constexpr int64_t kMostUnrolled = 32;
constexpr int64_t kMostRolled = 65536;

Value carry(Builder& builder, const Value& source, const Size& rows, const Carry& how) {
    return builder.add(source.type, {rows, round_up(source.count(), 4)}, how);
}

/// Reads the one row of a table in the shape of `like`.
Value row_of(Builder& builder, const Value& table, const Value& like) {
    return builder.map(like.shape, [&](const Coords& at) { return load(table, {Index(0), flatten(at, like.shape)}); });
}

Value stack_of(Builder& builder, const Value& table, const Value& like) {
    Sizes shape = like.shape;
    shape.insert(shape.begin(), table.shape[0]);
    return builder.map(shape, [&](const Coords& at) {
        return load(table, {at[0], flatten({at.begin() + 1, at.end()}, like.shape)});
    });
}

bool fits_table(const Value& value, const Size& rows, int64_t most_bytes) {
    const Size count = value.count();
    return !count.is_counted() && !count.is(0) &&
           (rows * round_up(count, 4)).capacity() <= most_bytes / element_size(value.type);
}

std::optional<Values> try_body(Builder& builder, const LoopBody& body, const Index& step, const Values& states) {
    builder.set_in_rolled_loop(true);
    std::optional<Values> results;
    try {
        results = body(step, states);
    } catch (const std::runtime_error&) {  // NOLINT(bugprone-empty-catch)
        // Unrolling may succeed where this did not, and otherwise meets the same error.
    }
    builder.set_in_rolled_loop(false);
    return results;
}

}  // namespace

std::optional<Values> try_rolled(Builder& builder, const Size& steps, const Values& states, const LoopBody& body) {
    const int64_t bytes = builder.rolled_bytes();
    if (bytes == 0 || steps.is_counted() || surely(steps <= kMostUnrolled) || steps < 1 || steps > kMostRolled ||
        !std::ranges::all_of(states, [&](const Value& state) { return fits_table(state, 1, bytes); }))
        return std::nullopt;

    Values tables;
    for (const Value& state : states) tables.push_back(carry(builder, state, 1, {Role::Start, state.id}));
    const Value zero = builder.zeros(ElementType::Int32, {1});
    const Value counter = carry(builder, zero, 1, {Role::Open, zero.id});
    const Expr number = load(counter, {Index(0), Index(0)});
    Values before;
    for (size_t i = 0; i < states.size(); ++i) before.push_back(row_of(builder, tables[i], states[i]));
    std::optional<Values> results = try_body(builder, body, to_index(number, 0, steps - 1), before);
    for (size_t i = 0; results && i < results->size(); ++i) {
        const Value& result = (*results)[i];
        const bool suits = i < states.size() ? result.type == states[i].type && result.shape.is(states[i].shape)
                                             : fits_table(result, steps, bytes);
        if (!suits) results.reset();
    }
    if (!results) return std::nullopt;

    // Everything that reads a state or the counter comes before the first overwrite.
    const Value next = builder.map({1}, [&](const Coords&) { return number + literal(ElementType::Int32, 1.0); });
    for (size_t i = states.size(); i < results->size(); ++i)
        tables.push_back(carry(builder, (*results)[i], steps, {Role::Stack, (*results)[i].id, counter.id}));
    for (size_t i = 0; i < states.size(); ++i) {
        if ((*results)[i].id != before[i].id)
            tables[i] = carry(builder, states[i], 1, {Role::Advance, (*results)[i].id, tables[i].id});
    }
    carry(builder, next, 1, {Role::Close, next.id, counter.id, steps});
    for (size_t i = 0; i < tables.size(); ++i)
        (*results)[i] = (i < states.size() ? row_of : stack_of)(builder, tables[i], (*results)[i]);
    return results;
}

Values iterate(Builder& builder, const Size& steps, Values states, const LoopBody& body) {
    if (std::optional<Values> rolled = try_rolled(builder, steps, states, body)) return *std::move(rolled);
    std::vector<Values> layers;
    for (int64_t step = 0, count = steps; step < count; ++step) {
        const Values results = body(step_index(builder, step, count), states);
        std::copy_n(results.begin(), states.size(), states.begin());
        layers.resize(results.size() - states.size());
        for (size_t i = 0; i < layers.size(); ++i) layers[i].push_back(results[states.size() + i]);
    }
    for (const Values& stack : layers) states.push_back(stacked(builder, stack));
    return states;
}

Value stacked(Builder& builder, const Values& values) {
    Values layers;
    layers.reserve(values.size());
    for (const Value& value : values) {
        Sizes shape = value.shape;
        shape.insert(shape.begin(), 1);
        layers.push_back(reshape(builder, value, shape));
    }
    return concat(builder, layers, 0);
}

Index step_index(Builder& builder, int64_t step, int64_t steps) {
    if (steps <= 1) return 0;
    // The number is stored twice, because planning would make a literal of a constant with one element.
    const Value stored = builder.constant(Array::from_integers(ElementType::Int32, {2}, {step, step}));
    return to_index(load(stored, {Index(0)}), 0, steps - 1);
}

}  // namespace tp::ir
