#include "runtime/kernels/memory_layout.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include "runtime/ir/building/movement.hpp"
#include "runtime/model/quantisation.hpp"

namespace tp::kernels {

Layout Layout::packed(int rank, int axis) {
    Layout layout;
    for (int other = 0; other < rank; ++other) {
        if (other != axis) layout.order.push_back(other);
    }
    layout.order.push_back(axis);
    return layout;
}

Sizes stored_shape(const Sizes& shape, const Layout& layout) {
    if (layout.is_plain()) return shape;
    Sizes stored;
    for (const int64_t axis : layout.order) stored.push_back(shape[axis]);
    stored.back() = round_up(stored.back(), 4);
    return stored;
}

Size stored_bytes(const ir::Value& value, const Placement& placement) {
    const Size count = element_count(stored_shape(value.shape, placement.layout));
    const int size = element_size(value.type);
    if (placement.nibbles) return ceil_div(count, 8) * 4;
    return placement.storage == Storage::Exact ? round_up(count * size, 4) : round_up(count, 4) * size;
}

int64_t room_for(const Size& bytes) {
    if (bytes.is_fixed()) return bytes.length();
    // llvmpipe compiles a program again for a buffer texture whose size has a second byte of zero.
    const int64_t room = round_up(bytes.capacity(), 16);
    return (room & 0xff00) == 0 ? room + 0x100 : room;
}

int64_t bytes_to_bind(const ir::Value& value, const Placement& placement) {
    return room_for(stored_bytes(value, placement));
}

ir::Index locate(const ir::Coords& coords, const Sizes& shape, const Layout& layout) {
    if (layout.is_plain()) return ir::flatten(coords, shape);
    ir::Coords stored;
    for (const int64_t axis : layout.order) stored.push_back(coords[axis]);
    return ir::flatten(stored, stored_shape(shape, layout));
}

ir::Coords element_at(const ir::Index& position, const Sizes& shape, const Layout& layout) {
    const ir::Coords stored = ir::unflatten(position, stored_shape(shape, layout));
    ir::Coords coords = stored;
    for (size_t i = 0; i < layout.order.size(); ++i) coords[layout.order[i]] = stored[i];
    return coords;
}

Bytes pack(const Array& values, const Placement& placement) {
    const Layout& layout = placement.layout;
    ir::Builder builder;
    ir::Value value = builder.constant(values);
    if (!layout.is_plain()) {
        value = ir::pad_to(builder, ir::transpose(builder, value, layout.order), stored_shape(values.shape, layout));
    }
    value = ir::reshape(builder, value, {value.count()});
    const Bytes bytes =
        builder.host(ir::pad_to(builder, value, Shape{round_up(value.count(), placement.nibbles ? 8 : 4)})).bytes;
    return placement.nibbles ? to_nibbles(bytes.span()) : bytes;
}

std::string to_string(const Layout& layout) {
    return layout.is_plain() ? "plain" : fmt::format("axes {} by 4", fmt::join(layout.order, ","));
}

}  // namespace tp::kernels
