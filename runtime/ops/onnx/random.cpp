// Random operators. Each element's bits depend only on the run's key and the element's position, and not on how a pass
// is tiled or sliced.
#include <algorithm>
#include <bit>
#include <numbers>

#include "runtime/ops/graph_walker.hpp"
#include "runtime/ops/helpers/math.hpp"
#include "runtime/ops/table.hpp"

namespace tp::ops {
namespace {

using enum ElementType;
using ir::Op;
using Words = std::array<Expr, 2>;

constexpr uint32_t kOddFactor = 0x9e3779b9U;

/// Threefry-2x32 with 20 rounds: Salmon, Moraes, Dror and Shaw, "Parallel random numbers: as easy as 1, 2, 3" (2011).
Words threefry(const Words& key, const Words& counter) {
    static constexpr std::array kRotations{13, 15, 26, 6, 17, 29, 16, 24};
    const auto word = [](double value) { return ir::literal(Uint32, value); };
    const std::array schedule{key[0], key[1], binary(Op::Xor, binary(Op::Xor, key[0], key[1]), word(0x1bd11bda))};
    Expr a = counter[0] + key[0];
    Expr b = counter[1] + key[1];
    for (int round = 0; round < 20; ++round) {
        const int rotation = kRotations[round % 8];
        a = a + b;
        b = binary(Op::Xor, binary(Op::ShiftLeft, b, word(rotation)) | binary(Op::ShiftRight, b, word(32 - rotation)),
                   a);
        if (round % 4 != 3) continue;
        const int injection = round / 4 + 1;
        a = a + schedule[injection % 3];
        b = b + schedule[(injection + 1) % 3] + injection;
    }
    return {a, b};
}

/// Makes a map whose body receives two independent random numbers for each element. They are uniform, and strictly
/// between 0 and 1.
Value sample(Call& c, const Sizes& shape, const std::function<Expr(const Coords& at, const Words& u)>& body) {
    const Value key = c.walker().random_key();
    // Each use of an operator has its own stream, as does each iteration of a loop. The factor is odd, so no two
    // streams get the same number.
    const uint32_t stream = c.walker().next_random_stream() * kOddFactor;
    const auto own_seed = std::bit_cast<uint32_t>(static_cast<float>(c.real("seed")));
    return c.builder.map(shape, [&](const Coords& at) {
        Words bits = threefry({load(key, {0}) + own_seed + load(key, {3}) * kOddFactor, load(key, {1}) + stream},
                              {cast(flatten(at, shape).expr(), Uint32), load(key, {2})});
        for (Expr& x : bits) x = (cast(binary(Op::ShiftRight, x, ir::literal(Uint32, 9.0)), Float32) + 0.5) * 0x1p-23;
        return body(at, bits);
    });
}

/// Makes a tensor of random numbers. The operators named "Like" take its shape and type from an input, and the others
/// from attributes.
Value generate(Call& c, const std::function<Expr(const Words& u)>& number) {
    const bool like = c.input_count() > 0;
    const ElementType type = c.type("dtype", like ? c.input(0).type : Float32);
    if (!is_float(type)) fail(Fault::Type, "it would give {}, but must give floats; set 'dtype'", to_string(type));
    return sample(c, like ? c.input(0).shape : Sizes(c.integers("shape")),
                  [&](const Coords&, const Words& u) { return cast(number(u), type); });
}

Value uniform(Call& c) {
    return generate(c, [&](const Words& u) { return u[0] * (c.real("high", 1) - c.real("low")) + c.real("low"); });
}

// Uses the Box-Muller transform.
Value normal(Call& c) {
    return generate(c, [&](const Words& u) {
        const Expr radius = unary(Op::Sqrt, unary(Op::Log, u[0]) * -2);
        return radius * unary(Op::Cos, u[1] * (2 * std::numbers::pi)) * c.real("scale", 1) + c.real("mean");
    });
}

Value bernoulli(Call& c) {
    const Value& chance = c.floats(0);
    const ElementType type = c.type("dtype", chance.type);
    return sample(c, chance.shape, [&](const Coords& at, const Words& u) {
        return cast(less(u[0], cast(load(chance, at), Float32)), type);
    });
}

// Uses the Gumbel-max trick: with Gumbel noise added to the logits, each class is the largest with exactly its own
// probability.
Value multinomial(Call& c) {
    const Value& logits = c.floats(0);
    require_rank(logits, 2, 2);
    const ElementType type = c.type("dtype", Int32);
    if (type != Int32 && type != Int64)
        fail(Fault::Type, "its 'dtype' is {}, but must be int32 or int64", to_string(type));
    const int64_t classes = in_range("the number of classes", logits.shape[1], 1);
    const Sizes shape{logits.shape[0], in_range("'sample_size'", c.integer("sample_size", 1), 0)};
    const Value noisy = sample(c, {shape[0], shape[1], classes}, [&](const Coords& at, const Words& u) {
        return cast(load(logits, {at[0], at[2]}), Float32) - unary(Op::Log, -unary(Op::Log, u[0]));
    });
    const auto score = [&](const Coords& at, const Coords& over) { return load(noisy, {at[0], at[1], over[0]}); };
    const Value best = c.builder.reduce(Op::Max, shape, {classes}, score);
    const Value chosen = c.builder.reduce(Op::Min, shape, {classes}, [&](const Coords& at, const Coords& over) {
        return choose(less(score(at, over), load(best, at)), classes - 1, over[0]).expr();
    });
    return c.builder.map(shape, [&](const Coords& at) { return cast(load(chosen, at), type); });
}

constexpr AttributeRule kType = attr::element_type("dtype");
constexpr AttributeRule kSeed = attr::real("seed");
constexpr AttributeRule kShape = attr::integers("shape").required();

constexpr Row kRows[] = {
    {"RandomUniform", 1, 0, 1, uniform, {kType, kSeed, attr::real("low"), attr::real("high"), kShape}},
    {"RandomUniformLike", 1, 1, 1, uniform, {kType, kSeed, attr::real("low"), attr::real("high")}},
    {"RandomNormal", 1, 0, 1, normal, {kType, kSeed, attr::real("mean"), attr::real("scale"), kShape}},
    {"RandomNormalLike", 1, 1, 1, normal, {kType, kSeed, attr::real("mean"), attr::real("scale")}},
    {"Bernoulli", 15, 1, 1, bernoulli, {kType, kSeed}},
    {"Multinomial", 7, 1, 1, multinomial, {kType, kSeed, attr::integer("sample_size")}},
};

}  // namespace

Family random_family() {
    return {"Random", kRows};
}

}  // namespace tp::ops
