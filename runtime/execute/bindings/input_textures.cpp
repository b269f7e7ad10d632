#include "runtime/execute/bindings/input_textures.hpp"

#include <algorithm>

#include "runtime/execute/bindings/checks.hpp"
#include "runtime/kernels/kernel.hpp"
#include "runtime/model/error.hpp"

namespace tp::execute {
namespace {

/// These fit the least storage block that OpenGL allows.
constexpr int64_t kMostTransforms = 1 << 19;

/// The channel after the last one that a texture feeds, of an input that has this many.
int64_t end_channel(const compile::TextureSpec& spec, int64_t channels) {
    return spec.channel_count > 0 ? int64_t{spec.first_channel} + spec.channel_count : channels;
}

}  // namespace

Shape shape_from_texture(const Tensor& input, const Shape& present, bool is_known, const TextureBinding& texture) {
    const ImageConvention& convention = texture.spec.convention;
    if (is_known && texture.spec.access.resampled) return present;
    Shape declared;
    for (const Dimension& dimension : input.shape.value_or(std::vector<Dimension>{}))
        declared.push_back(dimension.size);
    Shape shape = is_known ? present : declared;
    if (!input.shape) declared.assign(shape.size(), Dimension::kFree);
    if (shape.size() == 4 && shape[0] < 0)
        shape[0] = texture.spec.access.batch && present[0] >= 0 ? present[0] : texture.layers;
    const compile::ImageAxes axes(input.name, shape, texture.spec);
    const int64_t multiple = convention.fit == Fit::Pad ? convention.multiple : 1;
    if (declared[axes.y] < 0) shape[axes.y] = round_up(texture.height, multiple);
    if (declared[axes.x] < 0) shape[axes.x] = round_up(texture.width, multiple);
    if (!texture.spec.access.resampled) {
        compile::require_fit(input.name, convention.fit, {shape[axes.x], shape[axes.y]},
                             {texture.width, texture.height});
    }
    return shape;
}

void require_channels(const std::string& name, const Shape& shape, const compile::TextureSpec& spec) {
    const int64_t channels = shape[compile::ImageAxes(name, shape, spec).channel];
    const int64_t end = end_channel(spec, channels);
    if (spec.first_channel < 0 || spec.channel_count < 0 || end > channels || end <= spec.first_channel ||
        end - spec.first_channel > 4) {
        fail(Fault::Shape,
             "{} has {} channels, and a texture feeds 1 to 4 of them; set first_channel and channel_count, or bind a "
             "buffer",
             quote(name), channels);
    }
}

void add_input_texture(std::vector<TextureBinding>& textures, const Shape& shape, const TextureBinding& texture) {
    const compile::TextureSpec& spec = texture.spec;
    const int64_t channels = shape[compile::ImageAxes({}, shape, spec).channel];
    std::erase_if(textures, [&](const TextureBinding& other) {
        return other.spec.first_channel < end_channel(spec, channels) &&
               spec.first_channel < end_channel(other.spec, channels);
    });
    textures.push_back(texture);
    std::ranges::sort(textures, {}, [](const TextureBinding& each) { return each.spec.first_channel; });
}

void require_transform(Context& context, const std::string& name, const Binding& binding,
                       const InputTransform& transform, const float* matrices) {
    if (std::ranges::none_of(binding.textures, &TextureBinding::transformed)) {
        fail(Fault::InvalidArgument, "{} takes no transform; bind its texture with TP_TEXTURE_TRANSFORMED first",
             quote(name));
    }
    const bool batch = std::ranges::any_of(binding.textures,
                                           [](const TextureBinding& each) { return each.spec.access.row_transforms; });
    if (!batch && (transform.count != 0 || matrices != nullptr || transform.mapping))
        fail(Fault::InvalidArgument,
             "{} takes one transform; bind its texture with TP_TEXTURE_BATCH to give it several", quote(name));
    if (transform.count < 0 || transform.count > kMostTransforms)
        fail(Fault::InvalidArgument, "{} may have up to {} transforms, not {}", quote(name), kMostTransforms,
             static_cast<uint64_t>(transform.count));
    if (transform.buffer == 0 && transform.count > 0 && matrices == nullptr)
        fail(Fault::InvalidArgument, "the transforms for {} need a 'buffer' or 'matrices'", quote(name));
    if (transform.buffer == 0) return;
    const int64_t bytes = (batch ? transform.count : 1) * kernels::kTransformBytes;
    const int64_t size = checked_buffer_size(context, transform.buffer, name);
    if (transform.offset < 0 || transform.offset % 4 != 0 || transform.offset > size - bytes) {
        fail(Fault::InvalidArgument,
             "the transform for {} needs {} bytes at a multiple of 4, but is at {} in a buffer of {}", quote(name),
             bytes, transform.offset, size);
    }
}

compile::Transform input_mapping(const std::string& name, const Shape& shape, const Binding& binding) {
    const TextureBinding& texture = binding.textures[0];
    if (texture.spec.access.row_transforms)
        fail(Fault::InvalidArgument, "{} has no single mapping, since each row has a transform of its own",
             quote(name));
    if (texture.transformed && binding.transform.buffer != 0)
        fail(Fault::InvalidArgument, "the mapping of {} is in your buffer, on the GPU", quote(name));
    const compile::ImageAxes axes(name, shape, texture.spec);
    return texel_mapping(view_of(texture, binding.transform, {shape[axes.x], shape[axes.y]}));
}

}  // namespace tp::execute
