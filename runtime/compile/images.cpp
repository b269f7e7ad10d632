#include "runtime/compile/images.hpp"

#include "runtime/model/error.hpp"

namespace tp::compile {
namespace {

void require_fit(const std::string& name, ElementType type, const Shape& shape, const TextureSpec& texture) {
    const ImageAxes axes(name, shape, texture.layout);
    if (!is_float(type)) {
        fail(Fault::Type, "{} is {}, but a texture needs a float tensor; bind a buffer instead", quote(name),
             to_string(type));
    }
    if (shape[axes.x] != texture.width || shape[axes.y] != texture.height) {
        fail(Fault::Shape,
             "the texture bound to {} is {} by {}, but the tensor is {} wide and {} high; resize the texture",
             quote(name), texture.width, texture.height, shape[axes.x], shape[axes.y]);
    }
}

}  // namespace

ImageAxes::ImageAxes(const std::string& name, const Shape& shape, TensorLayout layout) {
    const int rank = static_cast<int>(shape.size());
    const auto is_channels = [&](int axis) { return shape[axis] >= 1 && shape[axis] <= 4; };
    if (rank == 3 || (rank == 4 && (shape[0] == 1 || shape[0] < 0))) {
        const bool only_last = is_channels(rank - 1) && !is_channels(rank - 3);
        const bool last = layout == TensorLayout::Nhwc || (layout == TensorLayout::Unspecified && only_last);
        channel = last ? rank - 1 : rank - 3;
        y = last ? rank - 3 : rank - 2;
        x = y + 1;
        if (is_channels(channel)) return;
    }
    fail(Fault::Shape, "{} has the shape {}, but a texture needs one image of 1 to 4 channels; bind a buffer instead",
         quote(name), to_string(shape));
}

ir::Value from_texture(ir::Builder& builder, const std::string& name, const Port& tensor, const TextureSpec& texture) {
    require_fit(name, tensor.type, tensor.shape, texture);
    const ImageAxes axes(name, tensor.shape, texture.layout);
    const ir::Value texels = builder.input(name, ElementType::Float32, {texture.height, texture.width, 4});
    return builder.map(tensor.shape, [&](const ir::Coords& at) {
        return cast(load(texels, {at[axes.y], at[axes.x], at[axes.channel]}), tensor.type);
    });
}

ir::Value to_texture(ir::Builder& builder, const std::string& name, const ir::Value& tensor,
                     const TextureSpec& texture) {
    require_fit(name, tensor.type, tensor.shape, texture);
    const ImageAxes axes(name, tensor.shape, texture.layout);
    const int64_t channels = tensor.shape[axes.channel];
    return builder.map({texture.height, texture.width, 4}, [&](const ir::Coords& at) {
        ir::Coords from(tensor.shape.size(), 0);
        from[axes.y] = at[0];
        from[axes.x] = at[1];
        from[axes.channel] = clamp(at[2], 0, channels - 1);
        const ir::Expr absent = cast(at_least(at[2], 3), ElementType::Float32);
        return select(at_least(at[2], channels == 1 ? 3 : channels), absent,
                      cast(load(tensor, from), ElementType::Float32));
    });
}

}  // namespace tp::compile
