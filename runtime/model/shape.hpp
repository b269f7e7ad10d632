#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace tp {

constexpr int kMaxRank = 8;

/// Shaders index elements with 32-bit integers, and channels may be padded fourfold.
constexpr int64_t kMaxElements = int64_t{1} << 29;

/// Concrete extents, outermost first.
using Shape = std::vector<int64_t>;

/// The product of the extents. Refuses a negative extent, and a product or extent past kMaxElements.
int64_t element_count(const Shape& shape);

/// Row-major strides, in elements.
Shape contiguous_strides(const Shape& shape);

/// "1x3x224x224", or "scalar".
std::string to_string(const Shape& shape);

constexpr int64_t ceil_div(int64_t a, int64_t b) {
    return (a + b - 1) / b;
}

constexpr int64_t round_up(int64_t a, int64_t multiple) {
    return ceil_div(a, multiple) * multiple;
}

}  // namespace tp
