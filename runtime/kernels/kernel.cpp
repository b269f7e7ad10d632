#include "runtime/kernels/kernel.hpp"

#include <algorithm>

#include "runtime/kernels/families.hpp"
#include "runtime/model/error.hpp"

namespace tp::kernels {
namespace {

/// What a layer's size is taken to be under free extents, so that a resize keeps its programs.
constexpr int64_t kAssumedPixels = 4096;

std::optional<Kernel> write_product(const Target& given, const Task& task, const ir::Definition& product) {
    const bool is_matmul = std::holds_alternative<ir::MatMul>(product.primitive);
    int64_t work = multiply_adds(given.program, product);
    if (given.free_extents)
        work = work / product.value.count() * product.value.shape[is_matmul ? product.value.rank() - 1 : 1] *
               kAssumedPixels;
    Device device = given.device;
    if (Tuning& tuning = device.tuning; work < tuning.large_layer) {
        for (int* size :
             {&tuning.step_size, &tuning.dense.max_area, &tuning.matrix.max_area, &tuning.depthwise.max_area})
            *size /= 2;
    }
    const Target target{given.program,      given.placements,       device,
                        given.free_extents, given.track_footprints, given.by_rows};
    return is_matmul || is_pointwise(target.program, product) ? write_matmul(target, task, product)
                                                              : write_conv(target, task, product);
}

std::optional<Kernel> try_kernel(const Target& target, const Task& task, bool scattered) {
    if (!task.anchor) return write_map(target, task, scattered);
    const ir::Definition& anchor = target.program.definitions[*task.anchor];
    if (std::holds_alternative<ir::Reduce>(anchor.primitive))
        return write_reduce(target, task, *task.anchor, scattered);
    if (scattered) return std::nullopt;
    if (std::holds_alternative<ir::Custom>(anchor.primitive)) return write_custom(target, anchor);
    if (std::holds_alternative<ir::Suppress>(anchor.primitive)) return write_suppress(target, anchor);
    if (std::holds_alternative<ir::Winograd>(anchor.primitive)) return write_winograd(target, task, anchor);
    return write_product(target, task, anchor);
}

}  // namespace

Kernel write_kernel(const Target& target, const Task& task) {
    for (const bool scattered : {false, true}) {
        if (auto kernel = try_kernel(target, task, scattered)) return std::move(*kernel);
    }
    fail(Fault::Unsupported,
         "it reaches across a tensor that is larger than this device's storage blocks of {} MiB; use a smaller input "
         "or model, or a driver with larger blocks",
         target.device.limits.block_bytes >> 20);
}

bool has_tiled_kernel(const ir::Program& program, const ir::Definition& product) {
    if (std::holds_alternative<ir::Winograd>(product.primitive)) return true;
    const ElementType type = product.value.type;
    if (type != ElementType::Float32 && type != ElementType::Float16 && type != ElementType::Int32) return false;
    const auto* matmul = std::get_if<ir::MatMul>(&product.primitive);
    return matmul ? program.value(matmul->a).shape.back() <= 4 * kMaxLoopSteps : conv_has_kernel(program, product);
}

Layout result_layout(const ir::Definition& product) {
    const int rank = product.value.rank();
    return Layout::packed(rank, std::holds_alternative<ir::MatMul>(product.primitive) ? rank - 1 : 1);
}

Layout operand_layout(const ir::Program& program, const ir::Definition& product, int operand) {
    if (const auto* end = std::get_if<ir::Winograd>(&product.primitive))
        return Layout::packed(program.value(end->source).rank(), 1);
    if (operand == 0) return result_layout(product);
    if (const auto* matmul = std::get_if<ir::MatMul>(&product.primitive)) {
        const int rank = program.value(matmul->b).rank();
        return Layout::packed(rank, rank - 1);
    }
    // Weights lie in the order of the kernels' loops: taps, input channels, output channels.
    Layout layout;
    for (int axis = 2; axis < product.value.rank(); ++axis) layout.order.push_back(axis);
    const int outputs = std::get<ir::Conv>(product.primitive).geometry.transposed ? 1 : 0;
    layout.order.insert(layout.order.end(), {1 - outputs, outputs});
    return layout;
}

ir::Expr epilogue(const Task& task, const ir::Coords& coords, const ir::Expr& anchor) {
    return ir::rewrite(ir::substitute(task.body, coords), [&](const ir::Expr& leaf) -> std::optional<ir::Expr> {
        if (leaf->op == ir::Op::Load && task.anchor == leaf->immediate.integer) return anchor;
        return std::nullopt;
    });
}

}  // namespace tp::kernels
