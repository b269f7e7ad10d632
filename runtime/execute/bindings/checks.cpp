#include "runtime/execute/bindings/checks.hpp"

#include "runtime/model/error.hpp"

namespace tp::execute {
namespace {

void require_apart(const Ports& ports, const compile::RunSizes& sizes, size_t output) {
    const graph::Attachment& written = ports.bindings()[output].host;
    for (size_t i = 0; i < ports.size(); ++i) {
        const graph::Attachment other = ports.bindings()[i].buffer();
        if (i == output || other.name != written.name) continue;
        if (other.offset < written.offset + sizes.ports[output].bytes() &&
            written.offset < other.offset + sizes.ports[i].bytes()) {
            fail(Fault::InvalidArgument, "{} and {} are bound to the same bytes of a buffer; give the output its own",
                 quote(ports.name(output)), quote(ports.name(i)));
        }
    }
}

void require_texture_sizes(const std::string& name, const Shape& shape, const Binding& input) {
    for (const TextureBinding& texture : input.textures) {
        if (texture.spec.access.resampled) continue;
        const compile::ImageAxes axes(name, shape, input.textures[0].spec.convention.layout);
        compile::require_fit(name, texture.spec.convention.fit, {shape[axes.x], shape[axes.y]},
                             {texture.width, texture.height});
    }
}

}  // namespace

int64_t checked_buffer_size(Context& context, gl::Name buffer, const std::string& name) {
    const int64_t size = gl::buffer_size(context.open_queue().state(), buffer);
    if (size < 0) fail(Fault::InvalidArgument, "{}, given for {}, is not the name of a GL buffer", buffer, quote(name));
    return size;
}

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

int64_t checked_count(int64_t count, const compile::Form& form) {
    const int64_t bound = form.shape[form.counted_axis];
    if (count >= 0 && count <= bound) return count;
    throw gl::Error(fmt::format(
        "the GPU counted {} entries of a tensor that has room for {}; run `tensorpass selftest` on this driver", count,
        bound));
}

void require_data(const Ports& ports) {
    for (size_t i = 0; i < ports.input_count(); ++i) {
        if (element_count(ports.shape(i)) > 0 && !ports.has_data(i) && !ports.is_state(i))
            fail(Fault::MissingInput, "the input {} has no data; write it or bind it first", quote(ports.name(i)));
    }
}

void require_fit(graph::Queue& queue, const Ports& ports, const compile::Plan& plan, const compile::RunSizes& sizes) {
    for (size_t i = 0; i < ports.known_to(plan); ++i) {
        const Binding& binding = ports.bindings()[i];
        require_room(ports.name(i), sizes.ports[i], binding);
        if (i < ports.input_count()) {
            require_texture_sizes(ports.name(i), sizes.ports[i].shape, binding);
        } else if (binding.host.name != 0) {
            require_apart(ports, sizes, i);
        }
    }
    for (size_t i = 0; i < ports.size(); ++i) {
        const std::string change =
            describe_change(queue, ports.bindings()[i], bytes_needed(plan, sizes, i, ports.bindings()[i]));
        if (!change.empty())
            fail(Fault::InvalidArgument, "{} cannot be used, since its {}; bind it again", quote(ports.name(i)),
                 change);
    }
}

}  // namespace tp::execute
