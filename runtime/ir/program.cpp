#include "runtime/ir/program.hpp"

#include <algorithm>
#include <stdexcept>

namespace tp::ir {
namespace {

void add_once(std::vector<ValueId>& ids, ValueId id) {
    if (std::ranges::find(ids, id) == ids.end()) ids.push_back(id);
}

}  // namespace

Expr load(const Value& value, const Coords& coords) {
    if (coords.size() != value.shape.size()) throw std::logic_error("a load needs one coordinate for each axis");
    if (value.count() == 0) return literal(value.type, 0.0);
    Node node{Op::Load, value.type, {value.id}};
    for (int axis = 0; axis < value.rank(); ++axis) {
        node.args.push_back((value.shape[axis] == 1 ? Index(0) : coords[axis]).expr());
    }
    return Expr(std::move(node));
}

Expr load_broadcast(const Value& value, const Coords& coords) {
    if (coords.size() < value.shape.size()) throw std::logic_error("broadcasting cannot drop axes");
    return load(value, Coords(coords.end() - value.rank(), coords.end()));
}

std::vector<ValueId> operands(const Expr& expr) {
    std::vector<ValueId> ids;
    for (const Expr& node : post_order({expr})) {
        if (node->op == Op::Load) add_once(ids, node->immediate.integer);
    }
    return ids;
}

std::vector<ValueId> operands(const Primitive& primitive) {
    if (const auto* map = std::get_if<Map>(&primitive)) return operands(map->body);
    if (const auto* reduce = std::get_if<Reduce>(&primitive)) return operands(reduce->body);
    std::vector<ValueId> ids;
    if (const auto* view = std::get_if<View>(&primitive)) {
        for (const Region& region : view->regions) add_once(ids, region.source);
    } else if (const auto* custom = std::get_if<Custom>(&primitive)) {
        for (const ValueId id : custom->inputs) add_once(ids, id);
    } else if (const auto* suppress = std::get_if<Suppress>(&primitive)) {
        for (const ValueId id : {suppress->boxes, suppress->scores, suppress->overlap}) add_once(ids, id);
    } else if (const auto* winograd = std::get_if<Winograd>(&primitive)) {
        ids.push_back(winograd->source);
    } else if (const auto* matmul = std::get_if<MatMul>(&primitive)) {
        for (const ValueId id : {matmul->a, matmul->b}) add_once(ids, id);
    } else if (const auto* conv = std::get_if<Conv>(&primitive)) {
        for (const ValueId id : {conv->input, conv->weights}) add_once(ids, id);
    }
    return ids;
}

const Dequantisation* dequantisation_of(const Definition& definition) {
    const auto* map = std::get_if<Map>(&definition.primitive);
    return map != nullptr && map->dequantisation ? &*map->dequantisation : nullptr;
}

std::vector<bool> needed_by(const Program& program, const std::vector<ValueId>& roots) {
    std::vector<bool> needed(program.definitions.size());
    for (const ValueId root : roots) needed[root] = true;
    for (size_t id = needed.size(); id-- > 0;) {
        if (!needed[id]) continue;
        for (const ValueId operand : operands(program.definitions[id].primitive)) needed[operand] = true;
    }
    return needed;
}

Expr identity(Op op, ElementType type) {
    if (op == Op::Min) return literal(type, highest(type));
    if (op == Op::Max) return literal(type, lowest(type));
    return literal(type, op == Op::Mul ? 1.0 : 0.0);
}

int64_t multiply_adds(const Program& program, const Definition& definition) {
    if (const auto* matmul = std::get_if<MatMul>(&definition.primitive)) {
        return definition.value.count() * program.value(matmul->a).shape.back();
    }
    if (const auto* conv = std::get_if<Conv>(&definition.primitive)) {
        const Shape& weights = program.value(conv->weights).shape;
        const Value& counted = conv->geometry.transposed ? program.value(conv->input) : definition.value;
        return counted.count() * element_count({weights.begin() + 1, weights.end()});
    }
    return 0;
}

int64_t multiply_adds(const Program& program) {
    int64_t total = 0;
    for (const Definition& definition : program.definitions)
        total += std::min(multiply_adds(program, definition), INT64_MAX - total);
    return total;
}

}  // namespace tp::ir
