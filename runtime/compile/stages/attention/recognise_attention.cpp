#include "runtime/compile/stages/attention/recognise_attention.hpp"

#include <cmath>

#include "runtime/compile/stages/attention/pattern.hpp"
#include "runtime/ir/building/rewriter.hpp"

namespace tp::compile {
namespace {

using ir::Coords;
using ir::Expr;
using ir::Value;

/// With few queries and many keys, the keys are split into this many parts, which run side by side.
constexpr int64_t kParts = 8;
constexpr int64_t kFewestKeysToSplit = 1024;
/// A workgroup takes up to 32 queries, and about four workgroups keep a compute unit of 512 invocations busy.
constexpr int64_t kQueriesInBlock = 32;
constexpr int64_t kInvocationsInBlock = 128;

class Replacer : public ir::Rewriter {
public:
    Replacer(const ir::Program& program, std::unordered_map<ir::ValueId, AttentionPattern> found,
             const kernels::Tuning& tuning)
        : Rewriter(program), found_(std::move(found)), tuning_(tuning) {}

private:
    Value rewritten(const ir::Definition& definition) override {
        const auto entry = found_.find(definition.value.id);
        if (entry == found_.end()) return Rewriter::rewritten(definition);
        const AttentionPattern& pattern = entry->second;
        const ir::Sizes& shape = definition.value.shape;
        const ir::Size rows = shape[shape.size() - 2];
        const int64_t width = shape.back();
        const auto with_matrix = [&](const ir::Size& height, const ir::Size& length) {
            ir::Sizes result(shape.begin(), shape.end() - 2);
            result.insert(result.end(), {height, length});
            return result;
        };
        const auto operand = [&](const Expr& element, const ir::Size& height, const ir::Size& length) {
            return builder_.add(element.type(), with_matrix(height, length), ir::Map{renumbered(element)}).id;
        };
        const int64_t blocks =
            (definition.value.count() / (rows * width)).capacity() * ceil_div(rows.capacity(), kQueriesInBlock);
        const bool splits = pattern.positions.capacity() >= kFewestKeysToSplit &&
                            2 * blocks * kInvocationsInBlock < tuning_.parallelism;
        const ir::ValueId queries = operand(pattern.query, rows, pattern.depth);
        const ir::ValueId keys = operand(pattern.key, pattern.positions, pattern.depth);
        const ir::ValueId values = operand(pattern.value, pattern.positions, width);
        const ir::Attention attention(queries, keys, values, renumbered(pattern.score), pattern.zeros,
                                      splits ? kParts : 1);

        const int64_t part_length = round_up(width, 4) + 4;
        const Value sums =
            builder_.add(ElementType::Float32, splits ? with_matrix(rows, kParts * part_length) : shape, attention);
        return builder_.map(shape, [&](const Coords& at) {
            return cast(splits ? joined_parts(attention, sums, at) : load(sums, at), definition.value.type);
        });
    }

    /// Weighs each part by how far its largest score is below the largest of all.
    static Expr joined_parts(const ir::Attention& attention, const Value& sums, const Coords& at) {
        const int64_t length = sums.shape.back() / kParts;
        const auto of_part = [&](int64_t part, const ir::Index& column) {
            Coords coords = at;
            coords.back() = column + part * length;
            return load(sums, coords);
        };
        Expr largest = of_part(0, length - 4);
        for (int64_t part = 1; part < kParts; ++part) largest = maximum(largest, of_part(part, length - 4));
        Expr sum = ir::literal(sums.type, 0.0);
        Expr total = sum;
        const Expr shift = select(equal(largest, -HUGE_VAL), sum, largest);
        for (int64_t part = 0; part < kParts; ++part) {
            const Expr weight = unary(ir::Op::Exp, of_part(part, length - 4) - shift);
            sum = sum + weight * of_part(part, at.back());
            total = total + weight * of_part(part, length - 3);
        }
        return attention.normalised(sum, largest, total);
    }

    std::unordered_map<ir::ValueId, AttentionPattern> found_;
    const kernels::Tuning& tuning_;
};

}  // namespace

ir::Program recognise_attention(ir::Program program, const kernels::Tuning& tuning) {
    std::unordered_map<ir::ValueId, AttentionPattern> found = find_attentions(program);
    if (found.empty()) return program;
    return Replacer(program, std::move(found), tuning).run();
}

}  // namespace tp::compile
