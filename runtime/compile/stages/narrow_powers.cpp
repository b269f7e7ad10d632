#include "runtime/compile/stages/narrow_powers.hpp"

#include <unordered_map>

#include "runtime/ir/primitives/map.hpp"

namespace tp::compile {
namespace {

using ir::Expr;
using ir::Op;
using enum ElementType;

/// The float32 for a float64 that was only widened from another type, or is a constant that a float32 holds.
std::optional<Expr> narrowed(const Expr& wide) {
    if (wide->op == Op::Cast) return cast(wide->args[0], Float32);
    const std::optional<ir::Scalar> known = ir::literal_value(wide);
    if (!known || convert(*known, Float64, Float32).real != known->real) return std::nullopt;
    return cast(wide, Float32);
}

Expr with_narrow_powers(const Expr& body) {
    std::unordered_map<uint64_t, Expr> rebuilt;
    for (const Expr& old : ir::post_order({body})) {
        ir::Node node = *old.operator->();
        for (Expr& arg : node.args) arg = rebuilt.at(arg.key());
        if (node.op == Op::Cast && is_integer(node.type) && node.args[0]->op == Op::Pow &&
            node.args[0].type() == Float64) {
            const std::optional<Expr> base = narrowed(node.args[0]->args[0]);
            const std::optional<Expr> exponent = narrowed(node.args[0]->args[1]);
            if (base && exponent) node.args[0] = binary(Op::Pow, *base, *exponent);
        }
        rebuilt.emplace(old.key(), Expr(std::move(node)));
    }
    return rebuilt.at(body.key());
}

}  // namespace

ir::Program narrow_powers(ir::Program program) {
    for (ir::Definition& definition : program.definitions) {
        const auto* map = definition.as<ir::Map>();
        if (map != nullptr && !map->dequantises && is_integer(definition.value.type))
            definition.primitive = std::make_shared<ir::Map>(with_narrow_powers(map->body));
    }
    return program;
}

}  // namespace tp::compile
