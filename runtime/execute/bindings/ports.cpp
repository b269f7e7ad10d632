#include "runtime/execute/bindings/ports.hpp"

#include <algorithm>

#include <utility>
#include "runtime/execute/bindings/checks.hpp"
#include "runtime/execute/bindings/input_textures.hpp"
#include "runtime/kernels/kernel.hpp"
#include "runtime/model/error.hpp"

namespace tp::execute {

Ports::Ports(Context& context, const ModelSource& source)
    : PortTable(source), context_(context), slots_(size()), bindings_(size()) {
    for (size_t i = 0; i < input_count(); ++i) {
        Slot& slot = slots_[i];
        for (const Dimension& dimension : tensor(i).shape.value_or(std::vector<Dimension>()))
            slot.shape.push_back(dimension.is_free() ? Dimension::kFree : dimension.size);
        slot.is_known = fixed_shape(tensor(i)).has_value();
        slot.reserved.resize(slot.shape.size());
        if (!slot.is_known) slot.value.reserve(SIZE_MAX);
    }
    for (const Reservation& each : source.model()->settings.reservations) reserve(each.symbol, each.capacity);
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

void Ports::forget_data(size_t port) {
    Slot& slot = slots_[port];
    if (slot.value.replace({})) ++revision_;
    slot.written = false;
    // A run that still uses the earlier plan keeps the buffer as it is.
    SharedBuffer& own = bindings_[port].own;
    if (own.use_count() > 1 && slot.spare) std::swap(own, slot.spare);
    if (own.use_count() > 1) slot.spare = std::exchange(own, nullptr);
    if (port >= input_count() || is_state(port)) slot.spare.reset();
}

void Ports::expose(size_t output) {
    if (!std::exchange(slots_[output].exposed, true) && is_state(output)) ++revision_;
}

void Ports::drop_textures(size_t port) {
    if (!bindings_[port].textures.empty()) ++revision_;
    bindings_[port].textures.clear();
}

bool Ports::follows_batch(size_t input) const {
    const Shape& own = slots_[input].shape;
    return !own.empty() && !slots_[0].shape.empty() && own[0] == slots_[0].shape[0];
}

void Ports::write(size_t input, const Box& part, std::span<const std::byte> bytes) {
    Slot& slot = slots_[input];
    const ElementType type = tensor(input).type;
    const int64_t missing = (element_count(slot.shape) - part.count()) * element_size(type);
    slot.value.reserve(bytes.size() + missing);
    graph::Queue queue = context_.open_queue();
    make_room(queue, input);
    if (missing > 0 && !slot.written)
        queue.run(graph::Clear{bindings_[input].own->attachment() + std::ssize(bytes), missing});
    each_stretch(type, part, {slot.stored, part.corner()}, {part, part.corner()},
                 [&](int64_t at, int64_t from, int64_t size) {
                     queue.run(graph::Upload{bindings_[input].own->attachment() + at, bytes.subspan(from, size)});
                 });
    awaits_host_ = false;
    drop_textures(input);
    if (is_state(input) && bindings_[input].host.name != 0) ++revision_;
    bindings_[input].host = {};
    // State changes on the GPU, where the host's copy could not follow.
    if (!is_state(input) && slot.value.replace(missing > 0 ? bytes.first(0) : bytes)) ++revision_;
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
    binding.room = binding.host.room = size - binding.host.offset;
    slots_[port].spare.reset();
    binding.barriers = barriers;
}

void Ports::bind_count(size_t output, gl::Name buffer, uint64_t offset) {
    bindings_[output].count = checked_count_place(context_, name(output), buffer, offset);
}

void Ports::unbind(size_t port) {
    drop_textures(port);
    forget_data(port);
    // Whether state can be updated in place depends on whose buffers it is in.
    if (is_state(port)) ++revision_;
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
        const Slot& slot = slots_[input];
        const Shape shape = shape_from_texture(tensor(input), slot.shape, slot.is_known, texture);
        require_channels(name(input), shape, texture.spec);
        set_shape(input, shape);
    }
    if (same != textures.end()) {
        *same = texture;
    } else {
        add_input_texture(textures, shape(input), texture);
        ++revision_;
    }
}

void Ports::set_transform(size_t input, InputTransform transform, const float* matrices) {
    require_transform(context_, name(input), bindings_[input], transform, matrices);
    transform.own = bindings_[input].transform.own;
    if (transform.buffer == 0 && transform.count > 0) {
        graph::Queue queue = context_.open_queue();
        const Slot& slot = slots_[input];
        const int64_t bytes = transform.count * kernels::kTransformBytes;
        if (!transform.own || transform.own->buffer.size() < bytes) {
            const int64_t room =
                std::max({2 * transform.count, slot.shape[0], slot.reserved.empty() ? 0 : slot.reserved[0]});
            transform.own = context_.memory().allocate(queue, room * kernels::kTransformBytes, "transforms",
                                                       gl::BufferUsage::Parameters);
        }
        queue.run(graph::Upload{transform.own->attachment(),
                                {reinterpret_cast<const std::byte*>(matrices), static_cast<size_t>(bytes)}});
        transform.buffer = transform.own->buffer.name();
        transform.offset = 0;
    }
    bindings_[input].transform = std::move(transform);
}

compile::Transform Ports::mapping(size_t input) const {
    if (bindings_[input].textures.empty())
        fail(Fault::MissingInput, "{} has no mapping, since no texture is bound to it", quote(name(input)));
    return input_mapping(name(input), shape(input), bindings_[input]);
}

void Ports::mirror_inputs(const Ports& other) {
    is_mirror_ = true;
    for (size_t i = 0; i < input_count(); ++i) {
        const Slot& theirs = other.slots_[i];
        const bool same_textures = std::ranges::equal(bindings_[i].textures, other.bindings_[i].textures, {},
                                                      &TextureBinding::spec, &TextureBinding::spec);
        const bool same_count = (bindings_[i].count.name != 0) == (other.bindings_[i].count.name != 0);
        if (slots_[i].value.replace(theirs.value.bytes()) || slots_[i].shape != theirs.shape || !same_textures ||
            !same_count)
            ++revision_;
        slots_[i].shape = theirs.shape;
        slots_[i].is_known = theirs.is_known;
        slots_[i].stored = theirs.stored;
        slots_[i].written = theirs.written;
        bindings_[i] = other.bindings_[i];
    }
}

void Ports::describe(compile::Request& request, std::vector<Array>& spare) const {
    request.inputs.resize(input_count());
    request.output_textures.resize(size() - input_count());
    spare.resize(input_count());
    for (size_t i = 0; i < size(); ++i) {
        compile::Textures& textures =
            i < input_count() ? request.inputs[i].textures : request.output_textures[i - input_count()];
        textures.resize(bindings_[i].textures.size());
        std::ranges::transform(bindings_[i].textures, textures.begin(), &TextureBinding::spec);
    }
    for (size_t i = 0; i < input_count(); ++i) {
        compile::InputRequest& input = request.inputs[i];
        input.tensor.shape = shape(i);
        input.reserved = slots_[i].reserved;
        input.counted = bindings_[i].count.name != 0;
        const bool is_ours = is_state(i) && !is_mirror_ && !bindings_[i].is_hosts() &&
                             !bindings_[partner(i)].is_hosts() && !is_exposed(partner(i));
        input.updated_into = is_ours ? std::optional(partner(i) - input_count()) : std::nullopt;

        std::optional<Array>& values = input.tensor.values;
        if (values) spare[i] = *std::exchange(values, std::nullopt);
        spare[i].type = tensor(i).type;
        spare[i].shape = shape(i);
        spare[i].bytes = Bytes::borrow(slots_[i].value.bytes());
        if (spare[i].bytes.size() > 0) values = std::move(spare[i]);
    }
}

void Ports::watch(const compile::Plan* plan) {
    for (size_t i = 0; i < input_count(); ++i)
        slots_[i].value.set_watched(plan == nullptr || plan->inputs[i].assumed || !plan->inputs[i].elements.empty());
}

void Ports::watch_nothing() {
    for (Slot& slot : slots_) slot.value.set_watched(false);
}

}  // namespace tp::execute
