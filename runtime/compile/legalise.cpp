#include <map>

#include "runtime/compile/stages.hpp"
#include "runtime/ir/expand.hpp"
#include "runtime/kernels/glsl.hpp"

namespace tp::compile {
namespace {

using ir::Coords;
using ir::Expr;
using ir::Value;

class Legaliser {
public:
    explicit Legaliser(const Work& work) : work_(work), old_(work.program) {}

    ir::Program run() {
        const std::vector<bool> needed = needed_by(old_, old_.outputs);
        for (const ir::Definition& definition : old_.definitions) {
            const bool kept = needed[definition.value.id] || std::holds_alternative<ir::Input>(definition.primitive);
            builder_.set_source(definition.source);
            values_.push_back(kept ? restate(definition) : Value{});
            if (kept) builder_.name(values_.back(), definition.name);
        }
        std::vector<Value> outputs;
        builder_.set_source(ir::kNoOperator);
        for (const ir::ValueId id : old_.outputs) outputs.push_back(copy(id));
        return builder_.finish(outputs);
    }

private:
    Expr renumber(const Expr& expr) const {
        return ir::rewrite(expr, [&](const Expr& leaf) -> std::optional<Expr> {
            if (leaf->op != ir::Op::Load) return std::nullopt;
            return load(values_[leaf->immediate.integer], Coords(leaf->args.begin(), leaf->args.end()));
        });
    }

    Value copy(ir::ValueId id) {
        const Value& value = values_[id];
        const Shape strides = contiguous_strides(value.shape);
        Value result = builder_.view(value.type, value.shape, {{value.id, value.shape, 0, strides, 0, strides}});
        builder_.name(result, old_.definitions[id].name);
        return result;
    }

    /// Products that want one value in the same layout share a copy, which therefore belongs to none of them.
    ir::ValueId operand(const ir::Definition& product, int which, ir::ValueId id) {
        const auto key = std::make_pair(id, kernels::operand_layout(old_, product, which).order);
        builder_.set_source(ir::kNoOperator);
        if (!copies_.contains(key)) copies_[key] = copy(id).id;
        builder_.set_source(product.source);
        return copies_[key];
    }

    Value restate(const ir::Definition& definition) {
        const Value& value = definition.value;
        ir::Primitive primitive = definition.primitive;
        auto* conv = std::get_if<ir::Conv>(&primitive);
        auto* matmul = std::get_if<ir::MatMul>(&primitive);
        if ((conv || matmul) && !(work_.request.options.tiled_kernels && kernels::has_tiled_kernel(old_, definition))) {
            primitive = as_reduce(old_, definition);
        } else if (conv) {
            conv->input = operand(definition, 0, conv->input);
            conv->weights = operand(definition, 1, conv->weights);
        } else if (matmul) {
            *matmul = {operand(definition, 0, matmul->a), operand(definition, 1, matmul->b)};
        }
        if (auto* reduce = std::get_if<ir::Reduce>(&primitive)) {
            return staged(value, {reduce->op, reduce->extents, renumber(reduce->body)});
        }
        if (auto* map = std::get_if<ir::Map>(&primitive)) map->body = renumber(map->body);
        if (auto* custom = std::get_if<ir::Custom>(&primitive)) {
            for (ir::ValueId& id : custom->inputs) id = values_[id].id;
        }
        if (auto* view = std::get_if<ir::View>(&primitive)) {
            for (ir::Region& region : view->regions) region.source = values_[region.source].id;
        }
        return builder_.add(value.type, value.shape, std::move(primitive));
    }

    /// Reduces chunks first, and then their results, while one invocation would take too long over it all.
    Value staged(const Value& value, const ir::Reduce& reduce) {
        const kernels::Tuning& tuning = work_.request.device.tuning;
        const int64_t length = element_count(reduce.extents);
        const bool starves = length > tuning.reduce_serial && value.count() < 16 * tuning.parallelism;
        const int64_t longest = kernels::glsl::has_loop(reduce.body) ? 8 : kernels::kMaxLoopTurns;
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
    const ir::Program& old_;
    ir::Builder builder_;
    /// By the old program's ids.
    std::vector<Value> values_;
    std::map<std::pair<ir::ValueId, Shape>, ir::ValueId> copies_;
};

}  // namespace

void legalise(Work& work) {
    work.program = Legaliser(work).run();
}

}  // namespace tp::compile
