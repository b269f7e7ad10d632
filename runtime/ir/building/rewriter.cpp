#include "runtime/ir/building/rewriter.hpp"

namespace tp::ir {

Program Rewriter::run() {
    std::vector<bool> needed = needed_by(old_, old_.roots());
    for (const ValueId input : old_.inputs) needed[input] = true;
    for (const Definition& definition : old_.definitions) {
        const bool kept = needed[definition.value.id];
        builder_.set_source(definition.source);
        values_.push_back(kept ? rewritten(definition) : Value{});
        if (kept) builder_.name(values_.back(), definition.name);
    }
    std::vector<Value> outputs;
    outputs.reserve(old_.outputs.size());
    builder_.set_source(kNoOperator);
    for (const ValueId id : old_.outputs) outputs.push_back(output(id));
    Program program = builder_.finish(outputs);
    for (const ValueId id : old_.counts) program.counts.push_back(values_[id].id);
    return program;
}

Value Rewriter::rewritten(const Definition& definition) {
    std::vector<Value> values;
    for (const ValueId id : definition.primitive->operands()) values.push_back(values_[id]);
    return builder_.add(definition.value.type, definition.value.shape, definition.primitive->with_operands(values));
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

}  // namespace tp::ir
