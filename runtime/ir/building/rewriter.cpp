#include "runtime/ir/building/rewriter.hpp"

namespace tp::ir {

Program Rewriter::run() {
    const std::vector<bool> needed = needed_by(old_, old_.outputs);
    for (const Definition& definition : old_.definitions) {
        const bool kept = needed[definition.value.id] || std::holds_alternative<Input>(definition.primitive);
        builder_.set_source(definition.source);
        values_.push_back(kept ? rewritten(definition) : Value{});
        if (kept) builder_.name(values_.back(), definition.name);
    }
    std::vector<Value> outputs;
    outputs.reserve(old_.outputs.size());
    builder_.set_source(kNoOperator);
    for (const ValueId id : old_.outputs) outputs.push_back(output(id));
    return builder_.finish(outputs);
}

Value Rewriter::rewritten(const Definition& definition) {
    return builder_.add(definition.value.type, definition.value.shape, renumbered(definition.primitive));
}

Expr Rewriter::renumbered(const Expr& expr) const {
    return rewrite(expr, [&](const Expr& leaf) -> std::optional<Expr> {
        if (leaf->op != Op::Load) return std::nullopt;
        return load(values_[leaf->immediate.integer], Coords(leaf->args.begin(), leaf->args.end()));
    });
}

Dequantisation Rewriter::renumbered(const Dequantisation& dequantisation) const {
    return {values_[dequantisation.quantised].id, renumbered(dequantisation.zero), renumbered(dequantisation.scale),
            dequantisation.nibbles};
}

Primitive Rewriter::renumbered(Primitive primitive) const {
    const auto renumber = [&](auto&... ids) { ((ids = values_[ids].id), ...); };
    if (auto* map = std::get_if<Map>(&primitive)) {
        map->body = renumbered(map->body);
        if (map->dequantisation) map->dequantisation = renumbered(*map->dequantisation);
    } else if (auto* reduce = std::get_if<Reduce>(&primitive)) {
        reduce->body = renumbered(reduce->body);
    } else if (auto* view = std::get_if<View>(&primitive)) {
        for (Region& region : view->regions) renumber(region.source);
    } else if (auto* custom = std::get_if<Custom>(&primitive)) {
        for (ValueId& id : custom->inputs) renumber(id);
    } else if (auto* suppress = std::get_if<Suppress>(&primitive)) {
        renumber(suppress->boxes, suppress->scores, suppress->overlap);
    } else if (auto* winograd = std::get_if<Winograd>(&primitive)) {
        renumber(winograd->source);
    } else if (auto* matmul = std::get_if<MatMul>(&primitive)) {
        renumber(matmul->a, matmul->b);
    } else if (auto* conv = std::get_if<Conv>(&primitive)) {
        renumber(conv->input, conv->weights);
    }
    return primitive;
}

}  // namespace tp::ir
