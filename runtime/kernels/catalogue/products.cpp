// The kernel families of convolutions and matrix products: which kernel runs each, and the layouts that it wants.
#include "runtime/kernels/catalogue/products.hpp"

#include "runtime/ir/primitives/conv.hpp"
#include "runtime/ir/primitives/matmul.hpp"
#include "runtime/kernels/families.hpp"

namespace tp::kernels {
namespace {

/// The number of pixels that a layer is assumed to have under free extents, so that a resize keeps its programs.
constexpr int64_t kAssumedPixels = 4096;

int channel_axis(const ir::Definition& product) {
    return product.as<ir::Product>()->channel_axis(product.value);
}

/// Calls `write` with the tuning for a layer of this size. A small layer gets smaller tiles, which compile faster.
std::optional<Kernel> write_for_size(decltype(Family::write) write, const Target& given, const Task& task,
                                     const ir::Definition& product) {
    int64_t work = multiply_adds(given.program, product);
    if (given.free_extents)
        work = work / product.value.count() * product.value.shape[channel_axis(product)] * kAssumedPixels;
    Device device = given.device;
    if (Tuning& tuning = device.tuning; work < tuning.large_layer) {
        for (int* size :
             {&tuning.step_size, &tuning.dense.max_area, &tuning.matrix.max_area, &tuning.depthwise.max_area})
            *size /= 2;
    }
    return write({given.program, given.placements, device, given.free_extents, given.track_footprints, given.by_rows},
                 task, product);
}

bool is_tiled_type(ElementType type) {
    return type == ElementType::Float32 || type == ElementType::Float16 || type == ElementType::Int32;
}

Layout channels_innermost(const ir::Definition& product) {
    return Layout::packed(product.value.rank(), channel_axis(product));
}

Layout matmul_operand_layout(const ir::Program& program, const ir::Definition& product, int operand) {
    const int rank = program.value(product.primitive->operands()[operand]).rank();
    return Layout::packed(rank, rank - 1);
}

Layout conv_operand_layout(const ir::Program& /*program*/, const ir::Definition& product, int operand) {
    if (operand == 0) return channels_innermost(product);
    // Weights lie in the order of the kernels' loops: taps, input channels, output channels.
    Layout layout;
    for (int axis = 2; axis < product.value.rank(); ++axis) layout.order.push_back(axis);
    const int outputs = product.as<ir::Conv>()->geometry.transposed ? 1 : 0;
    layout.order.insert(layout.order.end(), {1 - outputs, outputs});
    return layout;
}

std::optional<Kernel> write_any_conv(const Target& target, const Task& task, const ir::Definition& product) {
    return write_for_size(is_pointwise(target.program, product) ? write_matmul : write_conv, target, task, product);
}

std::optional<Kernel> write_any_matmul(const Target& target, const Task& task, const ir::Definition& product) {
    return write_for_size(write_matmul, target, task, product);
}

bool accepts_conv(const ir::Program& program, const ir::Definition& product) {
    return is_tiled_type(product.value.type) && conv_has_kernel(program, product);
}

bool accepts_matmul(const ir::Program& program, const ir::Definition& product) {
    const int64_t depth = program.value(product.as<ir::MatMul>()->a).shape.back();
    return is_tiled_type(product.value.type) && depth <= 4 * kMaxLoopSteps;
}

}  // namespace

constinit const Family kConvFamily{.primitive = typeid(ir::Conv),
                                   .write = write_any_conv,
                                   .accepts = accepts_conv,
                                   .operand_layout = conv_operand_layout,
                                   .result_layout = channels_innermost};

constinit const Family kMatMulFamily{.primitive = typeid(ir::MatMul),
                                     .write = write_any_matmul,
                                     .accepts = accepts_matmul,
                                     .operand_layout = matmul_operand_layout,
                                     .result_layout = channels_innermost,
                                     .reuse_follows_extents = true};

}  // namespace tp::kernels
