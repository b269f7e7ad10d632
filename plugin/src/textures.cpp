#include <cmath>

#include "plugin/src/boundary.hpp"
#include "tensorpass_inspect.h"

// Pictures in and out: conventions, textures, camera frames and transforms.
using namespace tp;
using namespace tp::plugin;
using execute::Instance;
using execute::Ports;

namespace {

/// An asset has the same limit on this field of a convention.
constexpr uint32_t kLargestMultiple = 1 << 16;

/// Converts the host's convention, or gives the asset's if the pointer is null.
ImageConvention convention_from(const Instance& self, const char* name, const tp_convention* pointer) {
    if (pointer == nullptr) return self.source()->convention(name);
    const tp_convention given = read_struct(pointer, "convention");
    checked_flags(given.flags, TP_IMAGE_HDR, "convention->flags");
    ImageConvention result{
        .layout = checked_enum<TensorLayout>(given.layout, TP_LAYOUT_NHWC, "convention->layout"),
        .bgr = (given.flags & TP_IMAGE_BGR) != 0,
        .luma = (given.flags & TP_IMAGE_LUMA) != 0,
        .flip = (given.flags & TP_IMAGE_FLIP) != 0,
        .hdr = (given.flags & TP_IMAGE_HDR) != 0,
        .colour_space = checked_enum<ColourSpace>(given.colour_space, TP_COLOUR_LINEAR, "convention->colour_space"),
        .scale = given.scale == 0 ? 1 : given.scale,
        .fit = checked_enum<Fit>(given.fit, TP_FIT_PAD, "convention->fit"),
        .multiple = static_cast<int32_t>(std::max(given.multiple, 1U))};
    bool finite = std::isfinite(given.scale);
    for (size_t i = 0; i < result.mean.size(); ++i) {
        result.mean[i] = given.mean[i];
        result.deviation[i] = given.deviation[i] == 0 ? 1 : given.deviation[i];
        finite = finite && std::isfinite(given.mean[i]) && std::isfinite(given.deviation[i]);
    }
    if (!finite || given.multiple > kLargestMultiple) {
        fail(Fault::InvalidArgument,
             "the convention for {} needs a finite scale, mean and deviation, and a multiple of at most {}",
             quote(name), kLargestMultiple);
    }
    return result;
}

tp_convention convention_to(const ImageConvention& stored) {
    const auto flag = [](bool set, uint32_t bit) { return set ? bit : 0; };
    tp_convention result{.flags = flag(stored.bgr, TP_IMAGE_BGR) | flag(stored.luma, TP_IMAGE_LUMA) |
                                  flag(stored.flip, TP_IMAGE_FLIP) | flag(stored.hdr, TP_IMAGE_HDR),
                         .layout = static_cast<tp_layout>(stored.layout),
                         .colour_space = static_cast<tp_colour_space>(stored.colour_space),
                         .scale = stored.scale,
                         .fit = static_cast<tp_fit>(stored.fit),
                         .multiple = static_cast<uint32_t>(stored.multiple)};
    std::ranges::copy(stored.mean, result.mean);
    std::ranges::copy(stored.deviation, result.deviation);
    return result;
}

gl::TextureTarget checked_target(const char* name, uint32_t target) {
    if (target == 0) return gl::TextureTarget::Plain2D;
    if (const std::optional<gl::TextureTarget> found = gl::find_target(target)) return *found;
    fail(Fault::InvalidArgument, "the target for {} is {:#x}, but must be {} or {}; make a texture view of that kind",
         quote(name), target, gl::target_name(gl::TextureTarget::Plain2D), gl::target_name(gl::TextureTarget::Array2D));
}

execute::TextureRequest with_flags(execute::TextureRequest request, uint32_t flags) {
    checked_flags(flags, TP_TEXTURE_AREA, "desc->flags");
    request.transformed = (flags & TP_TEXTURE_TRANSFORMED) != 0;
    request.keep_alpha = (flags & TP_TEXTURE_KEEP_ALPHA) != 0;
    request.batch = (flags & TP_TEXTURE_BATCH) != 0;
    request.area = (flags & TP_TEXTURE_AREA) != 0;
    return request;
}

execute::Frame frame_from(const tp_image_desc& given) {
    const auto yuv = checked_enum<tp_yuv>(given.yuv, TP_YUV_BT709_FULL, "desc->yuv");
    return {.format = checked_enum<execute::Frame::Format>(given.format, TP_PIXELS_YUYV, "desc->format"),
            .width = given.width,
            .height = given.height,
            .pixels = static_cast<const std::byte*>(required(given.pixels, "desc->pixels")),
            .chroma = {static_cast<const std::byte*>(given.chroma[0]), static_cast<const std::byte*>(given.chroma[1])},
            .pitch = given.row_pitch,
            .chroma_pitch = given.chroma_pitch,
            .bt709 = yuv == TP_YUV_BT709 || yuv == TP_YUV_BT709_FULL,
            .full_range = yuv == TP_YUV_BT601_FULL || yuv == TP_YUV_BT709_FULL};
}

}  // namespace

