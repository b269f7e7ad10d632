// TFLite's convolutions, dense layers, pools and other operators on pictures.
#include <algorithm>
#include <numeric>

#include "editor/importer/tflite/subgraph.hpp"

namespace tp::importer::tflite {
namespace {

Attribute padding_of(fb::Padding padding) {
    return {"auto_pad", std::string(padding == fb::Padding::SAME ? "SAME_UPPER" : "VALID")};
}

TensorIndex picture(Node& n, int64_t i = 0) {
    n.is_planar = true;
    return n.in(i);
}

TensorIndex bias(Node& n, int64_t i) {
    return n.has(i) ? n.plain(i) : n.w.omitted();
}

/// `order` makes the weights [outputs, inputs of a group, height, width].
template <typename Options>
void convolve(Node& n, const Shape& order) {
    const auto& options = n.options<Options>();
    const int64_t channels = n.extents(0, 4)[3];
    const int64_t per_group = n.extents(1, 4)[order[1]];
    const Attributes attributes{padding_of(options.padding()),
                                {"strides", Shape{options.stride_h(), options.stride_w()}},
                                {"dilations", Shape{options.dilation_h_factor(), options.dilation_w_factor()}},
                                {"group", channels > 0 && per_group > 0 ? channels / per_group : 1}};
    n.give(n.w.op("Conv", {picture(n), n.permuted(1, order), bias(n, 2)}, attributes),
           options.fused_activation_function());
}

void conv_3d(Node& n) {
    const auto& options = n.options<fb::Conv3DOptions>();
    const Attributes attributes{
        padding_of(options.padding()),
        {"strides", Shape{options.stride_d(), options.stride_h(), options.stride_w()}},
        {"dilations", Shape{options.dilation_d_factor(), options.dilation_h_factor(), options.dilation_w_factor()}}};
    const TensorIndex y =
        n.w.op("Conv", {n.permuted(0, {0, 4, 1, 2, 3}), n.permuted(1, {4, 3, 0, 1, 2}), bias(n, 2)}, attributes);
    n.give(n.w.transpose(y, {0, 2, 3, 4, 1}), options.fused_activation_function());
}

/// The result has the shape that the file declares. Its padding is that of the convolution which leads back from it.
TensorIndex convolve_transposed(Node& n, int64_t input, int64_t offsets, bool same, const Shape& strides) {
    const Shape from = n.extents(input, 4);
    const Shape kernel = n.extents(1, 4);
    const std::vector<Dimension> to = n.result().shape.value();
    Attributes attributes{{"strides", strides}};
    if (to.size() != 4 || std::min({from[1], from[2], to[1].size, to[2].size, strides[0], strides[1]}) <= 0) {
        attributes.push_back(padding_of(same ? fb::Padding::SAME : fb::Padding::VALID));
    } else {
        Shape pads(4);
        Shape extra(2);
        for (const size_t axis : {0, 1}) {
            const int64_t size = to[axis + 1].size;
            const int64_t taps = kernel[axis + 1];
            pads[axis] =
                same ? std::max<int64_t>((ceil_div(size, strides[axis]) - 1) * strides[axis] + taps - size, 0) / 2 : 0;
            const int64_t after = (from[axis + 1] - 1) * strides[axis] + taps - size - pads[axis];
            (after >= 0 ? pads[axis + 2] : extra[axis]) = std::abs(after);
        }
        attributes.insert(attributes.end(), {{"pads", pads}, {"output_padding", extra}});
    }
    return n.w.op("ConvTranspose", {picture(n, input), n.permuted(1, {3, 0, 1, 2}), bias(n, offsets)}, attributes);
}

void transpose_conv(Node& n) {
    GraphWriter& w = n.w;
    const auto& options = n.options<fb::TransposeConvOptions>();
    TensorIndex y =
        convolve_transposed(n, 2, 3, options.padding() == fb::Padding::SAME, {options.stride_h(), options.stride_w()});
    // A shape that is computed must be the one that the padding gives. Reshaping refuses any other.
    if (!n.operand(0).weights) y = w.op("Reshape", {y, w.concat({w.integers({0, 0}), w.slice(n.list(0), 0, 1, 3)}, 0)});
    n.give(y, options.fused_activation_function());
}

/// MediaPipe's options are three int32: the padding, which is 1 for "same", and the strides along the width and height.
void transpose_conv_with_bias(Node& n) {
    const Bytes options = n.conversion.file.custom_options(n.op);
    if (options.size() < 12) reject("it lacks its padding and strides");
    const Shape given = Array{ElementType::Int32, {3}, options.slice(0, 12)}.integers();
    n.give(convolve_transposed(n, 0, 2, given[0] == 1, {given[2], given[1]}));
}

void fully_connected(Node& n) {
    GraphWriter& w = n.w;
    const auto& options = n.options<fb::FullyConnectedOptions>();
    if (options.weights_format() != 0) Node::refuse("shuffled weights");
    const int64_t depth = n.extents(1, 2)[1];
    const std::vector<Dimension> shape = n.declared(0).shape.value();
    const bool is_ready = options.keep_num_dims() || (shape.size() == 2 && shape[1].size == depth);
    TensorIndex x = n.plain(0);
    if (!is_ready) x = quantised_like(w.model, x, w.reshape(x, {-1, depth}));
    const TensorIndex y = w.op("MatMul", {x, n.permuted(1, {1, 0})});
    n.give(n.has(2) ? w.op("Add", {y, n.plain(2)}) : y, options.fused_activation_function());
}

void batch_matmul(Node& n) {
    const auto operand = [&](int64_t i, bool is_transposed) {
        if (!is_transposed) return n.plain(i);
        Shape order(std::max<size_t>(n.declared(i).shape->size(), 2));
        std::iota(order.begin(), order.end(), 0);
        std::swap(order.back(), order[order.size() - 2]);
        return n.permuted(i, order);
    };
    const auto& options = n.options<fb::BatchMatMulOptions>();
    n.give(n.w.op("MatMul", {operand(0, options.adj_x()), operand(1, options.adj_y())}));
}

TensorIndex pooled(Node& n, const char* type, TensorIndex x) {
    const auto& options = n.options<fb::Pool2DOptions>();
    const Shape window{options.filter_height(), options.filter_width()};
    const Shape size = n.extents(0, 4);
    const bool has_one_window =
        options.padding() == fb::Padding::VALID || (options.stride_h() >= size[1] && options.stride_w() >= size[2]);
    if (window == Shape{size[1], size[2]} && has_one_window) return n.w.op(std::string("Global") + type, {x});
    return n.w.op(type, {x},
                  {padding_of(options.padding()),
                   {"kernel_shape", window},
                   {"strides", Shape{options.stride_h(), options.stride_w()}}});
}

void pool(Node& n, const char* type) {
    n.give(pooled(n, type, picture(n)), n.options<fb::Pool2DOptions>().fused_activation_function());
}

void l2_pool(Node& n) {
    const TensorIndex mean = pooled(n, "AveragePool", n.w.op("Mul", {picture(n), picture(n)}));
    n.give(n.w.op("Sqrt", {mean}), n.options<fb::Pool2DOptions>().fused_activation_function());
}

template <typename Options>
void resize(Node& n, const std::string& mode) {
    GraphWriter& w = n.w;
    const auto& options = n.options<Options>();
    const std::string mapping = options.align_corners()        ? "align_corners"
                                : options.half_pixel_centers() ? "half_pixel"
                                                               : "asymmetric";
    if (options.align_corners() && options.half_pixel_centers())
        Node::refuse("both aligned corners and half-pixel centres");
    n.give(w.op("Resize", {picture(n), w.omitted(), w.omitted(), n.list(1)},
                {{"mode", mode},
                 {"axes", Shape{2, 3}},
                 {"coordinate_transformation_mode", mapping},
                 {"nearest_mode", std::string(mapping == "asymmetric" ? "floor" : "round_prefer_ceil")}}));
}

template <typename Options>
void move_blocks(Node& n, const char* type) {
    n.give(n.w.op(type, {picture(n)}, {{"blocksize", int64_t{n.options<Options>().block_size()}}}));
}

/// ONNX divides alpha by the number of channels that are summed.
void local_response_normalization(Node& n) {
    const auto& options = n.options<fb::LocalResponseNormalizationOptions>();
    const int64_t size = 2 * int64_t{options.radius()} + 1;
    n.give(n.w.op("LRN", {picture(n)},
                  {{"size", size},
                   {"alpha", options.alpha() * static_cast<float>(size)},
                   {"beta", options.beta()},
                   {"bias", options.bias()}}));
}

constexpr Converter kConverters[] = {
    {"CONV_2D",
     [](Node& n) {
         convolve<fb::Conv2DOptions>(n, {0, 3, 1, 2});
     }},
    {"DEPTHWISE_CONV_2D",
     [](Node& n) {
         convolve<fb::DepthwiseConv2DOptions>(n, {3, 0, 1, 2});
     }},
    {"CONV_3D", conv_3d},
    {"TRANSPOSE_CONV", transpose_conv},
    {"Convolution2DTransposeBias", transpose_conv_with_bias},
    {"FULLY_CONNECTED", fully_connected},
    {"BATCH_MATMUL", batch_matmul},
    {"AVERAGE_POOL_2D", [](Node& n) { pool(n, "AveragePool"); }},
    {"MAX_POOL_2D", [](Node& n) { pool(n, "MaxPool"); }},
    {"L2_POOL_2D", l2_pool},
    {"RESIZE_BILINEAR", [](Node& n) { resize<fb::ResizeBilinearOptions>(n, "linear"); }},
    {"RESIZE_NEAREST_NEIGHBOR", [](Node& n) { resize<fb::ResizeNearestNeighborOptions>(n, "nearest"); }},
    {"DEPTH_TO_SPACE", [](Node& n) { move_blocks<fb::DepthToSpaceOptions>(n, "DepthToSpace"); }},
    {"SPACE_TO_DEPTH", [](Node& n) { move_blocks<fb::SpaceToDepthOptions>(n, "SpaceToDepth"); }},
    {"LOCAL_RESPONSE_NORMALIZATION", local_response_normalization},
};

}  // namespace

std::span<const Converter> layer_converters() {
    return kConverters;
}

}  // namespace tp::importer::tflite
