#include "runtime/ir/primitives/view.hpp"

#include <fmt/ranges.h>

#include <cstring>

#include "runtime/ir/program.hpp"

namespace tp::ir {
namespace {

/// Copies the axes of a region from `axis` inward. `Word` has the size of one element.
template <typename Word>
void copy_region(const Region& region, size_t axis, const std::byte* source, std::byte* target) {
    if (axis == region.size.size()) {
        std::memcpy(target, source, sizeof(Word));
        return;
    }
    const int64_t source_step = region.source_strides[axis] * static_cast<int64_t>(sizeof(Word));
    const int64_t target_step = region.target_strides[axis] * static_cast<int64_t>(sizeof(Word));
    const bool innermost = axis + 1 == region.size.size();
    for (int64_t i = 0; i < region.size[axis]; ++i) {
        if (innermost) {
            std::memcpy(target + i * target_step, source + i * source_step, sizeof(Word));
        } else {
            copy_region<Word>(region, axis + 1, source + i * source_step, target + i * target_step);
        }
    }
}

}  // namespace

std::vector<ValueId> View::operands() const {
    std::vector<ValueId> ids;
    ids.reserve(regions.size());
    for (const Region& region : regions) ids.push_back(region.source);
    return ids;
}

PrimitivePtr View::with_operands(const std::vector<Value>& values) const {
    auto copy = std::make_shared<View>(*this);
    for (size_t i = 0; i < regions.size(); ++i) copy->regions[i].source = values[i].id;
    return copy;
}

std::string View::text() const {
    std::string text = "view";
    for (const Region& region : regions) {
        text += fmt::format(" {{{} of %{} at {} by [{}] to {} by [{}]}}", to_string(region.size), region.source,
                            region.source_offset, fmt::join(region.source_strides, ", "), region.target_offset,
                            fmt::join(region.target_strides, ", "));
    }
    return text;
}

std::optional<ElementExpression> View::element_expression(const Program& program, const Value& result) const {
    const Index position = flatten(coordinates(result.shape), result.shape);
    int64_t covered = 0;
    for (const Region& region : regions) covered += element_count(region.size);

    std::optional<Expr> body;
    if (covered < result.count()) body = literal(result.type, 0.0);
    for (size_t i = regions.size(); i-- > 0;) {
        const Region& region = regions[i];
        // The source's coordinates are worked out over the region's own range, where the divisions cancel, and only
        // then rewritten in the result's coordinates.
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
    return ElementExpression{body.value()};
}

Array View::evaluate(const Program& /*program*/, const Value& result, const Arrays& known) const {
    const int size = element_size(result.type);
    std::vector<std::byte> bytes;
    for (const Region& region : regions) {
        const Bytes& source = known.at(region.source).bytes;
        // A reshape or a contiguous slice shares the bytes of its source.
        if (region.size == result.shape && region.source_strides == region.target_strides) {
            return {result.type, result.shape, source.slice(region.source_offset * size, result.count() * size)};
        }
        const auto copy = size == 1   ? copy_region<uint8_t>
                          : size == 2 ? copy_region<uint16_t>
                          : size == 4 ? copy_region<uint32_t>
                                      : copy_region<uint64_t>;
        bytes.resize(result.count() * size);
        copy(region, 0, source.data() + region.source_offset * size, bytes.data() + region.target_offset * size);
    }
    bytes.resize(result.count() * size);
    return {result.type, result.shape, Bytes(std::move(bytes))};
}

double View::evaluation_steps(const Program& /*program*/, const Value& result) const {
    return static_cast<double>(result.count().length()) * (kStepsPerElement + result.rank());
}

std::optional<Digest> View::digest() const {
    const std::string regions_as_text = text();
    return digest_of(std::as_bytes(std::span(regions_as_text)));
}

int64_t View::index_axes(const Value& result) const {
    int64_t axes = result.rank();
    for (const Region& region : regions) axes += std::ssize(region.size);
    return axes;
}

}  // namespace tp::ir
