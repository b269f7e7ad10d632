#include "runtime/ir/primitives/attention.hpp"

#include <fmt/format.h>

#include <cmath>

#include "runtime/ir/printer.hpp"
#include "runtime/ir/program.hpp"

namespace tp::ir {

Expr Attention::normalised(const Expr& sum, const Expr& largest, const Expr& total) const {
    const Expr all_masked = equal(largest, -HUGE_VAL);
    const Expr result = sum * (1 / total);
    const Expr zero = literal(sum.type(), 0.0);
    if (zeros == Zeros::IfNaN) return select(all_masked | unary(Op::IsNan, total), zero, result);
    // A NaN among masked scores may leave the largest score as it was, but never the total.
    const Expr is_empty = all_masked & !unary(Op::IsNan, total);
    return select(is_empty, zeros == Zeros::IfAllMasked ? zero : literal(sum.type(), std::nan("")), result);
}

std::vector<ValueId> Attention::operands() const {
    std::vector<ValueId> ids = ir::operands(score);
    ids.insert(ids.begin(), {queries, keys, values});
    return ids;
}

PrimitivePtr Attention::with_operands(const std::vector<Value>& replacements) const {
    const Expr replaced = replace_operands(score, ir::operands(score), {replacements.begin() + 3, replacements.end()});
    return std::make_shared<Attention>(replacements[0].id, replacements[1].id, replacements[2].id, replaced, zeros,
                                       parts);
}

std::string Attention::text() const {
    return fmt::format("attention %{} %{} %{} in {} part(s), with the score {}", queries, keys, values, parts,
                       to_text(score));
}

Size Attention::multiply_adds(const Program& program, const Value& result) const {
    const Sizes& key_shape = program.value(keys).shape;
    return result.count() / result.shape.back() * key_shape[key_shape.size() - 2] *
           (key_shape.back() + program.value(values).shape.back());
}

}  // namespace tp::ir
