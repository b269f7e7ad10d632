#include "runtime/ir/primitives/deferred.hpp"

#include <algorithm>
#include <array>
#include <map>

namespace tp::ir {
namespace {

// Deferred values share no work, as the thousand slices of one tensor would. These bounds keep their total cost in
// proportion to their size.
constexpr size_t kMostDefinitions = 24;
constexpr int64_t kMostElementsPerElement = 24;
constexpr double kMostStepsPerElement = 512;
/// A value with fewer elements than this takes less memory than the definitions that compute it.
constexpr int64_t kFewestElements = 4096;

/// A program of just the definitions that a value needs, with that value last. Gives nothing past the bounds above.
std::optional<Program> recipe_for(const Program& program, ValueId id) {
    const int64_t count = program.value(id).count();
    if (count < kFewestElements) return std::nullopt;
    std::map<ValueId, Value> renumbered;
    int64_t elements = 0;
    double steps = 0;
    for (std::vector<ValueId> pending{id}; !pending.empty();) {
        const Definition& definition = program.definitions[pending.back()];
        pending.pop_back();
        if (!renumbered.emplace(definition.value.id, definition.value).second) continue;
        elements += definition.value.count();
        steps += steps_to_evaluate(program, definition);
        if (renumbered.size() > kMostDefinitions || elements > kMostElementsPerElement * count ||
            steps > kMostStepsPerElement * static_cast<double>(count))
            return std::nullopt;
        std::ranges::copy(operands(definition), std::back_inserter(pending));
    }
    Program recipe;
    for (auto& [old, value] : renumbered) {
        const Primitive& primitive = *program.definitions[old].primitive;
        std::vector<Value> read;
        for (const ValueId operand : primitive.operands()) read.push_back(renumbered.at(operand));
        value.id = static_cast<ValueId>(recipe.definitions.size());
        recipe.definitions.push_back({value, primitive.with_operands(read)});
    }
    return recipe;
}

/// Gives nothing if a primitive has no digest.
std::optional<Digest> digest_of(const Program& recipe) {
    Digest digest;
    for (const Definition& definition : recipe.definitions) {
        const std::optional<Digest> own = definition.primitive->digest();
        if (!own) return std::nullopt;
        const std::array<uint64_t, 3> words{own->first, own->second, static_cast<uint64_t>(definition.value.type)};
        const std::vector<ValueId> read = definition.primitive->operands();
        digest = tp::digest_of(std::as_bytes(std::span(words)), digest);
        digest = tp::digest_of(std::as_bytes(std::span(definition.value.shape)), digest);
        digest = tp::digest_of(std::as_bytes(std::span(read)), digest);
    }
    return digest;
}

}  // namespace

Deferred defer(const Program& program, ValueId id, Evaluator& evaluator) {
    std::optional<Program> found = recipe_for(program, id);
    const std::optional<Digest> digest = found ? digest_of(*found) : std::nullopt;
    if (!digest) {
        const Array& values = evaluator.evaluate(id);
        return {[values] { return values; }, tp::digest_of(values.bytes.span())};
    }
    const auto recipe = std::make_shared<const Program>(std::move(*found));
    return {[recipe] { return Array(Evaluator(*recipe).evaluate(recipe->definitions.back().value.id)); }, *digest};
}

}  // namespace tp::ir
