// The kernel families of convolutions and matrix products: which kernel runs each, and the layouts that it wants.
#include "runtime/kernels/catalogue/products/products.hpp"

#include "runtime/ir/primitives/conv.hpp"
#include "runtime/ir/primitives/matmul.hpp"
#include "runtime/kernels/catalogue/products/matrices.hpp"
#include "runtime/kernels/families.hpp"

namespace tp::kernels {
namespace {

/// The number of pixels that a layer is assumed to have where they are not fixed.
constexpr int64_t kAssumedPixels = 4096;

int channel_axis(const ir::Definition& product) {
    return product.as<ir::Product>()->channel_axis(product.value);
}

/// Calls `write` with the tuning for a layer of this size. A small layer gets smaller tiles, which compile faster.
std::optional<Kernel> write_for_size(decltype(Family::write) write, const Target& given, const Task& task,
                                     const ir::Definition& product) {
    const Size all = multiply_adds(given.program, product);
    const Size pixels = product.value.count() / product.value.shape[channel_axis(product)];
    const int64_t assumed = given.few_rows > 0 ? given.few_rows : kAssumedPixels;
    const int64_t work = all.is_fixed() ? all.length() : all.typical() / pixels.typical() * assumed;
    Device device = given.device;
    if (Tuning& tuning = device.tuning; work < tuning.large_layer) {
        for (int* size :
             {&tuning.step_size, &tuning.dense.max_area, &tuning.matrix.max_area, &tuning.depthwise.max_area})
            *size /= 2;
    }
    return write(given.on(device), task, product);
}

bool is_tiled_type(ElementType type) {
    return type == ElementType::Float32 || type == ElementType::Float16 || type == ElementType::Int32;
}

Layout channels_innermost(const ir::Definition& product) {
    return Layout::packed(product.value.rank(), channel_axis(product));
}

Layout matmul_operand_layout(const ir::Program& program, const ir::Definition& product, Operand operand) {
    const int rank = program.value(product.primitive->operands()[operand.index]).rank();
    return Layout::packed(rank, operand.index == 1 && operand.by_depth ? rank - 2 : rank - 1);
}

Layout conv_operand_layout(const ir::Program& /*program*/, const ir::Definition& product, Operand operand) {
    const ir::ConvGeometry& geometry = product.as<ir::Conv>()->geometry;
    if (operand.index == 0 || (operand.by_depth && geometry.groups == 1 && !geometry.transposed))
        return channels_innermost(product);
    // Weights lie in the order of the kernels' loops: taps, input channels, output channels.
    Layout layout;
    for (int axis = 2; axis < product.value.rank(); ++axis) layout.order.push_back(axis);
    const int outputs = geometry.transposed ? 1 : 0;
    layout.order.insert(layout.order.end(), {1 - outputs, outputs});
    return layout;
}

std::optional<Kernel> write_product(const Target& target, const Task& task, const ir::Definition& product) {
    if (!task.inner.empty()) return write_mlp(target, task, product);
    if (block_columns(target, product) > 0) {
        // A block reaches further than a register tile, so it may fail to fit the windows where a tile would not.
        if (std::optional<Kernel> kernel = write_blocks(target, task, product)) return kernel;
    }
    const bool by_taps =
        product.as<ir::Conv>() != nullptr && conv_has_kernel(target.program, product) &&
        (!Matrices::can_view(target.program, product) || Matrices(target.program, product).has_patches());
    return write_for_size(by_taps ? write_conv : write_matmul, target, task, product);
}

Size rows_of(const ir::Program& program, const ir::Definition& product) {
    if (!Matrices::can_view(program, product)) return 0;
    const Matrices matrices(program, product);
    return matrices.has_patches() || matrices.has_varying_pixels() ? Size(0) : matrices.rows;
}

Layout depth_innermost(const ir::Value& operand) {
    return Layout::packed(operand.rank(), operand.rank() - 2);
}

bool accepts(const ir::Program& program, const ir::Definition& product) {
    return is_tiled_type(product.value.type) &&
           (Matrices::can_view(program, product) ||
            (product.as<ir::Conv>() != nullptr && conv_has_kernel(program, product)));
}

}  // namespace

bool loads_left_once(const Target& target, const Task& task) {
    const ir::Definition& product = target.program.definitions[task.anchor.value()];
    if (product.as<ir::Product>() == nullptr) return false;
    return block_columns(target, product) >= product.value.shape[channel_axis(product)].capacity() &&
           !Matrices(target.program, product).has_patches();
}

constinit const Family kConvFamily{.primitive = typeid(ir::Conv),
                                   .write = write_product,
                                   .accepts = accepts,
                                   .operand_layout = conv_operand_layout,
                                   .result_layout = channels_innermost,
                                   .rows = rows_of};

constinit const Family kMatMulFamily{.primitive = typeid(ir::MatMul),
                                     .write = write_product,
                                     .accepts = accepts,
                                     .operand_layout = matmul_operand_layout,
                                     .result_layout = channels_innermost,
                                     .rows = rows_of,
                                     .turned_layout = depth_innermost};

}  // namespace tp::kernels
