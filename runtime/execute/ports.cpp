#include "runtime/execute/ports.hpp"

#include <algorithm>
#include <numeric>

#include "runtime/model/error.hpp"

namespace tp::execute {
namespace {

/// Inputs up to this size are also kept on the host, where they can decide a shape.
constexpr size_t kLargestHostCopy = 4096;

int64_t checked_buffer_size(graph::Queue& queue, gl::Name buffer, const std::string& name) {
    const int64_t size = gl::buffer_size(queue.state(), buffer);
    if (size < 0) fail(Fault::InvalidArgument, "{}, given for {}, is not the name of a GL buffer", buffer, quote(name));
    return size;
}

}  // namespace

void require_match(const std::string& name, ElementType type, const Shape& shape, ElementType given, size_t bytes) {
    if (given != type)
        fail(Fault::Type, "{} is {}, but the data is {}; convert the data", quote(name), to_string(type),
             to_string(given));
    const int64_t expected = element_count(shape) * element_size(type);
    if (static_cast<int64_t>(bytes) != expected) {
        fail(Fault::Shape, "{} is {} {}, which is {} bytes, but {} were given", quote(name), to_string(type),
             to_string(shape), expected, bytes);
    }
}

void require_room(const std::string& name, const compile::Form& form, const Binding& binding) {
    if (binding.host.name == 0 || binding.room >= round_up(form.bytes(), 4)) return;
    fail(Fault::Shape, "{} is {} {} and needs {} bytes, but its buffer has {} from the offset on; bind a larger one",
         quote(name), to_string(form.type), to_string(form.shape), round_up(form.bytes(), 4), binding.room);
}

Ports::Ports(Context& context, const ModelSource& source)
    : context_(context), input_count_(source.inputs().size()), model_ports_(input_count_ + source.outputs().size()) {
    for (const Tensor& tensor : source.inputs()) slots_.push_back({.tensor = tensor, .shape = fixed_shape(tensor)});
    for (const Tensor& tensor : source.outputs()) slots_.push_back({tensor});
    bindings_.resize(slots_.size());
    by_name_.resize(slots_.size());
    std::iota(by_name_.begin(), by_name_.end(), 0);
    std::ranges::sort(by_name_, {}, [&](size_t port) { return key_of(port); });
    for (const StatePair& pair : source.state_pairs()) {
        slots_[find(pair.input, kInputs)].is_state = slots_[find(pair.output, kOutputs)].is_state = true;
    }
}

void Ports::set_pinned(std::vector<Tensor> pinned) {
    slots_.resize(model_ports_);
    bindings_.resize(model_ports_);
    for (Tensor& tensor : pinned) slots_.push_back({std::move(tensor)});
    bindings_.resize(slots_.size());
    ++revision_;
}

size_t Ports::find(std::string_view name, Roles roles) const {
    // A pinned input is read through its copy, which has the same name.
    for (size_t i = model_ports_; (roles & kOutputs) && i < slots_.size(); ++i) {
        if (slots_[i].tensor.name == name) return i;
    }
    const size_t first = roles & kInputs ? 0 : input_count_;
    const size_t end = roles & kOutputs ? slots_.size() : input_count_;
    const auto found =
        std::ranges::lower_bound(by_name_, std::pair(name, first), {}, [&](size_t port) { return key_of(port); });
    if (found != by_name_.end() && *found < end && slots_[*found].tensor.name == name) return *found;
    std::string known;
    for (size_t i = first; i < end; ++i) known += (known.empty() ? "" : ", ") + quote(slots_[i].tensor.name);
    fail(Fault::UnknownName, "the model has no {} named {}; it has {}",
         roles == kAll      ? "input or output"
         : roles == kInputs ? "input"
                            : "output",
         quote(name), known.empty() ? "none" : known);
}

const Shape& Ports::shape(size_t input) const {
    const Slot& slot = slots_[input];
    if (slot.shape) return *slot.shape;
    fail(Fault::MissingInput, "the input {} has the shape {}, which is not fixed; set its shape first",
         quote(slot.tensor.name), slot.tensor.shape ? to_string(*slot.tensor.shape) : "unknown");
}

bool Ports::shapes_known() const {
    return std::all_of(slots_.begin(), slots_.begin() + input_count_,
                       [](const Slot& slot) { return slot.shape.has_value(); });
}

void Ports::set_shape(size_t input, std::span<const int64_t> shape) {
    const std::optional<Shape>& now = slots_[input].shape;
    if (!now || !std::ranges::equal(*now, shape)) adopt_shape(input, {shape.begin(), shape.end()});
}

void Ports::adopt_shape(size_t input, Shape shape) {
    Slot& slot = slots_[input];
    const auto& declared = slot.tensor.shape;
    const auto fits = [](const Dimension& dimension, int64_t extent) {
        return dimension.is_free() || dimension.size == extent;
    };
    if (declared && !std::ranges::equal(*declared, shape, fits)) {
        fail(Fault::Shape,
             "the input {} has the shape {}, but {} was given; resize the data, or import with --shape to change a "
             "fixed dimension",
             quote(slot.tensor.name), to_string(*declared), to_string(shape));
    }
    element_count(shape);
    if (slot.shape == shape) return;
    slot.shape = std::move(shape);
    forget_data(input);
    ++revision_;
}

void Ports::forget_data(size_t port) {
    Slot& slot = slots_[port];
    if (slot.has_data && slot.watched) ++revision_;
    slot.has_data = false;
    // A run that still uses the earlier plan keeps the buffer as it is.
    if (bindings_[port].own.use_count() > 1) bindings_[port].own.reset();
}

void Ports::reserve(graph::Queue& queue, size_t port, int64_t bytes) {
    SharedBuffer& own = bindings_[port].own;
    if (!own || own->buffer.size() < bytes)
        own = context_.memory().allocate(queue, round_up(bytes, 16), slots_[port].tensor.name,
                                         port < input_count_ ? gl::BufferUsage::Input : gl::BufferUsage::Computed);
}

void Ports::drop_textures(size_t port) {
    if (!bindings_[port].textures.empty()) ++revision_;
    bindings_[port].textures.clear();
}

void Ports::write(size_t input, ElementType type, std::span<const std::byte> bytes) {
    Slot& slot = slots_[input];
    require_match(slot.tensor.name, slot.tensor.type, shape(input), type, bytes.size());
    slot.copy.reserve(std::min(bytes.size(), kLargestHostCopy));
    graph::Queue queue = context_.open_queue();
    reserve(queue, input, static_cast<int64_t>(bytes.size()));
    queue.run(graph::Upload{bindings_[input].own->attachment(), bytes});
    drop_textures(input);
    bindings_[input].host = {};
    // State changes on the GPU, where the host's copy could not follow.
    const std::span<const std::byte> kept =
        bytes.first(bytes.size() <= kLargestHostCopy && !slot.is_state ? bytes.size() : 0);
    if (slot.watched && !kept.empty() && (!slot.has_data || !std::ranges::equal(slot.copy, kept))) ++revision_;
    slot.copy.assign(kept.begin(), kept.end());
    slot.has_data = true;
}

void Ports::bind_buffer(size_t port, gl::Name buffer, uint64_t offset, gl::Barriers barriers) {
    const std::string& name = slots_[port].tensor.name;
    graph::Queue queue = context_.open_queue();
    const int64_t size = checked_buffer_size(queue, buffer, name);
    const int64_t alignment = context_.limits().offset_alignment;
    if (offset % alignment != 0 || offset > static_cast<uint64_t>(size)) {
        fail(Fault::InvalidArgument, "the offset {} for {} must be a multiple of {} within the buffer's {} bytes",
             offset, quote(name), alignment, size);
    }
    unbind(port);
    Binding& binding = bindings_[port];
    binding.own.reset();
    binding.host = {buffer, static_cast<int64_t>(offset), context_.memory().next_serial()};
    binding.room = size - binding.host.offset;
    binding.barriers = barriers;
}

void Ports::bind_count(size_t output, gl::Name buffer, uint64_t offset) {
    const std::string& name = slots_[output].tensor.name;
    graph::Queue queue = context_.open_queue();
    const int64_t size = buffer == 0 ? 0 : checked_buffer_size(queue, buffer, name);
    if (buffer != 0 && (offset % 4 != 0 || size < 4 || offset > static_cast<uint64_t>(size - 4))) {
        fail(Fault::InvalidArgument, "the count of {} needs 4 bytes at a multiple of 4, but is at {} in a buffer of {}",
             quote(name), offset, size);
    }
    bindings_[output].count = {buffer, static_cast<int64_t>(offset)};
}

void Ports::unbind(size_t port) {
    drop_textures(port);
    forget_data(port);
    bindings_[port].host = {};
    bindings_[port].barriers = gl::barrier::kAll;
}

void Ports::bind_texture(size_t port, const TextureRequest& request, gl::Barriers barriers, SharedPicture own) {
    const std::string& name = slots_[port].tensor.name;
    if (slots_[port].is_state)
        fail(Fault::InvalidArgument, "{} is in a state pair, so it must stay in a buffer", quote(name));
    graph::Queue queue = context_.open_queue();
    TextureBinding texture = examine_texture(queue, name, request, port >= input_count_);
    texture.own = std::move(own);
    Binding& binding = bindings_[port];
    // Room is made first, so that host memory cannot run out halfway through the change.
    binding.textures.reserve(std::max<size_t>(binding.textures.size() + 1, 2));
    if (port < input_count_) {
        feed(port, texture);
    } else {
        const std::array textures{texture,
                                  request.source != 0 ? examine_source(queue, name, request) : TextureBinding{}};
        const std::span used(textures.data(), request.source != 0 ? 2 : 1);
        if (!std::ranges::equal(binding.textures, used, {}, &TextureBinding::spec, &TextureBinding::spec)) ++revision_;
        binding.textures.assign(used.begin(), used.end());
    }
    forget_data(port);
    binding.own.reset();
    binding.host = {};
    binding.barriers = barriers;
}

/// The shape that an input takes from a texture: its free extents follow the picture, unless that is resampled and the
/// host has set them.
Shape Ports::shape_for(size_t input, const TextureBinding& texture) const {
    const Slot& slot = slots_[input];
    const ImageConvention& convention = texture.spec.convention;
    if (slot.shape && texture.spec.access.resampled) return *slot.shape;
    Shape declared;
    for (const Dimension& dimension : slot.tensor.shape.value_or(std::vector<Dimension>{}))
        declared.push_back(dimension.size);
    Shape shape = slot.shape.value_or(declared);
    if (!slot.tensor.shape) declared.assign(shape.size(), Dimension::kFree);
    if (shape.size() == 4 && shape[0] < 0) shape[0] = 1;
    const compile::ImageAxes axes(slot.tensor.name, shape, convention.layout);
    const int64_t multiple = convention.fit == Fit::Pad ? convention.multiple : 1;
    if (declared[axes.y] < 0) shape[axes.y] = round_up(texture.height, multiple);
    if (declared[axes.x] < 0) shape[axes.x] = round_up(texture.width, multiple);
    if (!texture.spec.access.resampled) {
        compile::require_fit(slot.tensor.name, convention.fit, {shape[axes.x], shape[axes.y]},
                             {texture.width, texture.height});
    }
    return shape;
}

void Ports::feed(size_t input, const TextureBinding& texture) {
    std::vector<TextureBinding>& textures = bindings_[input].textures;
    const compile::TextureSpec& spec = texture.spec;
    const auto same = std::ranges::find(textures, spec, &TextureBinding::spec);
    if (same != textures.end() &&
        (spec.access.resampled || (same->width == texture.width && same->height == texture.height))) {
        *same = texture;
        return;
    }
    const Shape shape = shape_for(input, texture);
    const compile::ImageAxes axes(slots_[input].tensor.name, shape, spec.convention.layout);
    const auto end_of = [&](const compile::TextureSpec& s) {
        return s.channel_count > 0 ? int64_t{s.first_channel} + s.channel_count : shape[axes.channel];
    };
    if (spec.first_channel < 0 || spec.channel_count < 0 || end_of(spec) > shape[axes.channel] ||
        end_of(spec) <= spec.first_channel || end_of(spec) - spec.first_channel > 4) {
        fail(Fault::Shape,
             "{} has {} channels, and a texture feeds 1 to 4 of them; set first_channel and channel_count, or bind a "
             "buffer",
             quote(slots_[input].tensor.name), shape[axes.channel]);
    }
    adopt_shape(input, shape);
    if (same != textures.end()) {
        *same = texture;
        return;
    }
    std::erase_if(textures, [&](const TextureBinding& other) {
        return other.spec.first_channel < end_of(spec) && spec.first_channel < end_of(other.spec);
    });
    textures.push_back(texture);
    std::ranges::sort(textures, {}, [](const TextureBinding& each) { return each.spec.first_channel; });
    ++revision_;
}

void Ports::set_transform(size_t input, const Placing& placing) {
    const std::string& name = slots_[input].tensor.name;
    if (std::ranges::none_of(bindings_[input].textures, &TextureBinding::transformed)) {
        fail(Fault::InvalidArgument, "{} takes no transform; bind its texture with TP_TEXTURE_TRANSFORMED first",
             quote(name));
    }
    if (placing.buffer != 0) {
        graph::Queue queue = context_.open_queue();
        const int64_t size = checked_buffer_size(queue, placing.buffer, name);
        if (placing.offset < 0 || placing.offset % 4 != 0 ||
            placing.offset > size - static_cast<int64_t>(sizeof placing.matrix)) {
            fail(Fault::InvalidArgument,
                 "the transform for {} needs 24 bytes at a multiple of 4, but is at {} in a buffer of {}", quote(name),
                 placing.offset, size);
        }
    }
    bindings_[input].placing = placing;
}

compile::Transform Ports::mapping(size_t input) const {
    const Binding& binding = bindings_[input];
    const std::string& name = slots_[input].tensor.name;
    if (binding.textures.empty())
        fail(Fault::MissingInput, "{} has no mapping, since no texture is bound to it", quote(name));
    const TextureBinding& texture = binding.textures[0];
    if (texture.transformed && binding.placing.buffer != 0)
        fail(Fault::InvalidArgument, "the mapping of {} is in your buffer, on the GPU", quote(name));
    const compile::ImageAxes axes(name, shape(input), texture.spec.convention.layout);
    return texel_mapping(view_of(texture, binding.placing, {shape(input)[axes.x], shape(input)[axes.y]}));
}

void Ports::mirror_inputs(const Ports& other) {
    for (size_t i = 0; i < input_count_; ++i) {
        const Slot& theirs = other.slots_[i];
        const bool same = slots_[i].shape == theirs.shape && (!slots_[i].watched || slots_[i].copy == theirs.copy) &&
                          std::ranges::equal(bindings_[i].textures, other.bindings_[i].textures, {},
                                             &TextureBinding::spec, &TextureBinding::spec);
        if (!same) ++revision_;
        slots_[i].shape = theirs.shape;
        slots_[i].has_data = theirs.has_data;
        slots_[i].copy = theirs.copy;
        bindings_[i] = other.bindings_[i];
    }
}

void Ports::describe(compile::Request& request) const {
    for (size_t i = 0; i < slots_.size(); ++i) {
        compile::Textures textures;
        for (const TextureBinding& texture : bindings_[i].textures) textures.push_back(texture.spec);
        if (i >= input_count_) {
            request.output_textures.push_back(std::move(textures));
            continue;
        }
        const Slot& slot = slots_[i];
        request.inputs.push_back({{shape(i)}, std::move(textures)});
        if (slot.has_data && !slot.copy.empty())
            request.inputs.back().tensor.values = Array{slot.tensor.type, shape(i), Bytes(slot.copy)};
    }
}

void Ports::watch(const compile::Plan* plan) {
    for (size_t i = 0; i < input_count_; ++i) slots_[i].watched = plan == nullptr || plan->inputs[i].assumed;
}

void Ports::watch_nothing() {
    for (Slot& slot : slots_) slot.watched = false;
}

void Ports::require_data() const {
    for (size_t i = 0; i < input_count_; ++i) {
        const Slot& slot = slots_[i];
        if (element_count(shape(i)) > 0 && !slot.has_data && !slot.is_state && !bindings_[i].is_hosts()) {
            fail(Fault::MissingInput, "the input {} has no data; write it or bind it first", quote(slot.tensor.name));
        }
    }
}

void Ports::require_apart(const compile::Plan& plan, size_t output) const {
    const graph::Attachment& written = bindings_[output].host;
    for (size_t i = 0; i < slots_.size(); ++i) {
        const graph::Attachment other = bindings_[i].buffer();
        if (i == output || other.name != written.name) continue;
        if (other.offset < written.offset + plan.port(output).bytes() &&
            written.offset < other.offset + plan.port(i).bytes()) {
            fail(Fault::InvalidArgument, "{} and {} are bound to the same bytes of a buffer; give the output its own",
                 quote(slots_[output].tensor.name), quote(slots_[i].tensor.name));
        }
    }
}

void Ports::require_unchanged(graph::Queue& queue, const compile::Plan& plan) const {
    for (size_t i = 0; i < slots_.size(); ++i) {
        const int64_t bytes = i < known_ports(plan) ? plan.port(i).bytes() : bindings_[i].room / 4 * 4;
        const std::string change = describe_change(queue, bindings_[i], bytes);
        if (!change.empty())
            fail(Fault::InvalidArgument, "{} cannot be used, since its {}; bind it again", quote(slots_[i].tensor.name),
                 change);
    }
}

void Ports::make_state() {
    graph::Queue queue = context_.open_queue();
    for (size_t i = 0; i < input_count_; ++i) {
        if (slots_[i].is_state) state_place(queue, i);
    }
}

void Ports::fit(const compile::Plan& plan) {
    require_fit(plan);
    graph::Queue queue = context_.open_queue();
    require_unchanged(queue, plan);
    allocate(queue, plan);
}

void Ports::require_fit(const compile::Plan& plan) const {
    for (size_t i = 0; i < known_ports(plan); ++i) {
        const compile::Port& port = plan.port(i);
        const Binding& binding = bindings_[i];
        const std::string& name = slots_[i].tensor.name;
        require_room(name, port, binding);
        if (binding.host.name != 0 && i >= input_count_) require_apart(plan, i);
        for (const TextureBinding& texture : binding.textures) {
            if (i >= input_count_ || texture.spec.access.resampled) continue;
            const compile::ImageAxes axes(name, port.shape, binding.textures[0].spec.convention.layout);
            compile::require_fit(name, texture.spec.convention.fit, {port.shape[axes.x], port.shape[axes.y]},
                                 {texture.width, texture.height});
        }
    }
}

void Ports::allocate(graph::Queue& queue, const compile::Plan& plan) {
    for (size_t i = 0; i < known_ports(plan); ++i) {
        const compile::Port& port = plan.port(i);
        if (bindings_[i].is_hosts()) continue;
        if (i >= input_count_ && slots_[i].shape != port.shape) {
            slots_[i].shape = port.shape;
            forget_data(i);
        }
        reserve(queue, i, port.bytes());
        if (i < input_count_ && slots_[i].is_state) state_place(queue, i);
    }
}

graph::Attachment Ports::state_place(graph::Queue& queue, size_t input) {
    Slot& slot = slots_[input];
    const Binding& binding = bindings_[input];
    const int64_t bytes = element_count(shape(input)) * element_size(slot.tensor.type);
    if (binding.is_hosts() && binding.room < bytes)
        fail(Fault::Shape, "the buffer bound to {} is too small for its {} bytes", quote(slot.tensor.name), bytes);
    if (!binding.is_hosts() && !slot.has_data) {
        reserve(queue, input, bytes);
        queue.run(graph::Clear{binding.own->attachment(), bytes});
        slot.copy.clear();
        slot.has_data = true;
    }
    return binding.buffer();
}

}  // namespace tp::execute
