// A sparse tensor is a tree with a level for each axis, and one more for each axis that is cut into blocks. A level has
// either every index, or a list of those under which anything is stored. The values are in the order of the leaves.
#include <algorithm>
#include <cstring>

#include "editor/importer/tflite/file.hpp"

namespace tp::importer::tflite {
namespace {

struct Level {
    int64_t extent = 0;
    /// How far one step of this level's index moves in the dense tensor.
    int64_t stride = 0;
    bool is_listed = false;
    /// For each node of the level above, where its indices start.
    Shape starts;
    Shape indices;
};

Shape index_list(fb::SparseIndexVector type, const void* table) {
    if (table == nullptr) return {};
    switch (type) {
        case fb::SparseIndexVector::Int32Vector: return numbers(static_cast<const fb::Int32Vector*>(table)->values());
        case fb::SparseIndexVector::Uint16Vector: return numbers(static_cast<const fb::Uint16Vector*>(table)->values());
        case fb::SparseIndexVector::Uint8Vector: return numbers(static_cast<const fb::Uint8Vector*>(table)->values());
        default: return {};
    }
}

void require(bool holds) {
    if (!holds) reject("the indices of a sparse tensor do not fit its shape or its values");
}

std::vector<Level> levels_of(const fb::SparsityParameters& sparsity, const Shape& shape, Expansion& expansion) {
    const int64_t rank = std::ssize(shape);
    const int64_t count = length(sparsity.traversal_order());
    require(count == rank + length(sparsity.block_map()) && count <= 2 * rank &&
            count == length(sparsity.dim_metadata()));
    const Shape order = numbers(sparsity.traversal_order());
    const auto level_of = [&](int64_t axis) {
        require(std::ranges::count(order, axis) == 1);
        return std::ranges::find(order, axis) - order.begin();
    };
    std::vector<Level> levels(count);
    const Shape strides = contiguous_strides(shape);
    for (int64_t axis = 0; axis < rank; ++axis) levels[level_of(axis)] = {shape[axis], strides[axis]};
    for (int64_t block = rank; const int64_t axis : numbers(sparsity.block_map())) {
        require(axis >= 0 && axis < rank);
        Level& outer = levels[level_of(axis)];
        const int64_t size = sparsity.dim_metadata()->Get(level_of(block))->dense_size();
        require(size > 0 && size <= outer.extent && outer.extent % size == 0);
        levels[level_of(block++)] = {size, outer.stride};
        outer = {outer.extent / size, outer.stride * size};
    }
    for (int64_t i = 0; i < count; ++i) {
        const fb::DimensionMetadata& given = *sparsity.dim_metadata()->Get(i);
        levels[i].is_listed = given.format() != fb::DimensionType::DENSE;
        levels[i].starts = index_list(given.array_segments_type(), given.array_segments());
        levels[i].indices = index_list(given.array_indices_type(), given.array_indices());
        expansion.spend(levels[i].starts.size() + levels[i].indices.size(), "its sparse tensors");
    }
    return levels;
}

/// Calls `leaf` with the number of each value under a node, and its position in the dense tensor.
template <typename Leaf>
void walk(std::span<const Level> levels, int64_t node, int64_t position, const Leaf& leaf) {
    if (levels.empty()) return leaf(node, position);
    const Level& level = levels[0];
    require(!level.is_listed || node + 1 < std::ssize(level.starts));
    const int64_t first = level.is_listed ? level.starts[node] : node * level.extent;
    const int64_t end = level.is_listed ? level.starts[node + 1] : first + level.extent;
    require(!level.is_listed || (first >= 0 && end <= std::ssize(level.indices) && end - first <= level.extent));
    for (int64_t child = first; child < end; ++child) {
        const int64_t index = level.is_listed ? level.indices[child] : child - first;
        require(index >= 0 && index < level.extent && child <= kMaxElements);
        walk(levels.subspan(1), child, position + index * level.stride, leaf);
    }
}

}  // namespace

std::vector<std::byte> densified(const fb::SparsityParameters& sparsity, const Shape& shape,
                                 std::span<const std::byte> values, std::span<const std::byte> zero,
                                 Expansion& expansion) {
    const size_t width = zero.size();
    expansion.spend(element_count(shape) * width, "its sparse tensors");
    std::vector<std::byte> dense(element_count(shape) * width);
    if (dense.empty()) return dense;
    for (size_t i = 0; i < dense.size(); ++i) dense[i] = zero[i % width];
    walk(levels_of(sparsity, shape, expansion), 0, 0, [&](int64_t value, int64_t position) {
        require((value + 1) * width <= values.size());
        std::memcpy(&dense[position * width], &values[value * width], width);
    });
    return dense;
}

}  // namespace tp::importer::tflite
