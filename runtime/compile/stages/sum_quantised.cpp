#include <algorithm>
#include <array>

#include "runtime/compile/stages.hpp"
#include "runtime/compile/stages/folding_budget.hpp"
#include "runtime/compile/stages/fusion/usage.hpp"
#include "runtime/ir/building/rewriter.hpp"
#include "runtime/model/quantisation.hpp"

namespace tp::compile {
namespace {

/// To read a weight and add it to its channel's bound.
constexpr double kStepsPerWeight = 8;

using enum ElementType;
using ir::Coords;
using ir::Expr;
using ir::Value;

constexpr int64_t kLargestExactFloat = int64_t{1} << 24;
/// The number of a variable that stands for any coordinate which a sum runs over.
constexpr int64_t kSummed = 99;

/// The place in an operand that a product's element depends on.
Coords operand_place(const ir::Definition& product, int which, const Value& operand) {
    const Coords at = ir::coordinates(product.value.shape);
    Coords place;
    for (const int64_t extent : operand.shape) place.push_back(ir::coordinate(kSummed, extent));
    if (const auto* conv = std::get_if<ir::Conv>(&product.primitive)) {
        const bool transposed = conv->geometry.transposed;
        if (which == 0) place[0] = at[0];
        if (which == 1 && (!transposed || conv->geometry.groups == 1)) place[transposed ? 1 : 0] = at[1];
        return place;
    }
    for (int axis = 0; axis < operand.rank(); ++axis) {
        if (axis != operand.rank() - 1 - which) place[axis] = at[at.size() - operand.rank() + axis];
    }
    return place;
}

bool is_summed(const Expr& expr) {
    return std::ranges::any_of(ir::post_order({expr}), [](const Expr& node) {
        return node->op == ir::Op::Coordinate && node->immediate.integer == kSummed;
    });
}

class QuantisedSummer : public ir::Rewriter {
public:
    explicit QuantisedSummer(const Work& work) : Rewriter(work.program), budget_(work.model, builder_.program()) {}

private:
    /// An operand whose scale can wait until after the sum.
    struct Levels {
        ir::Dequantisation dequantisation;
        /// Of the product's coordinates.
        Expr scale;
    };

    std::optional<Levels> levels_of(const ir::Definition& product, int which, ir::ValueId id) const {
        const ir::Dequantisation* dequantisation = dequantisation_of(old_.definitions[id]);
        if (dequantisation == nullptr || !is_integer(old_.value(dequantisation->quantised).type)) return std::nullopt;
        const Expr scale =
            ir::substitute(renumbered(dequantisation->scale), operand_place(product, which, old_.value(id)));
        return is_summed(scale) ? std::nullopt : std::optional(Levels{renumbered(*dequantisation), scale});
    }

    /// How far below and above their zero point the levels can lie.
    std::pair<int64_t, int64_t> reach(const ir::Dequantisation& dequantisation) const {
        const auto [least, most] = quantised_range(builder_.program().value(dequantisation.quantised).type);
        const auto zero = ir::literal_value(cast(dequantisation.zero, Int32));
        return zero ? std::pair(zero->integer - least, most - zero->integer) : std::pair(most - least, most - least);
    }

    /// A bound on the size of every partial sum, in any order.
    int64_t largest_sum(const ir::Definition& product, const ir::Dequantisation& left,
                        const ir::Dequantisation& right) {
        const Value weights = builder_.program().value(right.quantised);
        const auto* conv = std::get_if<ir::Conv>(&product.primitive);
        const int axis = conv ? (conv->geometry.transposed ? 1 : 0) : weights.rank() - 1;
        const int64_t columns = weights.shape[axis];
        const int64_t depth = conv ? weights.count() / columns : weights.shape[axis - 1];
        const auto [below, above] = reach(left);
        const int64_t worst = depth * std::max(below, above) * std::max(reach(right).first, reach(right).second);
        const auto zero = ir::literal_value(cast(right.zero, Int32));
        if (worst <= kLargestExactFloat || !zero || !builder_.is_constant(weights)) return worst;
        if (!budget_.affords(weights.id) || !budget_.spend(kStepsPerWeight * static_cast<double>(weights.count())))
            return worst;

        const Array levels = builder_.host(weights);
        const int64_t inner = contiguous_strides(weights.shape)[axis];
        // By column, the sums of the negative weights and of the positive ones.
        std::vector<std::array<int64_t, 2>> totals(columns);
        for (int64_t i = 0, count = weights.count(); i < count; ++i) {
            const int64_t weight = levels.integer(i) - zero->integer;
            totals[i / inner % columns][weight > 0 ? 1 : 0] += std::abs(weight);
        }
        int64_t largest = 0;
        for (const auto& [down, up] : totals)
            largest = std::max({largest, up * above + down * below, up * below + down * above});
        return largest;
    }

    Value rewritten(const ir::Definition& definition) override {
        const Value& result = definition.value;
        const std::vector<ir::ValueId> old = product_operands(definition);
        if (old.empty() || result.type == Float64) return Rewriter::rewritten(definition);
        const std::array levels{levels_of(definition, 0, old[0]), levels_of(definition, 1, old[1])};
        const bool both = levels[0] && levels[1];
        if (!both && (result.type != Float32 || (!levels[0] && !levels[1]))) return Rewriter::rewritten(definition);

        ElementType working = Float32;
        int64_t largest = 0;
        const auto is_byte = [&](const Levels& of) {
            return element_size(builder_.program().value(of.dequantisation.quantised).type) == 1;
        };
        if (both && is_byte(*levels[0]) && is_byte(*levels[1])) {
            largest = largest_sum(definition, levels[0]->dequantisation, levels[1]->dequantisation);
            if (largest > kLargestExactFloat && (largest <= INT32_MAX || result.type == Int32)) working = Int32;
        }
        const ElementType scaled = result.type == Int32 ? Int32 : Float32;
        Expr scale = ir::literal(scaled, 1.0);
        std::array ids{values_[old[0]].id, values_[old[1]].id};
        for (size_t i = 0; i < ids.size(); ++i) {
            if (!levels[i]) continue;
            const ir::Dequantisation& given = levels[i]->dequantisation;
            ids[i] = builder_
                         .dequantise(working, {given.quantised, cast(given.zero, working), ir::literal(working, 1.0),
                                               given.nibbles})
                         .id;
            scale = scale * levels[i]->scale;
        }
        const auto* conv = std::get_if<ir::Conv>(&definition.primitive);
        const Value sums = builder_.add(
            working, result.shape,
            conv ? ir::Primitive(ir::Conv{ids[0], ids[1], conv->geometry, largest}) : ir::MatMul{ids[0], ids[1]});
        const Value factors = factors_of(scale, result.shape);
        return builder_.map(result.shape, [&](const Coords& at) {
            return cast(cast(load(sums, at), scaled) * load(factors, at), result.type);
        });
    }

    /// As a value of its own, with only the axes that it varies along, so that it can be folded.
    Value factors_of(const Expr& scale, const Shape& shape) {
        Shape varying(shape.size(), 1);
        for (const Expr& node : ir::post_order({scale})) {
            if (node->op == ir::Op::Coordinate) varying[node->immediate.integer] = shape[node->immediate.integer];
        }
        return builder_.add(scale.type(), varying, ir::Map{scale});
    }

    FoldingBudget budget_;
};

}  // namespace

void sum_quantised(Work& work) {
    const auto widens = [](const ir::Definition& definition) { return dequantisation_of(definition) != nullptr; };
    if (std::ranges::any_of(work.program.definitions, widens)) work.program = QuantisedSummer(work).run();
}

}  // namespace tp::compile
