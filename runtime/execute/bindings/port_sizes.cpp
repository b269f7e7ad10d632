// The part of Ports that deals with shapes, reserved capacities, and the buffers that are sized by them.
#include <algorithm>
#include <functional>
#include <utility>

#include "runtime/execute/bindings/checks.hpp"
#include "runtime/execute/bindings/ports.hpp"
#include "runtime/graph/transfers.hpp"
#include "runtime/model/error.hpp"

namespace tp::execute {
namespace {

bool covers(const Box& stored, std::span<const int64_t> shape) {
    return stored.rank == shape.size() &&
           std::equal(shape.begin(), shape.end(), stored.along.begin(), std::less_equal());
}

int64_t bytes_of(ElementType type, const Box& box) {
    return box.count() * element_size(type);
}

/// Whether the elements of `shape` lie at the same places in both. Extents matter only inside the first that is
/// above 1.
bool same_places(const Box& a, const Box& b, const Shape& shape) {
    const size_t inner = std::ranges::find_if(shape, [](int64_t extent) { return extent != 1; }) - shape.begin() + 1;
    return element_count(shape) == 0 || inner >= shape.size() ||
           std::equal(a.along.begin() + inner, a.along.begin() + shape.size(), b.along.begin() + inner);
}

}  // namespace

const Shape& Ports::shape(size_t input) const {
    const Slot& slot = slots_[input];
    if (slot.is_known) return slot.shape;
    fail(Fault::MissingInput, "the input {} has the shape {}, which is not fixed; set its shape first",
         quote(name(input)), tensor(input).shape ? to_string(*tensor(input).shape) : "unknown");
}

bool Ports::shapes_known() const {
    return std::all_of(slots_.begin(), slots_.begin() + input_count(), [](const Slot& slot) { return slot.is_known; });
}

bool Ports::accepts(size_t input, std::span<const int64_t> shape) const {
    const auto fits = [](const Dimension& dimension, int64_t extent) {
        return dimension.is_free() || dimension.size == extent;
    };
    return !tensor(input).shape || std::ranges::equal(*tensor(input).shape, shape, fits);
}

void Ports::set_shape(size_t input, std::span<const int64_t> shape) {
    Slot& slot = slots_[input];
    if (!accepts(input, shape)) {
        fail(Fault::Shape,
             "the input {} has the shape {}, but {} was given; resize the data, or import with --shape to change a "
             "fixed dimension",
             quote(name(input)), to_string(*tensor(input).shape), to_string(Shape(shape.begin(), shape.end())));
    }
    candidate_.assign(shape.begin(), shape.end());
    element_count(candidate_);
    awaits_host_ = false;
    if (slot.is_known && slot.shape == candidate_) return;
    slot.shape = candidate_;
    slot.is_known = true;
    forget_data(input);
    ++revision_;
}

template <typename Visit>
void Ports::each_axis(std::string_view symbol, Visit visit) {
    bool found = false;
    for (size_t input = 0; input < input_count(); ++input) {
        const std::optional<std::vector<Dimension>>& declared = tensor(input).shape;
        for (size_t axis = 0; declared && axis < declared->size(); ++axis) {
            if (!names_one_extent((*declared)[axis]) || (*declared)[axis].symbol != symbol) continue;
            found = true;
            visit(input, axis);
        }
    }
    if (!found)
        fail(Fault::UnknownName, "no input has a dimension named {}; `tensorpass info` lists them", quote(symbol));
}

void Ports::reserve(std::string_view symbol, int64_t capacity) {
    if (capacity < 0 || capacity > kMaxElements)
        fail(Fault::Shape, "the capacity of {} is {}, but must be from 0 to {}", quote(symbol), capacity, kMaxElements);
    each_axis(symbol, [&](size_t input, size_t axis) {
        if (std::exchange(slots_[input].reserved[axis], capacity) != capacity) ++revision_;
    });
}

void Ports::bind_length(std::string_view symbol, gl::Name buffer, uint64_t offset) {
    graph::Attachment place;
    each_axis(symbol, [&](size_t input, size_t axis) {
        if (buffer != 0 && (axis != 0 || is_state(input))) {
            fail(Fault::InvalidArgument,
                 "the GPU cannot decide the length of {}, since it is {} {}; set it from the host", quote(symbol),
                 axis != 0 ? "not the first axis of" : "an axis of the state", quote(name(input)));
        }
        place = checked_count_place(context_, name(input), buffer, offset);
    });
    each_axis(symbol, [&](size_t input, size_t) {
        if ((bindings_[input].count.name != 0) != (buffer != 0)) ++revision_;
        bindings_[input].count = place;
    });
}

void Ports::set_length(std::string_view symbol, int64_t length) {
    const auto resized = [&](size_t input) -> const Shape& {
        candidate_ = slots_[input].shape;
        each_axis(symbol, [&](size_t other, size_t axis) {
            if (other == input) candidate_[axis] = length;
        });
        return candidate_;
    };
    const auto is_whole = [](const Shape& shape) { return std::ranges::count(shape, Dimension::kFree) == 0; };
    if (length < 0) fail(Fault::Shape, "the length of {} is {}, but must not be negative", quote(symbol), length);
    // This refuses a shape that is too large, before any input has changed.
    each_axis(symbol, [&](size_t input, size_t) {
        if (is_whole(resized(input))) element_count(candidate_);
    });
    each_axis(symbol, [&](size_t input, size_t) {
        Slot& slot = slots_[input];
        if (!is_whole(resized(input))) {
            slot.shape = candidate_;
        } else if (is_state(input) && slot.written && slot.shape != candidate_) {
            graph::Queue queue = context_.open_queue();
            resize_state(queue, input, candidate_, true);
        } else {
            const Box shape = candidate_;
            set_shape(input, std::span(shape.along).first(shape.rank));
        }
    });
    awaits_host_ = false;
}

void Ports::state_became(size_t input, const Shape& shape, const Box& stored) {
    slots_[input].shape = shape;
    slots_[input].stored = stored;
    awaits_host_ = true;
    ++revision_;
}

void Ports::resize_state(graph::Queue& queue, size_t input, const Shape& shape, bool keeps) {
    Slot& slot = slots_[input];
    const int64_t bytes = element_count(shape) * element_size(tensor(input).type);
    if (bindings_[input].is_hosts()) {
        if (bindings_[input].room < bytes)
            fail(Fault::Shape, "the buffer bound to {} is too small for its {} bytes", quote(name(input)), bytes);
        slot.stored = shape;
    } else if (!keeps) {
        provide(queue, input, bytes);
        slot.stored = shape;
    } else if (!covers(slot.shape, shape)) {
        move_state(queue, input, shape, bytes);
    }
    state_became(input, shape, slot.stored);
}

void Ports::move_state(graph::Queue& queue, size_t input, const Box& stored, int64_t bytes) {
    Slot& slot = slots_[input];
    SharedBuffer moved = new_buffer(queue, input, bytes);
    queue.run(graph::Clear{moved->attachment(), moved->buffer.size()});
    Box part = slot.shape;
    for (size_t axis = 0; axis < part.rank; ++axis) part.along[axis] = std::min(part.along[axis], stored.along[axis]);
    each_stretch(tensor(input).type, part, {slot.stored, part.corner()}, {stored, part.corner()},
                 [&](int64_t from, int64_t to, int64_t size) {
                     queue.run(graph::Copy{bindings_[input].own->attachment() + from, moved->attachment() + to, size});
                 });
    bindings_[input].own = std::move(moved);
    slot.stored = stored;
}

SharedBuffer Ports::new_buffer(graph::Queue& queue, size_t port, int64_t bytes) {
    const bool computed = port >= input_count() || is_state(port);
    return context_.memory().allocate(queue, round_up(std::max({bytes, slots_[port].capacity_bytes, int64_t{1}}), 16),
                                      name(port), computed ? gl::BufferUsage::Computed : gl::BufferUsage::Input);
}

void Ports::provide(graph::Queue& queue, size_t port, int64_t bytes) {
    SharedBuffer& own = bindings_[port].own;
    if (!own || own->buffer.size() < bytes) own = new_buffer(queue, port, bytes);
}

void Ports::allocate(graph::Queue& queue, const compile::Plan& plan, const compile::RunSizes& sizes) {
    for (size_t i = 0; i < known_to(plan); ++i) {
        const compile::Port& port = plan.port(i);
        Slot& slot = slots_[i];
        if (bindings_[i].is_hosts()) continue;
        if (port.in_place) {
            bindings_[i].own.reset();
            continue;
        }
        slot.capacity_bytes = port.capacity_bytes;
        if (i < input_count() && is_state(i)) {
            state_place(queue, i);
            continue;
        }
        const SharedBuffer old = bindings_[i].own;
        if (std::exchange(slot.shrinks, false)) bindings_[i].own = new_buffer(queue, i, 0);
        provide(queue, i, port.capacity_bytes);
        if (slot.written && old && old != bindings_[i].own)
            queue.run(graph::Copy{old->attachment(), bindings_[i].own->attachment(), sizes.ports[i].bytes()});
        // In the background modes, the last run keeps its inputs while the host writes some of another shape.
        const bool needs_spare =
            i < input_count() && context_.mode() != PrepareMode::Blocking && !port.sizes.is_fixed();
        if (needs_spare && (!slot.spare || slot.spare->buffer.size() < port.capacity_bytes))
            slot.spare = new_buffer(queue, i, 0);
    }
}

bool Ports::arrange_state(graph::Queue& queue, const compile::Plan& plan, const compile::RunSizes& sizes) {
    bool moved = false;
    for (size_t i = 0; i < input_count(); ++i) {
        if (!is_state(i) || bindings_[i].is_hosts()) continue;
        Slot& slot = slots_[i];
        Box stored = slot.shape;
        int64_t bytes = plan.inputs[i].capacity_bytes;
        if (const compile::Port* output = plan.stop ? nullptr : &plan.port(partner(i))) {
            // Buffers that are swapped must each have room for both.
            bytes = std::max(bytes, output->capacity_bytes);
            for (size_t axis = 0; output->in_place && axis < stored.rank; ++axis)
                stored.along[axis] = sizes.lengths(output->in_place->stored[axis]);
        }
        if (!std::exchange(slot.shrinks, false) && same_places(slot.stored, stored, slot.shape) &&
            bindings_[i].own->buffer.size() >= bytes) {
            slot.stored = stored;
        } else {
            move_state(queue, i, stored, bytes);
            moved = true;
        }
    }
    return moved;
}

graph::Attachment Ports::state_place(graph::Queue& queue, size_t input) {
    Slot& slot = slots_[input];
    const Binding& binding = bindings_[input];
    const int64_t bytes = element_count(shape(input)) * element_size(tensor(input).type);
    if (binding.is_hosts() && binding.room < bytes)
        fail(Fault::Shape, "the buffer bound to {} is too small for its {} bytes", quote(name(input)), bytes);
    if (binding.is_hosts()) slot.stored = slot.shape;
    if (!binding.is_hosts() && !slot.written) {
        make_room(queue, input);
        const Box part = slot.shape;
        each_stretch(tensor(input).type, part, {slot.stored, part.corner()}, {part, part.corner()},
                     [&](int64_t at, int64_t, int64_t size) {
                         queue.run(graph::Clear{binding.own->attachment() + at, size});
                     });
        slot.written = true;
    }
    return binding.buffer();
}

void Ports::make_room(graph::Queue& queue, size_t input) {
    Slot& slot = slots_[input];
    const SharedBuffer& own = bindings_[input].own;
    const ElementType type = tensor(input).type;
    if (is_state(input) && own && covers(slot.stored, slot.shape) && own->buffer.size() >= bytes_of(type, slot.stored))
        return;
    provide(queue, input, bytes_of(type, slot.shape));
    slot.stored = slot.shape;
}

void Ports::trim() {
    for (size_t i = 0; i < size(); ++i) {
        slots_[i].spare.reset();
        slots_[i].capacity_bytes = 0;
        slots_[i].shrinks = i < input_count() && bindings_[i].own;
        if (i >= input_count() && !slots_[i].exposed) bindings_[i].own.reset();
    }
}

}  // namespace tp::execute
