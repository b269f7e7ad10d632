#include <map>

#include "runtime/compile/stages.hpp"
#include "runtime/compile/stages/fusion/usage.hpp"
#include "runtime/ir/building/rewriter.hpp"
#include "runtime/ir/expand.hpp"
#include "runtime/kernels/writer/glsl.hpp"

namespace tp::compile {
namespace {

using ir::Coords;
using ir::Value;

class Legaliser : public ir::Rewriter {
public:
    explicit Legaliser(const Work& work) : Rewriter(work.program), work_(work) {}

private:
    Value output(ir::ValueId id) override { return copy(id); }

    Value copy(ir::ValueId id) {
        const Value& value = values_[id];
        const Shape strides = contiguous_strides(value.shape);
        Value result = builder_.view(value.type, value.shape, {{value.id, value.shape, 0, strides, 0, strides}});
        builder_.name(result, old_.definitions[id].name);
        return result;
    }

    /// Products that want one value in the same layout share a copy, which therefore belongs to none of them. Of a
    /// dequantisation, it is the levels that are copied.
    ir::ValueId operand(const ir::Definition& product, int which, ir::ValueId id) {
        const ir::Dequantisation* dequantisation = dequantisation_of(old_.definitions[id]);
        const ir::ValueId held = dequantisation ? dequantisation->quantised : id;
        const auto key = std::make_pair(held, kernels::operand_layout(old_, product, which).order);
        builder_.set_source(ir::kNoOperator);
        if (!copies_.contains(key)) copies_[key] = copy(held).id;
        builder_.set_source(product.source);
        if (dequantisation == nullptr) return copies_[key];
        ir::Dequantisation of_copy = renumbered(*dequantisation);
        of_copy.quantised = copies_[key];
        return builder_.dequantise(old_.value(id).type, of_copy).id;
    }

    Value rewritten(const ir::Definition& definition) override {
        const Value& value = definition.value;
        const std::vector<ir::ValueId> old = product_operands(definition);
        if (const auto* reduce = std::get_if<ir::Reduce>(&definition.primitive))
            return staged(value, {reduce->op, reduce->extents, renumbered(reduce->body)});
        if (old.empty()) return Rewriter::rewritten(definition);
        if (!work_.request.options.tiled_kernels || !kernels::has_tiled_kernel(old_, definition)) {
            const ir::Reduce sum = as_reduce(old_, definition);
            return staged(value, {sum.op, sum.extents, renumbered(sum.body)});
        }
        const ir::ValueId left = operand(definition, 0, old[0]);
        if (const auto* end = std::get_if<ir::Winograd>(&definition.primitive)) {
            ir::Winograd of_copy = *end;
            of_copy.source = left;
            return builder_.add(value.type, value.shape, of_copy);
        }
        const ir::ValueId right = operand(definition, 1, old[1]);
        const auto* conv = std::get_if<ir::Conv>(&definition.primitive);
        return builder_.add(value.type, value.shape,
                            conv ? ir::Primitive(ir::Conv{left, right, conv->geometry}) : ir::MatMul{left, right});
    }

    /// Reduces chunks first, and then their results, while one invocation would take too long over it all.
    Value staged(const Value& value, const ir::Reduce& reduce) {
        const kernels::Tuning& tuning = work_.request.device.tuning;
        const int64_t length = element_count(reduce.extents);
        const bool starves = length > tuning.reduce_serial && value.count() < 16 * tuning.parallelism;
        const int64_t longest = kernels::glsl::has_loop(reduce.body) ? 8 : kernels::kMaxLoopSteps;
        if (!starves && length <= longest) return builder_.add(value.type, value.shape, reduce);

        const int64_t chunk = std::min(starves ? tuning.reduce_chunk : longest, longest);
        const ElementType precision = value.type == ElementType::Float16 ? ElementType::Float32 : value.type;
        Shape shape = value.shape;
        shape.push_back(ceil_div(length, chunk));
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

    const Work& work_;
    std::map<std::pair<ir::ValueId, Shape>, ir::ValueId> copies_;
};

}  // namespace

void legalise(Work& work) {
    work.program = Legaliser(work).run();
}

}  // namespace tp::compile
