#include "runtime/execute/bindings/binding.hpp"

#include <algorithm>
#include <cmath>

#include "runtime/kernels/kernel.hpp"
#include "runtime/model/error.hpp"

namespace tp::execute {
namespace {

static_assert(sizeof(TextureView) == kernels::kViewBytes);

/// Null if the format can be used.
const char* refusal_of(const gl::Format* format, bool written) {
    if (format == nullptr) return "is unknown; use one of OpenGL 4.3's, such as RGBA8";
    if (format->kind == gl::Format::Integer)
        return "holds integers and not colours; use a normalised or float format, or bind a buffer";
    if (format->kind == gl::Format::Unsized) return "has no size; use a sized format, such as R8 or RGBA16F";
    return written && format->image == 0 ? "can only be an input; tensorpass.h lists the formats of outputs" : nullptr;
}

gl::MipLevel usable_level(graph::Queue& queue, const std::string& name, const gl::TexturePlace& corner, bool written) {
    const std::optional<gl::MipLevel> level =
        gl::inspect_texture(queue.state(), corner.target, corner.texture, corner.level);
    if (!level) {
        fail(Fault::InvalidArgument, "{}, given for {}, is not the name of a {} texture", corner.texture, quote(name),
             gl::target_name(corner.target));
    }
    if (level->width == 0 || corner.layer < 0 || corner.layer >= level->layers) {
        fail(Fault::InvalidArgument, "the texture for {} has no level {}, layer {}; give it storage first", quote(name),
             corner.level, corner.layer);
    }
    if (const char* reason = refusal_of(level->format, written))
        fail(Fault::Type, "the texture for {} has the format {}, which {}", quote(name),
             gl::format_name(level->format_id), reason);
    if (!level->readable) {
        fail(Fault::InvalidArgument,
             "level {} of the texture for {} is outside its base and max levels, or its mipmaps are incomplete",
             corner.level, quote(name));
    }
    return *level;
}

compile::Texels texels_of(const gl::Format& format, ColourSpace stated) {
    if (format.kind == gl::Format::Depth) return compile::Texels::Depth;
    if (format.kind == gl::Format::Srgb) return compile::Texels::Decoded;
    const bool linear =
        stated == ColourSpace::AsStored ? format.kind != gl::Format::Normalised : stated == ColourSpace::Linear;
    return linear ? compile::Texels::Linear : compile::Texels::Srgb;
}

std::string describe_change(graph::Queue& queue, const TextureBinding& texture) {
    const gl::TexturePlace& corner = texture.corner;
    const gl::MipLevel now = gl::measure_level(queue.state(), corner.target, corner.texture, corner.level);
    if (now.width == 0 || corner.layer + texture.layers > now.layers)
        return "texture has been deleted, or has lost the level or layer";
    if (now.format_id != texture.level.format_id) {
        return fmt::format("texture had the format {} when it was bound, and now has {}",
                           gl::format_name(texture.level.format_id), gl::format_name(now.format_id));
    }
    const bool fits = texture.whole_level
                          ? now.width == texture.width && now.height == texture.height
                          : corner.x + texture.width <= now.width && corner.y + texture.height <= now.height;
    return fits ? ""
                : fmt::format("texture was {} by {} when it was bound, and is now {} by {}", texture.level.width,
                              texture.level.height, now.width, now.height);
}

std::string describe_change(graph::Queue& queue, const char* what, gl::Name buffer, int64_t end) {
    const int64_t size = buffer == 0 ? end : gl::buffer_size(queue.state(), buffer);
    if (size < 0) return fmt::format("{} has been deleted", what);
    return size >= end ? "" : fmt::format("{} has shrunk to {} bytes, and {} are needed", what, size, end);
}

/// Turns a matrix that leads to texel coordinates into one that leads to the picture's (u, v). texel_mapping() does the
/// reverse.
compile::Transform picture_mapping(const compile::Transform& m, const TextureBinding& texture) {
    const bool flip = texture.spec.convention.flip;
    const auto width = static_cast<float>(texture.width);
    const auto height = static_cast<float>(flip ? -texture.height : texture.height);
    const auto top = static_cast<float>(texture.corner.y + (flip ? texture.height : 0));
    return {m[0] / width,  m[1] / width,  (m[2] - static_cast<float>(texture.corner.x)) / width,
            m[3] / height, m[4] / height, (m[5] - top) / height};
}

}  // namespace

std::string describe_change(graph::Queue& queue, const Binding& binding, int64_t bytes) {
    std::string change = describe_change(queue, "buffer", binding.host.name, binding.host.offset + round_up(bytes, 4));
    if (change.empty()) change = describe_change(queue, "count's buffer", binding.count.name, binding.count.offset + 4);
    for (const TextureBinding& texture : binding.textures) {
        if (change.empty() && !texture.own) change = describe_change(queue, texture);
        if (change.empty() && texture.transformed) {
            const int64_t count = texture.spec.access.batch ? binding.transform.count : 1;
            change = describe_change(queue, "transform's buffer", binding.transform.buffer,
                                     binding.transform.offset + count * kernels::kTransformBytes);
        }
    }
    return change;
}

bool same_host_objects(const Binding& a, const Binding& b) {
    const auto name = [](const TextureBinding& texture) { return texture.own ? 0 : texture.corner.texture; };
    return a.host.name == b.host.name && std::ranges::equal(a.textures, b.textures, {}, name, name);
}

TextureBinding examine_texture(graph::Queue& queue, const std::string& name, const TextureRequest& request,
                               bool written) {
    const gl::TexturePlace& corner = request.corner;
    const gl::MipLevel level = usable_level(queue, name, corner, written);
    const bool whole = request.width == 0;
    const int width = whole ? level.width : request.width;
    const int height = whole ? level.height : request.height;
    if (corner.x < 0 || corner.y < 0 || width < 1 || height < 1 || corner.x > level.width - width ||
        corner.y > level.height - height) {
        fail(Fault::Shape, "the rectangle for {} is {} by {} at ({}, {}), but its texture is {} by {}", quote(name),
             width, height, corner.x, corner.y, level.width, level.height);
    }
    const bool distance = request.depths != std::array<float, 2>{};
    if (distance && !(request.depths[0] > 0 && request.depths[1] > 0 && request.depths[0] != request.depths[1])) {
        fail(Fault::InvalidArgument, "depth_near and depth_far for {} must be two different distances above 0",
             quote(name));
    }
    if (written ? distance || request.transformed || request.batch || request.area || request.first_channel != 0 ||
                      request.channel_count != 0
                : request.source != 0 || request.keep_alpha) {
        fail(Fault::InvalidArgument, "{} is an {}, but its texture has settings that only an {} can have", quote(name),
             written ? "output" : "input", written ? "input" : "output");
    }
    if (request.keep_alpha && request.source == 0)
        fail(Fault::InvalidArgument, "keeping alpha for {} needs a source texture", quote(name));
    const bool array = corner.target == gl::TextureTarget::Array2D;
    if (request.batch && !array && !request.transformed)
        fail(Fault::InvalidArgument, "a batch of pictures for {} needs an array texture, or TP_TEXTURE_TRANSFORMED",
             quote(name));

    const gl::Format& format = *level.format;
    compile::TextureSpec spec{.convention = request.convention,
                              .texels = distance ? compile::Texels::Depth : texels_of(format, request.colour_space),
                              .components = request.yuv ? 3 : format.components,
                              .normalised = format.kind != gl::Format::Float,
                              .first_channel = request.first_channel,
                              .channel_count = request.channel_count,
                              .width = written ? width : 0,
                              .height = written ? height : 0,
                              .keep_alpha = request.keep_alpha};
    if (written) {
        spec.access = {.image_format = format.image, .image_qualifier = format.qualifier};
    } else {
        using enum kernels::TextureAccess::Decoding;
        const bool resampled = request.transformed || compile::resamples(request.convention.fit);
        spec.access = {.array = array,
                       .resampled = resampled,
                       .area = resampled && request.area,
                       .decoding = request.yuv ? Yuv
                                   : distance  ? Distance
                                               : None,
                       .batch = request.batch,
                       .row_transforms = request.batch && request.transformed};
    }
    return {corner,
            width,
            height,
            level,
            spec,
            request.transformed,
            request.depths,
            whole,
            request.batch ? level.layers - corner.layer : 1,
            request.yuv.value_or(YuvView())};
}

TextureBinding examine_source(graph::Queue& queue, const std::string& name, const TextureRequest& request) {
    TextureRequest source{.corner = {.texture = request.source}, .convention = request.convention};
    source.convention.fit = Fit::Stretch;
    return examine_texture(queue, name, source, false);
}

TextureView view_of(const TextureBinding& texture, const InputTransform& transform, compile::Extent tensor) {
    const ImageConvention& convention = texture.spec.convention;
    TextureView view{
        texture.transformed ? transform.matrix : fit_transform(convention.fit, tensor, {texture.width, texture.height}),
        {1 / static_cast<float>(tensor.width), 1 / static_cast<float>(tensor.height)},
        {texture.corner.x, texture.corner.y, texture.width, texture.height},
        {texture.level.lod, texture.corner.layer, convention.flip, texture.corner.layer + texture.layers - 1},
        {},
        texture.yuv};
    if (texture.spec.access.row_transforms)
        view.matrix = transform.mapping ? picture_mapping(*transform.mapping, texture) : InputTransform().matrix;
    if (texture.depths[0] != 0) view.depth = {1 / texture.depths[0], 1 / texture.depths[1]};
    return view;
}

compile::Transform texel_mapping(const TextureView& view) {
    const compile::Transform& m = view.matrix;
    const auto width = static_cast<float>(view.rect[2]);
    const auto height = static_cast<float>(view.place[2] ? -view.rect[3] : view.rect[3]);
    const auto top = static_cast<float>(view.rect[1] + (view.place[2] ? view.rect[3] : 0));
    return {m[0] * width,  m[1] * width,  m[2] * width + static_cast<float>(view.rect[0]),
            m[3] * height, m[4] * height, m[5] * height + top};
}

}  // namespace tp::execute
