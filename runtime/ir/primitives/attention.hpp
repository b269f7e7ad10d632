#pragma once

#include "runtime/ir/primitive.hpp"

namespace tp::ir {

/// softmax(score(queries x keys)) x values, without the scores or the weights ever being stored. The three operands
/// have the same batch axes, followed by [rows, depth], [positions, depth] and [positions, width].
///
/// The result is float32 of the shape [batch..., rows, width], unless the positions are split into several parts. Each
/// row then has, for each part, the weighted sum padded to whole vec4s, and a vec4 that begins with the part's largest
/// score and the total of its weights.
///
/// Only recognise_attention() makes this primitive, and never from constants, so the CPU does not evaluate it.
struct Attention final : Primitive {
    /// Which rows give zeros, where a plain softmax gives NaN.
    enum class Zeros : uint8_t { Never, IfAllMasked, IfNaN };

    ValueId queries;
    ValueId keys;
    ValueId values;
    /// The scale, mask and whatever else comes before the softmax. Its variables are the coordinates [batch..., row,
    /// position], and then the product of that query and key.
    Expr score;
    Zeros zeros;
    int64_t parts;

    Attention(ValueId queries, ValueId keys, ValueId values, Expr score, Zeros zeros, int64_t parts)
        : queries(queries), keys(keys), values(values), score(std::move(score)), zeros(zeros), parts(parts) {}

    /// An element of the final result, given its weighted sum, and the row's largest score and total of weights.
    Expr normalised(const Expr& sum, const Expr& largest, const Expr& total) const;

    Fusion fusion() const override { return Fusion::Tiled; }
    /// The queries, keys and values, followed by whatever the score loads.
    std::vector<ValueId> operands() const override;
    PrimitivePtr with_operands(const std::vector<Value>& replacements) const override;
    std::string text() const override;
    bool is_foldable() const override { return false; }
    Size multiply_adds(const Program& program, const Value& result) const override;
};

}  // namespace tp::ir
