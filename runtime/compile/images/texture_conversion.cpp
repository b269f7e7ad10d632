#include "runtime/compile/images/texture_conversion.hpp"

#include <algorithm>

#include "runtime/compile/images/colours.hpp"
#include "runtime/model/error.hpp"

namespace tp::compile {
namespace {

using enum ElementType;
using ir::Coords;
using ir::Expr;
using ir::Index;

/// If the layout is unspecified, the last axis is taken for the channels when it is at most this long and the first
/// is longer.
constexpr int64_t kUsualChannels = 16;

/// An 8-bit tensor holds 0..255, or -128..127, unless its convention says otherwise.
ImageConvention convention_for(const std::string& name, ElementType type, ImageConvention convention) {
    if (is_float(type)) return convention;
    if (type != Uint8 && type != Int8) {
        fail(Fault::Type, "{} is {}, but a texture needs a float or 8-bit tensor; bind a buffer instead", quote(name),
             to_string(type));
    }
    if (convention.scale != 1) return convention;
    convention.scale = 255;
    if (type == Int8 && convention.mean == ImageConvention().mean) convention.mean.fill(128);
    return convention;
}

void require_channels(const std::string& name, const ImageConvention& convention, int64_t count) {
    if (count < 1 || count > 4) {
        fail(Fault::Shape,
             "one texture holds 1 to 4 channels, but {} needs {} of it; bind a texture to each range of channels, or a "
             "buffer",
             quote(name), count);
    }
    if (convention.luma && count != 1) fail(Fault::Shape, "luma is one channel, but {} has {}", quote(name), count);
}

Expr component(const ir::Value& texture, Coords place, const Index& channel) {
    place.push_back(channel);
    return load(texture, place);
}

Colour texel(const ir::Value& texture, const Coords& place) {
    return {component(texture, place, 0), component(texture, place, 1), component(texture, place, 2),
            component(texture, place, 3)};
}

/// The two rows or columns of the tensor that one of the picture lies between, for bilinear filtering.
struct Taps {
    Index first = 0;
    Index second = 0;
    /// The weight of the second one.
    Expr share;
    /// Whether the position lies within the tensor at all.
    Expr inside;
};

/// The part of the picture, along one axis, that the whole tensor covers. fit_transform() does the same on the host.
Expr coverage(Fit fit, const ir::Sizes& tensor, const ir::Sizes& picture, int axis) {
    const auto ratio = [&](int which) {
        return ir::length(tensor[which], Float32) / ir::length(picture[which], Float32);
    };
    if (fit != Fit::Crop && fit != Fit::Letterbox) return ir::literal(Float32, 1.0);
    return ratio(axis) / binary(fit == Fit::Crop ? ir::Op::Max : ir::Op::Min, ratio(0), ratio(1));
}

Taps taps(const Index& texel, const ir::Size& picture, const ir::Size& tensor, const Expr& scale) {
    const Expr centre = (cast(texel.expr(), Float32) + 0.5) / ir::length(picture, Float32);
    const Expr uv = (centre - (1 - scale) * 0.5) / scale;
    const Expr position = uv * ir::length(tensor, Float32) - 0.5;
    const Expr whole = unary(ir::Op::Floor, position);
    return {to_index(whole, 0, tensor - 1), to_index(whole + 1, 0, tensor - 1), position - whole,
            less_equal(0, uv) & less_equal(uv, 1)};
}

/// Like the constructor of ImageAxes, but the plan then serves only lengths that give the same axes.
ImageAxes axes_of(const std::string& name, const ir::Sizes& sizes, const TextureSpec& spec) {
    const ImageAxes axes(name, sizes.lengths(), spec);
    const auto settle = [&](const ir::Size& size, std::initializer_list<int64_t> limits) {
        for (const int64_t limit : limits) static_cast<void>(bool{size <= limit});
    };
    if (sizes.size() == 4 && !spec.access.batch) settle(uncounted(sizes[0]), {0, 1});
    // Where the first axis has few channels, it is taken whatever the last one is.
    if (spec.convention.layout == TensorLayout::Unspecified && !surely(sizes[sizes.size() - 3] <= 4)) {
        for (const size_t axis : {sizes.size() - 3, sizes.size() - 1}) settle(sizes[axis], {0, 4, kUsualChannels});
    }
    return axes;
}

Expr mix(const Expr& a, const Expr& b, const Expr& share) {
    return a + (b - a) * share;
}

}  // namespace

ImageAxes::ImageAxes(const std::string& name, const Shape& shape, const TextureSpec& spec) {
    const TensorLayout layout = spec.convention.layout;
    const int rank = static_cast<int>(shape.size());
    if (spec.access.batch && rank != 4)
        fail(Fault::Shape, "{} has the shape {}, but a batch of pictures needs four axes", quote(name),
             to_string(shape));
    if (rank == 3 || (rank == 4 && (spec.access.batch || shape[0] == 1 || shape[0] < 0))) {
        const auto within = [&](int axis, int64_t most) { return shape[axis] >= 1 && shape[axis] <= most; };
        const auto only_last = [&](int64_t most) { return within(rank - 1, most) && !within(rank - 3, most); };
        const bool last = layout == TensorLayout::Unspecified ? only_last(4) || only_last(kUsualChannels)
                                                              : layout == TensorLayout::Nhwc;
        channel = last ? rank - 1 : rank - 3;
        y = last ? rank - 3 : rank - 2;
        x = y + 1;
        if (shape[channel] >= 1) return;
    }
    if (rank == 4 && shape[0] > 1 && !spec.access.batch) {
        fail(Fault::Shape,
             "{} has a batch of {}, but a texture holds one image; set its shape to a batch of 1, bind a buffer, or "
             "bind an input with TP_TEXTURE_BATCH",
             quote(name), shape[0]);
    }
    fail(Fault::Shape,
         "{} has the shape {}, but a texture needs one image with a known number of channels; set its shape, or bind a "
         "buffer",
         quote(name), to_string(shape));
}

Transform fit_transform(Fit fit, Extent tensor, Extent picture) {
    double x = static_cast<double>(tensor.width) / static_cast<double>(picture.width);
    double y = static_cast<double>(tensor.height) / static_cast<double>(picture.height);
    if (!resamples(fit)) return {static_cast<float>(x), 0, 0, 0, static_cast<float>(y), 0};
    const double zoom = fit == Fit::Crop ? std::max(x, y) : std::min(x, y);
    x = fit == Fit::Stretch ? 1 : x / zoom;
    y = fit == Fit::Stretch ? 1 : y / zoom;
    return {static_cast<float>(x),          0, static_cast<float>((1 - x) / 2), 0, static_cast<float>(y),
            static_cast<float>((1 - y) / 2)};
}

void require_fit(const std::string& name, Fit fit, Extent tensor, Extent picture) {
    const bool same = tensor.width == picture.width && tensor.height == picture.height;
    const bool within = picture.width <= tensor.width && picture.height <= tensor.height;
    if (same || (fit == Fit::Pad ? within : resamples(fit) && tensor.width * tensor.height > 0)) return;
    fail(Fault::Shape,
         "the picture for {} is {} by {}, but the tensor is {} wide and {} high; resize it, or choose a fit that "
         "resamples",
         quote(name), picture.width, picture.height, tensor.width, tensor.height);
}

ir::Value from_textures(ir::Builder& builder, const std::string& name, ElementType type, const ir::Sizes& shape,
                        const Textures& textures) {
    const ImageAxes axes = axes_of(name, shape, textures[0]);
    const int64_t total = shape[axes.channel];
    const Coords at = ir::coordinates(shape);
    std::vector<Expr> channels;
    std::optional<Expr> direct;
    for (const TextureSpec& spec : textures) {
        if (spec.first_channel != static_cast<int64_t>(channels.size())) break;
        const ImageConvention convention = convention_for(name, type, spec.convention);
        const int64_t count = spec.channel_count > 0 ? spec.channel_count : total - spec.first_channel;
        require_channels(name, convention, count);
        ir::Sizes extents{shape[axes.y], shape[axes.x], 4};
        Coords place{at[axes.y], at[axes.x]};
        if (spec.access.batch) {
            extents.insert(extents.begin(), uncounted(shape[0]));
            place.insert(place.begin(), at[0]);
        }
        const ir::Value texture = builder.input(name, Float32, extents);
        const std::vector<Expr> raw = texel(texture, place);
        const std::vector<Expr> converted = to_channels(to_model_colour(raw, spec), convention, count);
        channels.insert(channels.end(), converted.begin(), converted.end());
        // With nothing to convert this is a view, which a convolution can read through.
        if (count == total && std::equal(converted.begin(), converted.end(), raw.begin(),
                                         [](const Expr& a, const Expr& b) { return a.key() == b.key(); })) {
            direct = component(texture, place, at[axes.channel]);
        }
    }
    if (static_cast<int64_t>(channels.size()) != total) {
        fail(channels.size() < static_cast<size_t>(total) ? Fault::MissingInput : Fault::Shape,
             "{} has {} channels, but its textures feed the first {}; bind one to each range", quote(name), total,
             channels.size());
    }
    Expr value = direct.value_or(pick(channels, at[axes.channel]));
    const double least = type == Int8 ? -128 : 0;
    if (!is_float(type)) value = unary(ir::Op::Round, minimum(maximum(value, least), least + 255));
    return builder.add(type, shape, ir::Map{cast(value, type)});
}

ir::Value to_texture(ir::Builder& builder, const std::string& name, const ir::Value& tensor, const Textures& textures,
                     const ir::Sizes& picture) {
    const TextureSpec& spec = textures[0];
    const ImageConvention convention = convention_for(name, tensor.type, spec.convention);
    const ImageAxes axes = axes_of(name, tensor.shape, spec);
    const ir::Sizes size{tensor.shape[axes.y], tensor.shape[axes.x]};
    require_channels(name, convention, tensor.shape[axes.channel]);
    const bool filtered = resamples(convention.fit);
    const bool fits = filtered                     ? bool{size[0] * size[1] > 0}
                      : convention.fit == Fit::Pad ? picture[0] <= size[0] && picture[1] <= size[1]
                                                   : picture == size;
    if (!fits) require_fit(name, convention.fit, {size[1].length(), size[0].length()}, {spec.width, spec.height});

    const ir::Sizes shape{picture[0], picture[1], 4};
    const Coords at = ir::coordinates(shape);
    const Taps ys = taps(at[0], picture[0], size[0], coverage(convention.fit, size, picture, 0));
    const Taps xs = taps(at[1], picture[1], size[1], coverage(convention.fit, size, picture, 1));
    std::vector<Expr> channels;
    for (int64_t channel = 0; channel < tensor.shape[axes.channel]; ++channel) {
        const auto element = [&](const Index& y, const Index& x) {
            Coords from(tensor.shape.size(), 0);
            from[axes.channel] = channel;
            from[axes.y] = y;
            from[axes.x] = x;
            return cast(load(tensor, from), Float32);
        };
        const auto row = [&](const Index& y) { return mix(element(y, xs.first), element(y, xs.second), xs.share); };
        channels.push_back(filtered ? mix(row(ys.first), row(ys.second), ys.share) : element(at[0], at[1]));
    }
    std::vector<Expr> colour = from_channels(channels, convention);
    for (int i = 0; i < 3 && convention.fit == Fit::Crop; ++i)
        colour[i] = select(xs.inside & ys.inside, colour[i], ir::literal(Float32, 0.0));
    if (textures.size() > 1) {
        const std::vector<Expr> source =
            to_model_colour(texel(builder.input(name, Float32, shape), {at[0], at[1]}), textures[1]);
        if (convention.luma) colour = with_luma(source, colour);
        if (spec.keep_alpha) colour[3] = source[3];
    }
    return builder.add(Float32, shape, ir::Map{pick(to_stored_colour(colour, spec), at[2])});
}

}  // namespace tp::compile
