#include "runtime/ops/helpers/quantised_values.hpp"

#include <algorithm>
#include <map>

#include "runtime/model/quantisation.hpp"
#include "runtime/ops/helpers/math.hpp"

namespace tp::ops {
namespace {

using enum ElementType;
using Kind = Quantisation::Kind;

/// How many consecutive data movements moved_quantised() looks through.
constexpr int kMaxMoves = 4;

/// Returns the expression that picks each element's scale or zero point from `numbers`, for a tensor of `shape`.
/// `numbers` has one entry for each scale, or is empty to mean 0.
template <typename Number>
Expr per_element(ir::Builder& builder, const Tensor& tensor, const Sizes& shape, const std::vector<Number>& numbers,
                 ElementType type) {
    const Quantisation& quantisation = tensor.quantisation;
    const Shape extents = scales_shape(tensor, shape.lengths());
    builder.budget().spend_steps(2 * static_cast<double>(numbers.size()));
    if (std::ranges::adjacent_find(numbers, std::not_equal_to{}) == numbers.end())
        return ir::parameter(Float32, ir::Scalar::of_real(numbers.empty() ? 0.0 : static_cast<double>(numbers[0])));
    for (int axis = 0; axis < std::ssize(shape); ++axis) {
        // The table fits only the present lengths of these axes. Comparing makes those a condition of the plan.
        const bool has_entries = axis == quantisation.axis || quantisation.kind == Kind::PerBlock;
        if (has_entries) require_length("a quantised axis", shape[axis], shape[axis].length());
    }
    const Value table = builder.constant(Array::from_doubles(type, extents, {numbers.begin(), numbers.end()}));
    const Coords at = ir::coordinates(shape);
    const Index& along = at[quantisation.axis];
    const bool blocks = quantisation.kind == Kind::PerBlock;
    return cast(load(table, blocks ? spliced(at, quantisation.axis, {along / quantisation.block_size}) : Coords{along}),
                Float32);
}

/// How a low-precision tensor of a given shape is stored: its type, and each element's zero point and scale.
struct Format {
    Format(ir::Builder& builder, const Tensor& tensor, const Sizes& shape) : type(tensor.type) {
        if (type == Float16) return;
        zero = per_element(builder, tensor, shape, tensor.quantisation.zero_points, unpacked_type(type));
        scale = per_element(builder, tensor, shape, tensor.quantisation.scales, Float32);
    }

    Expr store(const Expr& real) const {
        return type == Float16 ? cast(real, Float16) : saturated(rounded_quotient(real, scale), zero, type);
    }

    ElementType type;
    Expr zero = ir::literal(Float32, 0.0);
    Expr scale = ir::literal(Float32, 1.0);
};

/// If the value `id` only moves elements that were dequantised from this same format, returns the same movement applied
/// to the quantised values. That avoids dequantising and quantising again.
std::optional<Value> moved_quantised(ir::Builder& builder, ir::ValueId id, const Format& format, int moves) {
    const ir::Definition definition = builder.program().definitions[id];
    if (const ir::Dequantisation* dequantisation = dequantisation_of(definition)) {
        const Value& quantised = builder.program().value(dequantisation->quantised);
        const bool same = quantised.type == format.type && dequantisation->zero.key() == format.zero.key() &&
                          dequantisation->scale.key() == format.scale.key();
        return same ? std::optional(quantised) : std::nullopt;
    }
    if (moves == 0 || definition.primitive->fusion() != ir::Fusion::Elementwise) return std::nullopt;
    builder.budget().spend_work(work_to_expand(definition));
    const Expr body = element_expression(builder.program(), definition).value().body;
    if (!only_moves(body)) return std::nullopt;
    std::map<ir::ValueId, Value> sources;
    for (const ir::ValueId source : operands(body)) {
        if (builder.program().value(source).type != body.type()) continue;
        const std::optional<Value> quantised = moved_quantised(builder, source, format, moves - 1);
        if (!quantised) return std::nullopt;
        sources[source] = *quantised;
    }
    const Expr moved = rewrite(body, [&](const Expr& leaf) -> std::optional<Expr> {
        if (leaf.type() != body.type()) return std::nullopt;
        if (leaf->op != Op::Load) return format.store(leaf);
        return load(sources.at(leaf->immediate.integer), Coords(leaf->args.begin(), leaf->args.end()));
    });
    return builder.add(format.type, definition.value.shape, ir::Map{moved});
}

}  // namespace

Expr rounded_quotient(const Expr& x, const Expr& scale) {
    if (x.type() == Float64 || scale.type() == Float64)
        return unary(Op::Round, cast(cast(x, Float64) / cast(scale, Float64), Float32));
    return binary(Op::RoundDiv, cast(x, Float32), cast(scale, Float32));
}

Expr saturated(const Expr& whole, const Expr& zero, ElementType type) {
    const auto [least, most] = quantised_range(type);
    const auto end = [](int64_t value) { return ir::literal(Float32, static_cast<double>(value)); };
    const Expr value = whole + cast(zero, Float32);
    return cast(not_above(not_below(value, end(least)), end(most)), unpacked_type(type));
}

Value dequantised(ir::Builder& builder, const Value& quantised, const Expr& zero, const Expr& scale, ElementType type,
                  bool nibbles) {
    const ElementType working = type == Int32 ? Int32 : Float32;
    if (element_size(quantised.type) < 4)
        return builder.dequantise(type, {quantised.id, cast(zero, working), cast(scale, working), nibbles});
    return builder.map(quantised.shape, [&](const Coords& at) {
        return cast(cast(load(quantised, at) - cast(zero, quantised.type), working) * cast(scale, working), type);
    });
}

Value to_reals(ir::Builder& builder, const Value& stored, const Tensor& tensor) {
    const Format format(builder, tensor, stored.shape);
    return dequantised(builder, stored, format.zero, format.scale, tensor.quantisation.real_type,
                       is_nibble(tensor.type));
}

Value to_stored(ir::Builder& builder, const Value& value, const Tensor& tensor) {
    if (value.type == unpacked_type(tensor.type)) return value;
    if (!is_float(value.type)) {
        fail(Fault::Type, "the tensor {} is stored as {}, but is given {}", quote(tensor.name), to_string(tensor.type),
             to_string(value.type));
    }
    const Format format(builder, tensor, value.shape);
    if (tensor.quantisation.kind <= Kind::PerTensor) {
        if (const std::optional<Value> quantised = moved_quantised(builder, value.id, format, kMaxMoves))
            return *quantised;
    }
    return each(builder, value, [&](const Expr& real) { return format.store(real); });
}

}  // namespace tp::ops
