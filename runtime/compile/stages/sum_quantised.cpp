#include "runtime/compile/stages/sum_quantised.hpp"

#include <algorithm>
#include <array>

#include "runtime/compile/stages/folding_budget.hpp"
#include "runtime/ir/building/rewriter.hpp"
#include "runtime/ir/primitives/product.hpp"
#include "runtime/model/quantisation.hpp"

namespace tp::compile {
namespace {

/// The CPU steps that it takes to read a weight and add it to its channel's bound.
constexpr double kStepsPerWeight = 8;

using enum ElementType;
using ir::Coords;
using ir::Expr;
using ir::Value;

/// float32 holds every whole number up to this one.
constexpr int64_t kLargestExactFloat = int64_t{1} << 24;
/// The number of a variable that stands for any coordinate which a sum runs over.
constexpr int64_t kSummed = 99;

/// The coordinates in an operand that an element of the product reads, with the variable kSummed where they vary.
Coords operand_place(const ir::Definition& product, int which, const Value& operand) {
    const auto followed = product.as<ir::Product>()->followed_coordinates(which, operand, product.value);
    Coords place;
    for (int axis = 0; axis < operand.rank(); ++axis)
        place.push_back(followed[axis].value_or(ir::coordinate(kSummed, operand.shape[axis])));
    return place;
}

bool is_summed(const Expr& expr) {
    return std::ranges::any_of(ir::post_order({expr}), [](const Expr& node) {
        return node->op == ir::Op::Coordinate && node->immediate.integer == kSummed;
    });
}

class QuantisedSummer : public ir::Rewriter {
public:
    QuantisedSummer(const ir::Program& program, size_t weight_bytes)
        : Rewriter(program), budget_(builder_.program(), weight_bytes) {}

private:
    /// An operand whose scale can wait until after the sum.
    struct QuantisedOperand {
        ir::Dequantisation dequantisation;
        /// The scale, in terms of the coordinates of the product's result.
        Expr scale;
    };

    std::optional<QuantisedOperand> quantised_operand(const ir::Definition& product, int which, ir::ValueId id) const {
        const ir::Dequantisation* dequantisation = dequantisation_of(old_.definitions[id]);
        if (dequantisation == nullptr || !is_integer(old_.value(dequantisation->quantised).type)) return std::nullopt;
        const Expr scale =
            ir::substitute(renumbered(dequantisation->scale), operand_place(product, which, old_.value(id)));
        return is_summed(scale) ? std::nullopt : std::optional(QuantisedOperand{renumbered(*dequantisation), scale});
    }

    /// How far below and above their zero point the quantised values can lie.
    std::pair<int64_t, int64_t> reach(const ir::Dequantisation& dequantisation) const {
        const auto [least, most] = quantised_range(builder_.program().value(dequantisation.quantised).type);
        const auto zero = ir::literal_value(cast(dequantisation.zero, Int32));
        return zero ? std::pair(zero->integer - least, most - zero->integer) : std::pair(most - least, most - least);
    }

    /// Bounds the magnitude of every partial sum, in any order. If the bound from the types alone is too large for
    /// float32, this looks at the actual weights for a tighter one.
    int64_t largest_sum(const ir::Product& product, const ir::Dequantisation& left, const ir::Dequantisation& right) {
        const Value weights = builder_.program().value(right.quantised);
        const auto [axis, depth] = product.columns(weights);
        const auto [below, above] = reach(left);
        const int64_t worst =
            depth.ceiling() * std::max(below, above) * std::max(reach(right).first, reach(right).second);
        const auto zero = ir::literal_value(cast(right.zero, Int32));
        if (worst <= kLargestExactFloat || !zero || !builder_.is_constant(weights)) return worst;
        if (!budget_.affords(weights.id) || !budget_.spend(kStepsPerWeight * static_cast<double>(weights.count())))
            return worst;

        const Array values = builder_.host(weights);
        const int64_t columns = weights.shape[axis];
        const int64_t inner = contiguous_strides(weights.shape)[axis];
        // For each column, the total magnitude of its negative weights and of its positive ones.
        std::vector<std::array<int64_t, 2>> totals(columns);
        for (int64_t i = 0, count = weights.count(); i < count; ++i) {
            const int64_t weight = values.integer(i) - zero->integer;
            totals[i / inner % columns][weight > 0 ? 1 : 0] += std::abs(weight);
        }
        int64_t largest = 0;
        for (const auto& [down, up] : totals)
            largest = std::max({largest, up * above + down * below, up * below + down * above});
        return largest;
    }

    Value rewritten(const ir::Definition& definition) override {
        const Value& result = definition.value;
        const auto* product = definition.as<ir::Product>();
        if (product == nullptr || result.type == Float64) return Rewriter::rewritten(definition);
        const std::vector<ir::ValueId> old = product->operands();
        const std::array quantised{quantised_operand(definition, 0, old[0]), quantised_operand(definition, 1, old[1])};
        const bool both = quantised[0] && quantised[1];
        if (!both && (result.type != Float32 || (!quantised[0] && !quantised[1])))
            return Rewriter::rewritten(definition);

        ElementType working = Float32;
        int64_t largest = 0;
        const auto is_byte = [&](const QuantisedOperand& of) {
            return element_size(builder_.program().value(of.dequantisation.quantised).type) == 1;
        };
        if (both && is_byte(*quantised[0]) && is_byte(*quantised[1])) {
            largest = largest_sum(*product, quantised[0]->dequantisation, quantised[1]->dequantisation);
            if (largest > kLargestExactFloat && (largest <= INT32_MAX || result.type == Int32)) working = Int32;
        }
        const ElementType scaled = result.type == Int32 ? Int32 : Float32;
        Expr scale = ir::literal(scaled, 1.0);
        std::array ids{values_[old[0]].id, values_[old[1]].id};
        for (size_t i = 0; i < ids.size(); ++i) {
            if (!quantised[i]) continue;
            const ir::Dequantisation& given = quantised[i]->dequantisation;
            ids[i] = builder_
                         .dequantise(working, {given.quantised, cast(given.zero, working), ir::literal(working, 1.0),
                                               given.nibbles})
                         .id;
            scale = scale * quantised[i]->scale;
        }
        const Value sums = builder_.add(working, result.shape, product->rebuilt(ids[0], ids[1], largest));
        const Value factors = factors_of(scale, result.shape);
        return builder_.map(result.shape, [&](const Coords& at) {
            return cast(cast(load(sums, at), scaled) * load(factors, at), result.type);
        });
    }

    /// Makes the scale a value of its own, with only the axes that it varies along, so that it can be folded.
    Value factors_of(const Expr& scale, const ir::Sizes& shape) {
        ir::Sizes varying(shape.size(), 1);
        for (const Expr& node : ir::post_order({scale})) {
            if (node->op == ir::Op::Coordinate) varying[node->immediate.integer] = shape[node->immediate.integer];
        }
        return builder_.add(scale.type(), varying, ir::Map{scale});
    }

    FoldingBudget budget_;
};

}  // namespace

ir::Program sum_quantised(ir::Program program, size_t weight_bytes) {
    const auto dequantises = [](const ir::Definition& definition) { return dequantisation_of(definition) != nullptr; };
    if (std::ranges::none_of(program.definitions, dequantises)) return program;
    return QuantisedSummer(program, weight_bytes).run();
}

}  // namespace tp::compile
