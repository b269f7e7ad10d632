#include "runtime/ir/primitives/matmul.hpp"
#include "runtime/ir/primitives/conv.hpp"
#include "runtime/kernels/catalogue/products.hpp"
#include "runtime/kernels/writer/tiling.hpp"

// Writes the kernel of matrix products and 1x1 convolutions. They share a shader and differ only in their accessors.
namespace tp::kernels {
namespace {

using ir::Coords;
using ir::Index;

/// A MatMul or a 1x1 Conv, seen as `matrices` products of a [rows, depth] matrix by a [depth, columns] matrix.
class Product {
public:
    Product(const ir::Program& program, const ir::Definition& product) {
        const auto* conv = product.as<ir::Conv>();
        const auto* matmul = product.as<ir::MatMul>();
        const ir::Value& left = program.value(conv ? conv->input : matmul->a);
        is_conv = conv != nullptr;
        right_rank_ = program.value(conv ? conv->weights : matmul->b).rank();
        inner_axis_ = is_conv ? 1 : left.rank() - 1;
        outer_ = left.shape;
        outer_.erase(outer_.begin() + inner_axis_);
        depth = left.shape[inner_axis_];
        columns = product.value.shape[inner_axis_];
        // If all products share one right-hand matrix, the left-hand matrices are stacked into a single taller one.
        rows = is_conv || right_rank_ == 2 ? element_count(outer_) : outer_.back();
        matrices = element_count(outer_) / rows;
    }

    /// Returns coordinates in the left operand, where `inner` is along the depth, or in the result, where it is a
    /// column.
    Coords at(const Index& matrix, const Index& row, const Index& inner) const {
        Coords coords = ir::unflatten(matrix * rows + row, outer_);
        coords.insert(coords.begin() + inner_axis_, inner);
        return coords;
    }

    Coords right_at(const Index& matrix, const Index& k, const Index& column) const {
        if (is_conv) {
            Coords coords{column, k};
            coords.resize(right_rank_, 0);
            return coords;
        }
        Coords coords = right_rank_ == 2 ? Coords{} : ir::unflatten(matrix, {outer_.begin(), outer_.end() - 1});
        coords.insert(coords.end(), {k, column});
        return coords;
    }

    bool is_conv;
    int64_t matrices;
    int64_t rows;
    int64_t depth;
    int64_t columns;

private:
    int right_rank_;
    int inner_axis_;
    Shape outer_;
};

}  // namespace

std::optional<Kernel> write_matmul(const Target& target, const Task& task, const ir::Definition& definition) {
    const Product product(target.program, definition);
    const Tuning& tuning = target.device.tuning;
    const Tiling tiling(target, tuning.matrix,
                        {.images = product.matrices,
                         .width = product.rows,
                         .channels = product.columns,
                         .can_share = product.matrices == 1,
                         .step_cost = [&](int64_t width, int64_t vec4s) {
                             return tuning.load_cost * (width + 4 * vec4s) + 16 * width * vec4s;
                         }});
    const int64_t in_vec4s = ceil_div(product.depth, 4);
    int64_t per_step = 1;
    for (int64_t count = 2; count <= 4 && count * 32 * tiling.width() * tiling.vec4s() <= tuning.step_size; ++count) {
        if (in_vec4s % count == 0) per_step = count;
    }

    Writer writer(target);
    writer.define("IN_VEC4S", in_vec4s);
    writer.define("VEC4S_PER_STEP", per_step);
    const Parameter matrix{"matrix", product.matrices, tiling.image()};
    const Accessor left{"load_left", {matrix, {"row", product.rows, tiling.xs()}, {"vidx", in_vec4s}}, "", false, true};
    const Coords l = left.variables();
    writer.add_load(left, "VEC4", masked_vec4(l[2], product.depth, [&](const Index& k) {
                        return ir::substitute(task.operands[0], product.at(l[0], l[1], k));
                    }));
    const Accessor right{
        "load_right",
        {matrix, {"in_vec4", in_vec4s}, {"out_vec4", ceil_div(product.columns, 4), tiling.tile_vec4s()}},
        "",
        product.is_conv,
        true};
    const Coords r = right.variables();
    writer.add_load(right, "BLOCK", masked_block(r[1], product.depth, r[2], [&](const Index& k, const Index& column) {
                        return ir::substitute(task.operands[1], product.right_at(r[0], k, column));
                    }));
    return tiling.finish(writer, task, product.is_conv ? "pointwise" : "matmul", "matmul.comp",
                         [&](const Coords& at) { return product.at(at[0], at[2], at[3]); });
}

}  // namespace tp::kernels
