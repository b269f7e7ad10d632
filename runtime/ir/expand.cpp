#include "runtime/ir/expand.hpp"

namespace tp::ir {
namespace {

Reduce matmul_sum(const Program& program, const Value& result, const MatMul& matmul) {
    const Value& a = program.value(matmul.a);
    const Index k = coordinate(result.rank(), a.shape.back());
    Coords left = coordinates(result.shape);
    Coords right = left;
    left.back() = k;
    right[right.size() - 2] = k;
    return {Op::Add, {a.shape.back()}, load(a, left) * load_broadcast(program.value(matmul.b), right)};
}

Reduce conv_sum(const Program& program, const Value& result, const Conv& conv) {
    const ConvGeometry& geometry = conv.geometry;
    const Value& input = program.value(conv.input);
    const Value& weights = program.value(conv.weights);
    const int64_t inputs_per_group = input.shape[1] / geometry.groups;
    const int64_t outputs_per_group = result.shape[1] / geometry.groups;
    Shape extents(weights.shape.begin() + 2, weights.shape.end());
    extents.push_back(inputs_per_group);
    const Coords at = coordinates(result.shape);
    const Coords over = coordinates(extents, result.rank());
    const Index channel = at[1] / outputs_per_group * inputs_per_group + over.back();
    Coords input_at{at[0], channel};
    Coords weight_at = geometry.transposed ? Coords{channel, at[1] % outputs_per_group} : Coords{at[1], over.back()};
    Expr valid = literal(ElementType::Bool, 1.0);
    for (size_t axis = 0; axis + 1 < extents.size(); ++axis) {
        const int64_t stride = geometry.strides[axis];
        const Index shift = over[axis] * geometry.dilations[axis] - geometry.pads_begin[axis];
        const Index position = geometry.transposed ? (at[axis + 2] - shift) / stride : at[axis + 2] * stride + shift;
        if (geometry.transposed) valid = valid & !at_least((at[axis + 2] - shift) % stride, 1);
        valid = valid & inside(position, 0, input.shape[axis + 2]);
        input_at.push_back(position);
        weight_at.push_back(over[axis]);
    }
    return {Op::Add, extents,
            select(valid, load(input, input_at) * load(weights, weight_at), literal(result.type, 0.0))};
}

}  // namespace

Map as_map(const Program& program, const Definition& view) {
    const Value& result = view.value;
    const std::vector<Region>& regions = std::get<View>(view.primitive).regions;
    const Index position = flatten(coordinates(result.shape), result.shape);
    int64_t covered = 0;
    for (const Region& region : regions) covered += element_count(region.size);

    std::optional<Expr> body;
    if (covered < result.count()) body = literal(result.type, 0.0);
    for (size_t i = regions.size(); i-- > 0;) {
        const Region& region = regions[i];
        // The source's coordinates are worked out over the region's own range, where the divisions cancel, and only
        // then restated in the result's coordinates.
        const Value& source = program.value(region.source);
        const Coords local = coordinates(region.size);
        Index from = region.source_offset;
        Coords offsets;
        Expr within = literal(ElementType::Bool, 1.0);
        int64_t span = result.count();
        for (size_t axis = 0; axis < local.size(); ++axis) {
            const int64_t stride = region.target_strides[axis];
            from = from + local[axis] * region.source_strides[axis];
            offsets.push_back(position / stride % (span / stride) - region.target_offset % span / stride);
            within = within & inside(offsets.back(), 0, region.size[axis]);
            span = stride;
        }
        const Expr element = substitute(load(source, unflatten(from, source.shape)), offsets);
        body = body ? select(within, element, *body) : element;
    }
    return {body.value()};
}

Reduce as_reduce(const Program& program, const Definition& product) {
    if (const auto* matmul = std::get_if<MatMul>(&product.primitive))
        return matmul_sum(program, product.value, *matmul);
    return conv_sum(program, product.value, std::get<Conv>(product.primitive));
}

std::optional<Expr> element_expression(const Program& program, const Definition& definition) {
    const Primitive& primitive = definition.primitive;
    if (const auto* map = std::get_if<Map>(&primitive)) return map->body;
    if (const auto* reduce = std::get_if<Reduce>(&primitive)) return reduce->body;
    if (std::holds_alternative<View>(primitive)) return as_map(program, definition).body;
    if (!std::holds_alternative<MatMul>(primitive) && !std::holds_alternative<Conv>(primitive)) return std::nullopt;
    return as_reduce(program, definition).body;
}

}  // namespace tp::ir
