#include "runtime/execute/bindings/ports.hpp"

#include <algorithm>

#include "runtime/execute/bindings/checks.hpp"
#include "runtime/execute/bindings/input_textures.hpp"
#include "runtime/model/error.hpp"

namespace tp::execute {

Ports::Ports(Context& context, const ModelSource& source)
    : PortTable(source), context_(context), slots_(size()), bindings_(size()) {
    for (size_t i = 0; i < input_count(); ++i) slots_[i].shape = fixed_shape(tensor(i));
}

void Ports::set_pinned(const std::vector<Tensor>& pinned) {
    slots_.reserve(model_port_count() + pinned.size());
    bindings_.reserve(model_port_count() + pinned.size());
    replace_pinned(pinned);
    for (const size_t count : {model_port_count(), size()}) {
        slots_.resize(count);
        bindings_.resize(count);
    }
    ++revision_;
}

const Shape& Ports::shape(size_t input) const {
    const Slot& slot = slots_[input];
    if (slot.shape) return *slot.shape;
    fail(Fault::MissingInput, "the input {} has the shape {}, which is not fixed; set its shape first",
         quote(name(input)), tensor(input).shape ? to_string(*tensor(input).shape) : "unknown");
}

bool Ports::shapes_known() const {
    return std::all_of(slots_.begin(), slots_.begin() + input_count(),
                       [](const Slot& slot) { return slot.shape.has_value(); });
}

void Ports::set_shape(size_t input, std::span<const int64_t> shape) {
    const std::optional<Shape>& now = slots_[input].shape;
    if (!now || !std::ranges::equal(*now, shape)) adopt_shape(input, {shape.begin(), shape.end()});
}

void Ports::adopt_shape(size_t input, Shape shape) {
    Slot& slot = slots_[input];
    const auto& declared = tensor(input).shape;
    const auto fits = [](const Dimension& dimension, int64_t extent) {
        return dimension.is_free() || dimension.size == extent;
    };
    if (declared && !std::ranges::equal(*declared, shape, fits)) {
        fail(Fault::Shape,
             "the input {} has the shape {}, but {} was given; resize the data, or import with --shape to change a "
             "fixed dimension",
             quote(name(input)), to_string(*declared), to_string(shape));
    }
    element_count(shape);
    if (slot.shape == shape) return;
    slot.shape = std::move(shape);
    forget_data(input);
    ++revision_;
}

void Ports::forget_data(size_t port) {
    Slot& slot = slots_[port];
    if (slot.value.replace({})) ++revision_;
    slot.written = false;
    // A run that still uses the earlier plan keeps the buffer as it is.
    if (bindings_[port].own.use_count() > 1) bindings_[port].own.reset();
}

void Ports::reserve(graph::Queue& queue, size_t port, int64_t bytes) {
    SharedBuffer& own = bindings_[port].own;
    if (!own || own->buffer.size() < bytes)
        own = context_.memory().allocate(queue, round_up(bytes, 16), name(port),
                                         port < input_count() ? gl::BufferUsage::Input : gl::BufferUsage::Computed);
}

void Ports::drop_textures(size_t port) {
    if (!bindings_[port].textures.empty()) ++revision_;
    bindings_[port].textures.clear();
}

void Ports::write(size_t input, ElementType type, std::span<const std::byte> bytes) {
    Slot& slot = slots_[input];
    require_match(name(input), tensor(input).type, shape(input), type, bytes.size());
    slot.value.reserve(bytes.size());
    graph::Queue queue = context_.open_queue();
    reserve(queue, input, static_cast<int64_t>(bytes.size()));
    queue.run(graph::Upload{bindings_[input].own->attachment(), bytes});
    drop_textures(input);
    bindings_[input].host = {};
    // State changes on the GPU, where the host's copy could not follow.
    if (!is_state(input) && slot.value.replace(bytes)) ++revision_;
    slot.written = true;
}

void Ports::bind_buffer(size_t port, gl::Name buffer, uint64_t offset, gl::Barriers barriers) {
    const int64_t size = checked_buffer_size(context_, buffer, name(port));
    const int64_t alignment = context_.limits().offset_alignment;
    if (offset % alignment != 0 || offset > static_cast<uint64_t>(size)) {
        fail(Fault::InvalidArgument, "the offset {} for {} must be a multiple of {} within the buffer's {} bytes",
             offset, quote(name(port)), alignment, size);
    }
    unbind(port);
    Binding& binding = bindings_[port];
    binding.own.reset();
    binding.host = {buffer, static_cast<int64_t>(offset), context_.memory().next_serial()};
    binding.room = size - binding.host.offset;
    binding.barriers = barriers;
}

void Ports::bind_count(size_t output, gl::Name buffer, uint64_t offset) {
    const int64_t size = buffer == 0 ? 0 : checked_buffer_size(context_, buffer, name(output));
    if (buffer != 0 && (offset % 4 != 0 || size < 4 || offset > static_cast<uint64_t>(size - 4))) {
        fail(Fault::InvalidArgument, "the count of {} needs 4 bytes at a multiple of 4, but is at {} in a buffer of {}",
             quote(name(output)), offset, size);
    }
    bindings_[output].count = {buffer, static_cast<int64_t>(offset)};
}

void Ports::unbind(size_t port) {
    drop_textures(port);
    forget_data(port);
    bindings_[port].host = {};
    bindings_[port].barriers = gl::barrier::kAll;
}

void Ports::bind_texture(size_t port, const TextureRequest& request, gl::Barriers barriers, SharedTexture own) {
    if (is_state(port))
        fail(Fault::InvalidArgument, "{} is in a state pair, so it must stay in a buffer", quote(name(port)));
    graph::Queue queue = context_.open_queue();
    TextureBinding texture = examine_texture(queue, name(port), request, port >= input_count());
    texture.own = std::move(own);
    Binding& binding = bindings_[port];
    // Room is made first, so that host memory cannot run out halfway through the change.
    binding.textures.reserve(std::max<size_t>(binding.textures.size() + 1, 2));
    if (port < input_count()) {
        bind_input_texture(port, texture);
    } else {
        const std::array textures{texture,
                                  request.source != 0 ? examine_source(queue, name(port), request) : TextureBinding{}};
        const std::span used(textures.data(), request.source != 0 ? 2 : 1);
        if (!std::ranges::equal(binding.textures, used, {}, &TextureBinding::spec, &TextureBinding::spec)) ++revision_;
        binding.textures.assign(used.begin(), used.end());
    }
    forget_data(port);
    binding.own.reset();
    binding.host = {};
    binding.barriers = barriers;
}

void Ports::bind_input_texture(size_t input, const TextureBinding& texture) {
    std::vector<TextureBinding>& textures = bindings_[input].textures;
    const auto same = std::ranges::find(textures, texture.spec, &TextureBinding::spec);
    const bool keeps_shape =
        same != textures.end() &&
        (texture.spec.access.resampled || (same->width == texture.width && same->height == texture.height));
    if (!keeps_shape) {
        Shape shape = shape_from_texture(tensor(input), slots_[input].shape, texture);
        require_channels(name(input), shape, texture.spec);
        adopt_shape(input, std::move(shape));
    }
    if (same != textures.end()) {
        *same = texture;
    } else {
        add_input_texture(textures, shape(input), texture);
        ++revision_;
    }
}

void Ports::set_transform(size_t input, const InputTransform& transform) {
    require_transform(context_, name(input), bindings_[input], transform);
    bindings_[input].transform = transform;
}

compile::Transform Ports::mapping(size_t input) const {
    if (bindings_[input].textures.empty())
        fail(Fault::MissingInput, "{} has no mapping, since no texture is bound to it", quote(name(input)));
    return input_mapping(name(input), shape(input), bindings_[input]);
}

void Ports::mirror_inputs(const Ports& other) {
    for (size_t i = 0; i < input_count(); ++i) {
        const Slot& theirs = other.slots_[i];
        const bool same_textures = std::ranges::equal(bindings_[i].textures, other.bindings_[i].textures, {},
                                                      &TextureBinding::spec, &TextureBinding::spec);
        if (slots_[i].value.replace(theirs.value.bytes()) || slots_[i].shape != theirs.shape || !same_textures)
            ++revision_;
        slots_[i].shape = theirs.shape;
        slots_[i].written = theirs.written;
        bindings_[i] = other.bindings_[i];
    }
}

void Ports::describe(compile::Request& request) const {
    for (size_t i = 0; i < slots_.size(); ++i) {
        compile::Textures textures;
        for (const TextureBinding& texture : bindings_[i].textures) textures.push_back(texture.spec);
        if (i >= input_count()) {
            request.output_textures.push_back(std::move(textures));
            continue;
        }
        request.inputs.push_back({{shape(i)}, std::move(textures)});
        const std::span<const std::byte> value = slots_[i].value.bytes();
        if (!value.empty())
            request.inputs.back().tensor.values =
                Array{tensor(i).type, shape(i), Bytes(std::vector(value.begin(), value.end()))};
    }
}

void Ports::watch(const compile::Plan* plan) {
    for (size_t i = 0; i < input_count(); ++i) slots_[i].value.set_watched(plan == nullptr || plan->inputs[i].assumed);
}

void Ports::watch_nothing() {
    for (Slot& slot : slots_) slot.value.set_watched(false);
}

void Ports::allocate(graph::Queue& queue, const compile::Plan& plan) {
    for (size_t i = 0; i < known_to(plan); ++i) {
        const compile::Port& port = plan.port(i);
        if (bindings_[i].is_hosts()) continue;
        if (i >= input_count() && slots_[i].shape != port.shape) {
            slots_[i].shape = port.shape;
            forget_data(i);
        }
        reserve(queue, i, port.bytes());
        if (i < input_count() && is_state(i)) state_place(queue, i);
    }
}

graph::Attachment Ports::state_place(graph::Queue& queue, size_t input) {
    Slot& slot = slots_[input];
    const Binding& binding = bindings_[input];
    const int64_t bytes = element_count(shape(input)) * element_size(tensor(input).type);
    if (binding.is_hosts() && binding.room < bytes)
        fail(Fault::Shape, "the buffer bound to {} is too small for its {} bytes", quote(name(input)), bytes);
    if (!binding.is_hosts() && !slot.written) {
        reserve(queue, input, bytes);
        queue.run(graph::Clear{binding.own->attachment(), bytes});
        slot.written = true;
    }
    return binding.buffer();
}

}  // namespace tp::execute
