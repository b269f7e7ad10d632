#include "runtime/model/shape.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "runtime/model/error.hpp"

namespace tp {

int64_t element_count(const Shape& shape) {
    int64_t nonzero = 1;
    for (const int64_t extent : shape) {
        if (extent < 0) fail(Fault::Shape, "the shape {} has a negative extent", to_string(shape));
        if (extent > kMaxElements / nonzero) {
            fail(Fault::Unsupported, "a tensor of shape {} is past the limit of {} elements; use a smaller input",
                 to_string(shape), kMaxElements);
        }
        nonzero *= std::max<int64_t>(extent, 1);
    }
    return std::count(shape.begin(), shape.end(), 0) ? 0 : nonzero;
}

Shape contiguous_strides(const Shape& shape) {
    Shape strides(shape.size(), 1);
    for (size_t axis = shape.size(); axis > 1; --axis) {
        strides[axis - 2] = strides[axis - 1] * std::max<int64_t>(shape[axis - 1], 1);
    }
    return strides;
}

std::string to_string(const Shape& shape) {
    return shape.empty() ? "scalar" : fmt::format("{}", fmt::join(shape, "x"));
}

}  // namespace tp
