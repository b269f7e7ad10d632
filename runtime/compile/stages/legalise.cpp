#include "runtime/compile/stages/legalise.hpp"

#include <map>

#include "runtime/ir/building/rewriter.hpp"
#include "runtime/ir/primitives/update.hpp"
#include "runtime/kernels/families.hpp"
#include "runtime/kernels/writer/glsl.hpp"

namespace tp::compile {
namespace {

using ir::Coords;
using ir::Value;

/// The most terms in one reduction, if computing a term takes a loop of its own.
constexpr int64_t kTermsWithLoops = 8;

class Legaliser : public ir::Rewriter {
public:
    Legaliser(const ir::Program& program, bool tiled_kernels, const kernels::Tuning& tuning)
        : Rewriter(program), tiled_kernels_(tiled_kernels), tuning_(tuning) {}

private:
    /// An update is already in its output's buffer.
    Value output(ir::ValueId id) override { return old_.definitions[id].as<ir::Update>() ? values_[id] : copy(id); }

    Value copy(ir::ValueId id) {
        const Value& value = values_[id];
        const ir::Sizes strides = contiguous_strides(value.shape);
        Value result = value.shape.is_fixed()
                           ? builder_.view(value.type, value.shape, {{value.id, value.shape, 0, strides, 0, strides}})
                           : builder_.map(value.shape, [&](const Coords& at) { return load(value, at); });
        builder_.name(result, old_.definitions[id].name);
        return result;
    }

    /// Copies an operand of a tiled primitive. Primitives that want one value in the same layout share the copy, which
    /// is therefore attributed to no operator. If the operand is dequantised, its quantised values are copied instead.
    Value operand(const ir::Definition& tiled, int which, ir::ValueId id) {
        const ir::Dequantisation* dequantisation = dequantisation_of(old_.definitions[id]);
        const ir::ValueId stored = dequantisation ? dequantisation->quantised : id;
        const kernels::Operand role{which, tuning_.weights_by_depth && builder_.is_constant(values_[stored])};
        const auto key = std::make_pair(stored, kernels::family_of(tiled).operand_layout(old_, tiled, role).order);
        builder_.set_source(ir::kNoOperator);
        if (!copies_.contains(key)) copies_[key] = copy(stored);
        builder_.set_source(tiled.source);
        if (dequantisation == nullptr) return copies_[key];
        ir::Dequantisation of_copy = renumbered(*dequantisation);
        of_copy.quantised = copies_[key].id;
        return builder_.dequantise(old_.value(id).type, of_copy);
    }

    Value rewritten(const ir::Definition& definition) override {
        const Value& value = definition.value;
        const ir::Fusion fusion = definition.primitive->fusion();
        if (fusion != ir::Fusion::Reduction && fusion != ir::Fusion::Tiled) return Rewriter::rewritten(definition);
        if (fusion == ir::Fusion::Reduction || !tiled_kernels_ || !kernels::has_tiled_kernel(old_, definition)) {
            if (const std::optional<ir::ElementExpression> element = element_expression(old_, definition))
                return staged(value, {element->op, element->extents, renumbered(element->body)});
        }
        std::vector<Value> copies;
        for (const ir::ValueId id : definition.primitive->operands())
            copies.push_back(operand(definition, static_cast<int>(copies.size()), id));
        return builder_.add(value.type, value.shape, definition.primitive->with_operands(copies));
    }

    /// Adds a reduction. If it is too long for one team, or has too few results to fill the device, this reduces
    /// chunks first, and then reduces their results in the same way.
    Value staged(const Value& value, const ir::Reduce& reduce) {
        const ir::Size length = element_count(reduce.extents);
        const ir::Size chunk = kernels::glsl::has_loop(reduce.body) ? ir::Size(kTermsWithLoops)
                                                                    : chunk_length(tuning_, value.count(), length);
        if (chunk.is(length) || length.capacity() <= chunk.capacity())
            return builder_.add(value.type, value.shape, reduce);

        const ElementType precision = value.type == ElementType::Float16 ? ElementType::Float32 : value.type;
        ir::Sizes shape = value.shape;
        // With few results, the next stage reads along the chunks, which is simplest in whole vec4s.
        shape.push_back(round_up(ceil_div(length, chunk), value.count().typical() < 4 ? 4 : 1));
        const Value partial = builder_.reduce(reduce.op, shape, {chunk}, [&](const Coords& at, const Coords& over) {
            const ir::Index term = at.back() * chunk + over[0];
            Coords coords(at.begin(), at.end() - 1);
            for (const ir::Index& coord : ir::unflatten(term, reduce.extents)) coords.push_back(coord);
            return select(at_least(term, length), ir::identity(reduce.op, precision),
                          cast(ir::substitute(reduce.body, coords), precision));
        });
        Value total =
            staged({0, precision, value.shape}, {reduce.op, {shape.back()}, load(partial, ir::coordinates(shape))});
        if (precision == value.type) return total;
        return builder_.map(value.shape, [&](const Coords& at) { return cast(load(total, at), value.type); });
    }

    bool tiled_kernels_;
    const kernels::Tuning& tuning_;
    std::map<std::pair<ir::ValueId, Shape>, Value> copies_;
};

}  // namespace

ir::Program legalise(const ir::Program& program, const Options& options, const kernels::Tuning& tuning) {
    return Legaliser(program, options.tiled_kernels, tuning).run();
}

}  // namespace tp::compile
