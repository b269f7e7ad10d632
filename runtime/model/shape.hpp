#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace tp {

constexpr int kMaxRank = 8;

/// The most elements in a tensor. Shaders index with 32-bit integers, and padding channels may quadruple the count.
constexpr int64_t kMaxElements = int64_t{1} << 29;

/// Concrete extents, outermost first.
using Shape = std::vector<int64_t>;

/// Returns the product of the extents. Refuses a negative extent, and a product or extent past kMaxElements.
int64_t element_count(const Shape& shape);

/// Returns the row-major strides, in elements.
Shape contiguous_strides(const Shape& shape);

/// Returns text such as "1x3x224x224", or "scalar".
std::string to_string(const Shape& shape);

constexpr int64_t ceil_div(int64_t a, int64_t b) {
    return (a + b - 1) / b;
}

constexpr int64_t round_up(int64_t a, int64_t multiple) {
    return ceil_div(a, multiple) * multiple;
}

}  // namespace tp
