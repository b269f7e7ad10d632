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
        const compile::ImageAxes axes(name, shape, input.textures[0].spec);
        compile::require_fit(name, texture.spec.convention.fit, {shape[axes.x], shape[axes.y]},
                             {texture.width, texture.height});
    }
}

void require_rows(const std::string& name, const Binding& input, int64_t rows) {
    for (const TextureBinding& texture : input.textures) {
        const kernels::TextureAccess& access = texture.spec.access;
        if (access.batch && access.array && texture.layers < rows) {
            fail(Fault::Shape, "{} has {} rows, but its texture has {} layers from layer {} on; set fewer rows",
                 quote(name), rows, texture.layers, texture.corner.layer);
        }
        if (access.row_transforms && input.transform.count < rows) {
            fail(Fault::MissingInput, "{} has {} rows, but {} transforms; set one for each row", quote(name), rows,
                 input.transform.count);
        }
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

graph::Attachment checked_count_place(Context& context, const std::string& name, gl::Name buffer, uint64_t offset) {
    const int64_t size = buffer == 0 ? 0 : checked_buffer_size(context, buffer, name);
    if (buffer != 0 && (offset % 4 != 0 || size < 4 || offset > static_cast<uint64_t>(size - 4))) {
        fail(Fault::InvalidArgument, "the count of {} needs 4 bytes at a multiple of 4, but is at {} in a buffer of {}",
             quote(name), offset, size);
    }
    return {buffer, static_cast<int64_t>(offset)};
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

void require_pictures(const Ports& ports, std::optional<int64_t> rows) {
    for (size_t i = 0; i < ports.input_count(); ++i) {
        if (ports.bindings()[i].textures.empty()) continue;
        require_rows(ports.name(i), ports.bindings()[i], rows && ports.follows_batch(i) ? *rows : ports.shape(i)[0]);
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