tp_status tp_inspect_convention(tp_instance instance, const char* input, tp_convention* convention, tp_error* error) {
    return with_instance(instance, error, [&](Instance& self) {
        const auto& textures = self.ports().bindings()[port_named(self, input, Ports::kInputs)].textures;
        write_struct(convention, "convention",
                     convention_to(textures.empty() ? self.source()->convention(input) : textures[0].spec.convention));
    });
}

tp_status tp_model_get_convention(tp_model model, const char* name, tp_convention* convention, tp_error* error) {
    return guarded(model.context, error, [&] {
        const std::shared_ptr<execute::ModelSource> source = resolve(model);
        const auto has_it = [&](const std::vector<Tensor>& tensors) {
            return std::ranges::count(tensors, required(name, "name"), &Tensor::name) > 0;
        };
        if (!has_it(source->inputs()) && !has_it(source->outputs()))
            fail(Fault::UnknownName, "the model has no input or output named {}", quote(name));
        write_struct(convention, "convention", convention_to(source->convention(name)));
    });
}

tp_status tp_instance_bind_texture(tp_instance instance, const char* name, const tp_texture_desc* desc,
                                   tp_error* error) {
    if (desc == nullptr) return tp_instance_bind_buffer(instance, name, nullptr, error);
    return with_instance(instance, error, [&](Instance& self) {
        const size_t port = port_named(self, name, Ports::kAll);
        const tp_texture_desc given = read_struct(desc, "desc");
        const execute::TextureRequest request{
            .corner = {checked_target(name, given.target), given.texture, given.level, given.layer, given.rect.x,
                       given.rect.y},
            .width = given.rect.width,
            .height = given.rect.height,
            .convention = convention_from(self, name, given.convention),
            .colour_space = checked_enum<ColourSpace>(given.colour_space, TP_COLOUR_LINEAR, "desc->colour_space"),
            .first_channel = static_cast<int>(given.first_channel),
            .channel_count = static_cast<int>(given.channel_count),
            .depths = {given.depth_near, given.depth_far},
            .source = given.source};
        self.ports().bind_texture(port, with_flags(request, given.flags), barriers_for(given.next_use));
        self.rebound(port);
    });
}

tp_status tp_instance_write_image(tp_instance instance, const char* input, const tp_image_desc* desc, tp_error* error) {
    return with_instance(instance, error, [&](Instance& self) {
        const size_t port = port_named(self, input, Ports::kInputs);
        const tp_image_desc given = read_struct(desc, "desc");
        const execute::TextureRequest request =
            with_flags({.convention = convention_from(self, input, given.convention)}, given.flags);
        if (given.source.context == nullptr && given.source_input == nullptr)
            return self.write_image(port, frame_from(given), request);
        if (given.source.context != instance.context)
            fail(Fault::InvalidArgument, "'desc->source' must be an instance of the same context");
        Instance& source = resolve(given.source);
        self.bind_image(
            port, source.image(source.ports().find(required(given.source_input, "desc->source_input"), Ports::kInputs)),
            request);
    });
}

tp_status tp_instance_set_transform(tp_instance instance, const char* input, const tp_transform_desc* desc,
                                    tp_error* error) {
    return with_instance(instance, error, [&](Instance& self) {
        const tp_transform_desc given = read_struct(desc, "desc");
        execute::InputTransform transform{std::to_array(given.matrix), given.buffer, static_cast<int64_t>(given.offset),
                                          static_cast<int64_t>(given.count)};
        if (given.mapping != nullptr)
            std::copy_n(given.mapping, transform.matrix.size(), transform.mapping.emplace().begin());
        self.ports().set_transform(port_named(self, input, Ports::kInputs), std::move(transform), given.matrices);
    });
}

tp_status tp_instance_get_mapping(tp_instance instance, const char* input, float matrix[6], tp_error* error) {
    return with_instance(instance, error, [&](Instance& self) {
        std::ranges::copy(self.ports().mapping(port_named(self, input, Ports::kInputs)), required(matrix, "matrix"));
    });
}
